"""Where a cell lies between channel and ridge. Each method with a factor's name returns it."""

import numpy as np
from scipy import ndimage

from lsmdb.errors import InputError
from lsmdb.terrain.drainage import Drainage
from lsmdb.terrain.membrane import membrane
from lsmdb.terrain.routing import Router
from lsmdb.terrain.suction import spread
from lsmdb.terrain.threads import map_grids, shared

_CHANNEL_ORDER = 5


class Position:
    def __init__(self, drainage: Drainage, channel_area_m2: float | None) -> None:
        self._drainage, self._channel_area_m2 = drainage, channel_area_m2

    def _unfilled(self, heights: np.ndarray) -> Router:
        lattice = self._drainage.lattice
        return Router(lattice.embed(heights, dtype=np.float64), lattice)

    @shared
    def _channels(self) -> np.ndarray:
        drainage = self._drainage
        if self._channel_area_m2 is None:
            orders = drainage.router().strahler_order()
            return _main_streams(orders, drainage.ground) | drainage.sea
        area = np.where(np.isnan(drainage.ground), 0, drainage.area("d8"))
        if area.max() < self._channel_area_m2:
            raise InputError(
                f"channel_area_m2 is {self._channel_area_m2:,.0f}, but the DEM's largest catchment "
                f"is {area.max():,.0f} m², so it has no channel. Lower it, or leave it out."
            )
        return (area >= self._channel_area_m2) | drainage.sea

    @shared
    def channel_base_level(self) -> np.ndarray:
        return membrane(self._drainage.ground, self._channels())

    def height_above_channel(self) -> np.ndarray:
        return self._drainage.ground - self.channel_base_level()

    @shared
    def valley_depth(self) -> np.ndarray:
        inverted = -self._drainage.ground
        # The lead-in gives the ridges of SAGA's Basic Terrain Analysis.
        orders = self._unfilled(inverted).strahler_order(lead_in=2)
        return inverted - membrane(inverted, _main_streams(orders, inverted))

    def relative_slope_position(self) -> np.ndarray:
        depth = self.valley_depth()
        return _share(self.height_above_channel(), depth, otherwise=0)

    def distance_to_channel(self) -> np.ndarray:
        rows, columns = ndimage.distance_transform_edt(
            ~self._channels(), return_distances=False, return_indices=True
        )
        own_rows, own_columns = np.indices(rows.shape, np.int32, sparse=True)
        cells = np.hypot(rows - own_rows, columns - own_columns, dtype=np.float32)
        return cells * self._drainage.cell_m

    def normalized_height(self) -> np.ndarray:
        sea = self._drainage.sea
        above_floor, below_crest = map_grids(self._below_crest, (-1, 1), sea.size)
        return np.where(sea, 0, _share(above_floor, below_crest, otherwise=0.5))

    def _below_crest(self, sign: int) -> np.ndarray:
        """Depth below the catchment's mean height, in which cells that drain little weigh most.

        With `sign` -1 the DEM is upside down, which gives the height above the valley floor.
        """
        squares = _depth_in_catchment(self._unfilled(sign * self._drainage.land())) ** 2
        return np.sqrt(spread(squares, self._drainage.slope(), suction=2))


def _depth_in_catchment(router: Router) -> np.ndarray:
    heights = router.lattice.grid(router.surface)
    weights = router.accumulate("mfd", 1)[0].astype(np.float32) ** -5
    total, mean = router.accumulate("mfd", weights, np.multiply(weights, heights, dtype=np.float32))
    mean /= total
    return np.subtract(mean, heights, out=weights)


def _main_streams(orders: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Streams of order 5, or else of the highest order. Where none joins, the lowest ground."""
    if orders.max() < 2:
        return heights == np.nanmin(heights)
    return orders >= min(_CHANNEL_ORDER, orders.max())


def _share(part: np.ndarray, rest: np.ndarray, otherwise: float) -> np.ndarray:
    whole = part + rest
    return np.divide(part, whole, out=np.full_like(whole, otherwise), where=whole > 0)
