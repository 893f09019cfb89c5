"""Geometry from a table's coordinate columns."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from lsmdb.errors import InputError, suggest
from lsmdb.load.crs import crs_of, parse_crs
from lsmdb.load.numerals import parse_numbers, unread
from lsmdb.load.text import find_column, label_key
from lsmdb.study.sources import Source

# Ordinary names, as `_bare` leaves them.
_LONGITUDE = {"lon", "long", "lng", "longitude", "longitud", "longitudine"}
_LATITUDE = {"lat", "latitude", "latitud", "latitudine"}
_EASTING = {"x", "east", "easting", "este", "rechtswert", "utme"}
_NORTHING = {"y", "north", "northing", "norte", "hochwert", "utmn"}
_WKT = {"wkt", "geometry", "geom", "wktgeom", "thegeom"}


def _bare(column: str) -> str:
    """'Longitude (°E)', 'lon_dd' and 'POINT_X' without their trimmings."""
    word = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", column.casefold())
    trimming = r"coord(inate)?s?|point|decimal|deg(rees)?|dd|wgs(84)?"
    return re.sub(rf"^({trimming}|utm(?=[xy]))|({trimming}|utm|(?<=[xyg])m)$", "", word)


def _named(columns: Iterable[str], names: set[str], setting: str | None = None) -> list[str]:
    if setting:
        return [column for column in columns if label_key(column) == label_key(setting)]
    return [column for column in columns if _bare(column) in names]


def names_geometry(row: tuple[str, ...], x: str | None, y: str | None) -> bool:
    """Whether this row can be the header."""
    pair = _named(row, _LONGITUDE | _EASTING, x) and _named(row, _LATITUDE | _NORTHING, y)
    return bool(pair or (not (x or y) and _named(row, _WKT)))


def geometry_columns(
    columns: list[str], source: Source, x: str | None, y: str | None, name: str
) -> list[str]:
    """The x and y columns, or else one of WKT."""
    projected = source.crs and parse_crs(source.crs, name).is_projected
    kinds = [(_LONGITUDE, _LATITUDE), (_EASTING, _NORTHING)]
    for x_names, y_names in reversed(kinds) if projected else kinds:
        xs = [find_column(columns, x, "x", name)] if x else _named(columns, x_names)
        ys = [find_column(columns, y, "y", name)] if y else _named(columns, y_names)
        if len(xs) == len(ys) == 1:
            return xs + ys
        if xs and ys:
            raise InputError(
                f"{name} has several columns of coordinates: {', '.join(xs + ys)}. "
                "Set `x` and `y` to the two to use, and rename any that share a name."
            )
    if not (x or y) and len(wkt := _named(columns, _WKT)) == 1:
        return wkt
    raise InputError(
        f"{name} has no columns that are plainly coordinates. Set `x` (longitude or easting) "
        f"and `y` (latitude or northing). {suggest('', columns)}"
    )


def table_crs(columns: list[str], source: Source, name: str) -> CRS:
    in_degrees = all(_bare(column) in _LONGITUDE | _LATITUDE for column in columns)
    return crs_of(name, source.crs, "EPSG:4326" if in_degrees else None)


def table_geometry(
    cells: pd.DataFrame, crs: CRS, mark: str | None, name: str
) -> tuple[np.ndarray, np.ndarray, str | None]:
    """Geometry or None for each row, which rows were unreadable, and the decimal mark."""
    if cells.shape[1] == 1:
        typed = cells.iloc[:, 0]
        try:
            with np.errstate(invalid="ignore"):
                geometry = shapely.force_2d(shapely.from_wkt(typed.to_numpy(), on_invalid="fix"))
        except NotImplementedError:
            raise InputError(
                f"{name}: column '{typed.name}' holds curves. Export the file as GeoPackage."
            ) from None
        wrong = unread(typed, np.where(shapely.is_missing(geometry), np.nan, 0))
    else:
        typed = pd.concat([cells.iloc[:, 0], cells.iloc[:, 1]])
        parsed, mark = _coordinates(typed, crs, mark, name)
        wrong = unread(typed, parsed)
        x, y = parsed.reshape(2, -1)
        geometry = np.full(len(x), None, object)
        known = np.isfinite(x) & np.isfinite(y)
        geometry[known] = shapely.points(x[known], y[known])
    if len(wrong) and shapely.is_missing(geometry).all():
        raise InputError(
            f"{name}, row {wrong.index[0]}: '{str(wrong.iloc[0])[:60]}' is no coordinate, and no "
            f"row has a usable one in {' and '.join(cells.columns)}. Set `x` and `y` to columns "
            "of plain numbers, or check `decimal`."
        )
    return geometry, cells.index.isin(wrong.index), mark


def _coordinates(typed: pd.Series, crs: CRS, mark: str | None, name: str) -> tuple[np.ndarray, str]:
    if not crs.is_geographic or pd.api.types.is_numeric_dtype(typed):
        return parse_numbers(typed, mark, name)
    # Degrees never reach a thousand, so a comma can only be the decimal mark.
    parsed = pd.to_numeric(typed, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    rest = typed[np.isnan(parsed)].fillna("").astype(str).tolist()
    parsed[np.isnan(parsed)] = [_degrees(text) for text in rest]
    return parsed, mark or ("," if 2 * sum("," in text for text in rest) > len(typed) else ".")


_PART = r"\d+(?:\.\d+)?"
_DEGREES = re.compile(
    rf"([-+NSEW]?) ?({_PART})(?: ?[°º] ?(?:({_PART}) ?['′’] ?(?:({_PART}) ?(?:[\"″”]|''))?)?)?"
    r" ?([NSEW]?)"
)


def _degrees(text: str) -> float:
    """From 9,5 or 9.5°W or 9°30'00"W."""
    match = _DEGREES.fullmatch(text.upper().replace(",", ".").replace("−", "-"))
    if not match or (match[1] and match[5]):
        return np.nan
    degrees, minutes, seconds = (float(part or 0) for part in match.group(2, 3, 4))
    sign = -1 if match[1] + match[5] in {"-", "S", "W"} else 1
    return (
        sign * (degrees + minutes / 60 + seconds / 3600) if max(minutes, seconds) < 60 else np.nan
    )
