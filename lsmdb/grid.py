"""The metric grid that all of a study's rasters share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grid:
    """Square cells, north up. Arrays on it are float32, row 0 in the north, NaN for nodata."""

    srid: int  # an EPSG code, in metres
    west: float
    north: float
    cell_m: float
    width: int
    height: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east, north."""
        south = self.north - self.height * self.cell_m
        return self.west, south, self.west + self.width * self.cell_m, self.north

    @property
    def affine(self) -> tuple[float, float, float, float, float, float]:
        """The arguments of `rasterio.Affine`."""
        return self.cell_m, 0.0, self.west, 0.0, -self.cell_m, self.north
