"""Factors of a cell and its eight neighbours. Plain numpy, so nothing needs compiling."""

import numpy as np

from lsmdb.terrain.threads import map_tiles

# Row and column steps, clockwise from north. Even positions are sides, odd ones corners.
NEIGHBOURS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))


def neighbours(grid: np.ndarray, outside: float = np.nan) -> list[np.ndarray]:
    """Eight arrays like `grid`: each cell's neighbour to the north, the north-east and so on."""
    padded = np.pad(grid, 1, constant_values=outside)
    height, width = grid.shape
    return [padded[1 + r : 1 + r + height, 1 + c : 1 + c + width] for r, c in NEIGHBOURS]


def local_factor(name: str, dem: np.ndarray, cell_m: float) -> np.ndarray:
    return map_tiles(lambda tile: getattr(_Patches(tile, cell_m), name)(), dem, halo=1, side=256)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom != 0)


class _Patches:
    """The 3 × 3 patch around every cell. Each public method is the factor of that name.

    As in the literature, p and q are the first derivatives of height to the east and the north,
    r and t the second ones, and s the mixed one.
    """

    def __init__(self, dem: np.ndarray, cell_m: float) -> None:
        self._dem, self._cell_m = dem, cell_m
        self._neighbours = neighbours(dem)
        self._rises: dict[int, np.ndarray] = {}
        north, east, south, west = map(self._rise, (0, 2, 4, 6))
        self._p, self._q = (east - west) / 2, (north - south) / 2
        self._gradient = np.sqrt(self._p**2 + self._q**2)

    def _rise(self, k: int) -> np.ndarray:
        """Neighbour k's height above the cell, in cell widths. Gaps are filled as on a plane."""
        if k not in self._rises:
            rise = self._neighbours[k] - self._dem
            gaps = np.isnan(rise)
            if gaps.any():
                np.subtract(self._dem, self._neighbours[k - 4], out=rise, where=gaps)
            rise /= self._cell_m
            if gaps.any():
                beside = self._rise(k - 1) + self._rise((k + 1) % 8) if k % 2 else 0
                np.copyto(rise, beside, where=np.isnan(rise))
            self._rises[k] = rise
        return self._rises[k]

    def _second_derivatives(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        n, ne, e, se, s, sw, w, nw = map(self._rise, range(8))
        twist = ((ne + sw) - (nw + se)) / 4
        return (e + w) / self._cell_m, twist / self._cell_m, (n + s) / self._cell_m

    def _convexity(self, east: np.ndarray, north: np.ndarray) -> np.ndarray:
        """Minus the second derivative along a unit vector."""
        r, s, t = self._second_derivatives()
        return -(r * east**2 + t * north**2 + 2 * s * (east * north))

    def elevation(self) -> np.ndarray:
        return self._dem

    def slope(self) -> np.ndarray:
        return np.degrees(np.arctan(self._gradient))

    def aspect(self) -> np.ndarray:
        degrees = 180 + np.degrees(np.arctan2(self._p, self._q))
        degrees[(degrees >= 360) | (degrees < 0)] = 0
        degrees[self._gradient == 0] = -1
        return degrees

    def northness(self) -> np.ndarray:
        return _ratio(-self._q, self._gradient)

    def eastness(self) -> np.ndarray:
        return _ratio(-self._p, self._gradient)

    def longitudinal_curvature(self) -> np.ndarray:
        return self._convexity(self.eastness(), self.northness())

    def cross_curvature(self) -> np.ndarray:
        return self._convexity(-self.northness(), self.eastness())

    def plan_curvature(self) -> np.ndarray:
        return _ratio(self.cross_curvature(), self._gradient)

    def profile_curvature(self) -> np.ndarray:
        stretch = 1 + self._gradient**2
        return self.longitudinal_curvature() / (stretch * np.sqrt(stretch))

    def total_curvature(self) -> np.ndarray:
        r, s, t = self._second_derivatives()
        return r**2 + t**2 + 2 * s**2

    def hillshade(self) -> np.ndarray:
        towards_sun = 0.5**0.5 + (self._p - self._q) / 2
        return np.clip(towards_sun / np.sqrt(1 + self._gradient**2), 0, 1)

    def convergence(self) -> np.ndarray:
        total, count = np.zeros_like(self._dem), np.zeros_like(self._dem)
        for corner in (1, 3, 5, 7):
            # The gradient of the four cells around this corner, along the diagonal and across it.
            outward = self._rise(corner)
            across = np.abs(self._rise(corner - 1) - self._rise((corner + 1) % 8))
            total -= np.arctan2(outward, across)
            count += (outward != 0) | (across != 0)
        return _ratio(total, count) * (200 / np.pi)

    def mass_balance(self) -> np.ndarray:
        r, _, t = self._second_derivatives()
        convexity, slope = -(r + t), self.slope()
        bend = convexity / (np.abs(convexity) + 0.01)
        return bend + np.abs(bend) * slope / (slope + 15)

    def roughness(self) -> np.ndarray:
        patch = [(0, 0, np.zeros_like(self._dem))]
        patch += [(row, column, self._rise(k)) for k, (row, column) in enumerate(NEIGHBOURS)]
        mean = sum(rise for _, _, rise in patch) / 9
        per_row = sum(row * rise for row, _, rise in patch) / 6
        per_column = sum(column * rise for _, column, rise in patch) / 6
        squares = sum((rise - mean - r * per_row - c * per_column) ** 2 for r, c, rise in patch)
        return np.sqrt(squares / 9) * self._cell_m
