"""The flow factors of one DEM. Each method with a factor's name returns that factor."""

import numpy as np
from scipy import ndimage

from lsmdb.terrain.depressions import drained_surface
from lsmdb.terrain.lattice import Lattice
from lsmdb.terrain.local import local_factor
from lsmdb.terrain.membrane import membrane
from lsmdb.terrain.routing import Router
from lsmdb.terrain.suction import spread
from lsmdb.terrain.threads import shared

_PATCH = np.ones((3, 3), bool)


class Drainage:
    def __init__(self, dem: np.ndarray, cell_m: float, flow: str) -> None:
        self.cell_m, self.flow = cell_m, flow
        self.sea, holes = _sea_and_holes(dem)
        self.ground = _bridge(dem, holes) if holes.any() else dem
        self.lattice = Lattice(dem.shape, _lowest_side(self.land()))

    def land(self) -> np.ndarray:
        return np.where(self.sea, np.nan, self.ground)

    @shared
    def router(self) -> Router:
        return Router(drained_surface(self.land(), self.lattice), self.lattice)

    @shared
    def slope(self) -> np.ndarray:
        return local_factor("slope", self.ground, self.cell_m)

    def area(self, flow: str) -> np.ndarray:
        return self._area_m2(*self.router().accumulate(flow, 1))

    def _area_m2(self, cells: np.ndarray) -> np.ndarray:
        area = (cells * self.cell_m**2).astype(np.float32)
        area[self.sea] = self.cell_m**2
        return area

    @shared
    def _multiple_flow(self) -> tuple[np.ndarray, np.ndarray]:
        cells, slopes = self.router().accumulate("mfd", 1, self.slope())
        slopes /= cells
        return self._area_m2(cells), np.where(self.sea, self.slope(), slopes.astype(np.float32))

    @shared
    def catchment_area(self) -> np.ndarray:
        return self.area(self.flow)

    def log_catchment_area(self) -> np.ndarray:
        return np.log10(self.catchment_area())

    def catchment_slope(self) -> np.ndarray:
        return self._multiple_flow()[1]

    def twi(self) -> np.ndarray:
        gradient = np.tan(np.radians(self.slope().clip(max=89.99))).clip(0.001)
        return np.log(self.catchment_area() / self.cell_m / gradient)

    def swi(self) -> np.ndarray:
        area, slope = self._multiple_flow()
        wet = spread(np.where(np.isnan(self.land()), np.nan, area), self.slope(), suction=10)
        np.copyto(wet, area, where=self.sea)
        gradient = np.tan(np.radians((slope + 0.1).clip(max=89.99)))
        return np.log(wet / self.cell_m / (6 * gradient))

    def ls_factor(self) -> np.ndarray:
        length = self.catchment_area() / (self.cell_m * 22.13)
        return 1.4 * length**0.4 * (np.sin(np.radians(self.slope())) / 0.0896) ** 1.3


def _sea_and_holes(dem: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Level ground at 0 m that is open to the outside, and nodata that is not."""
    nodata, level = np.isnan(dem), dem == 0
    if not nodata.any() and not level.any():
        return level, nodata
    # A contour line at 0 m is no sea: somewhere the level ground must be three cells wide.
    if level.any():
        level = ndimage.binary_propagation(ndimage.binary_erosion(level, _PATCH), _PATCH, level)
    regions, _ = ndimage.label(np.pad(nodata | level, 1, constant_values=True), _PATCH)
    outside = regions[1:-1, 1:-1] == regions[0, 0]
    return level & outside, nodata & ~outside


def _bridge(dem: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """The DEM with smooth ground in its holes, so that rivers carry on beyond them."""
    return np.where(holes, membrane(dem, ~np.isnan(dem)), dem)


def _lowest_side(dem: np.ndarray) -> int:
    """The lowest half of the DEM, 0 to 3 clockwise from north.

    Flow that could go two ways equally prefers this side, so turning the DEM turns the flow.
    """
    turns = (np.rot90(dem, side) for side in range(4))
    halves = (turned[: (len(turned) + 1) // 2] for turned in turns)
    means = [
        np.sum(half, where=valid, dtype=float) / max(np.count_nonzero(valid), 1)
        for half in halves
        for valid in [~np.isnan(half)]
    ]
    return int(np.argmin(means))
