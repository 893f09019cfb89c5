"""A DEM's cells as heights in metres."""

import numpy as np

from lsmdb.errors import InputError
from lsmdb.load.mosaic import Tile

HIGHEST, DEEPEST, LOWEST_LAND = 9_000, -11_100, -450
_METRES_PER = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("ft", "foot", "feet", "international foot"), 0.3048),
    **dict.fromkeys(("us-ft", "ftus", "foot_us", "us survey foot", "us survey feet"), 1200 / 3937),
    **dict.fromkeys(("dm", "decimetre", "decimeter"), 0.1),
    **dict.fromkeys(("cm", "centimetre", "centimeter"), 0.01),
    **dict.fromkeys(("mm", "millimetre", "millimeter"), 0.001),
}
_SET_UNITS = '`z_units` beside its `path` to "m", "ft", "us-ft", "dm", "cm" or "mm"'


def in_metres(cells: np.ndarray, tile: Tile, z_units: str | None) -> np.ndarray:
    """Convert the cells, and refuse heights that no ground has."""
    factor = _METRES_PER[z_units] if z_units else _declared_factor(tile)
    known = cells[~np.isnan(cells)]
    if known.size:
        low, high = known.min(), known.max()
        next_lowest = known.min(where=known > low, initial=high)
        lone_pit = low * factor < LOWEST_LAND and (next_lowest - low) * factor > -LOWEST_LAND
        if high * factor > HIGHEST or low * factor < DEEPEST or lone_pit:
            value = high if high * factor > HIGHEST else low
            raise InputError(
                f"{tile.path} holds the value {value:.9g}, which cannot be a height there. If it "
                f"marks missing cells, set nodata = {value:.9g}. Else set {_SET_UNITS}."
            )
    return cells * np.float32(factor)


def _declared_factor(tile: Tile) -> float:
    axes = tile.crs.axis_info
    stated = [axis.unit_conversion_factor for axis in axes if axis.direction == "up"]
    if (unit := (tile.unit or "").strip().casefold()) in _METRES_PER:
        stated.append(_METRES_PER[unit])
    if stated and np.allclose(stated, stated[0], rtol=1e-4):
        return stated[0]
    if stated:
        cause = f"gives its heights in '{tile.unit}', but its CRS gives another unit"
    elif tile.crs.is_projected and axes[0].unit_conversion_factor != 1:
        cause = f"has coordinates in {axes[0].unit_name}, and does not give its heights' unit"
    elif "feet" in unit or "foot" in unit:
        cause = f"gives its heights in '{tile.unit}', which is no known unit"
    else:
        return 1.0
    raise InputError(f"{tile.path} {cause}. Set {_SET_UNITS}.")
