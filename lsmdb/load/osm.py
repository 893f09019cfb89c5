"""Roads, railways, buildings, vineyards and orchards from OpenStreetMap."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import shapely

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.load import limits
from lsmdb.load.checksum import require_size
from lsmdb.load.crs import LONLAT, Bounds, crs_of, grid_crs, move_bounds
from lsmdb.load.formats import only_path
from lsmdb.load.ogr import Layer, from_wkb, layers_of, reading_errors, require_whole
from lsmdb.load.placing import on_grid, to_grid
from lsmdb.load.vectors import Features
from lsmdb.study.sources import Source
from lsmdb.survey.osm_widths import CROPS, ROADS

MARGIN_M = 2_000  # around the grid, for roads that leave it and come back

# The values of `railway` that Geofabrik's shapefiles keep.
_RAILS = (
    *("rail", "light_rail", "subway", "tram", "monorail", "narrow_gauge", "funicular", "rack"),
    *("miniature", "miniature_railway"),
)

# For each theme, the class of each tag value or `fclass`.
_CLASSES = {
    "roads": {road: road for road in ROADS}
    | {f"track_grade{grade}": "track" for grade in range(1, 6)}
    | {"unknown": "road"},
    "railways": dict.fromkeys(_RAILS, "railway"),
    "buildings": {"building": "building"},
    "landuse": {crop: crop for crop in CROPS},
}
_SHAPEFILE = re.compile(r"(?:^|_)(roads|railways|buildings|landuse)(?:_a)?(?:_free|$)")
_FORMS = (
    "Give an .osm.pbf file, or the folder or zip of Geofabrik's free shapefiles "
    "(gis_osm_roads_free_1.shp and the others)."
)


def read_osm(source: Source, grid: Grid) -> Features:
    """The features on or near the grid, each with its class. Tunnels are left out.

    A class is one of `ROADS`, "railway", "building", "vineyard" or "orchard". A street that
    carries rails comes twice, once in each class.
    """
    path = only_path(source)
    require_size(source, limits.VECTOR_BYTES)
    read = _from_tags if path.suffix.lower() in {".pbf", ".osm"} else _from_shapefiles
    with reading_errors(path, None):
        found = pd.concat(read(path, source, grid), ignore_index=True)
    found = found[shapely.get_num_coordinates(found["geometry"].to_numpy()) > 0]
    geometry = found["geometry"].to_numpy(copy=True)
    if not on_grid(geometry, grid).any():
        area = "longitude {0:.3f} to {2:.3f}, latitude {1:.3f} to {3:.3f}".format(
            *move_bounds(grid.bounds, grid_crs(grid), LONLAT)
        )
        raise InputError(
            f"{path} has no road, railway, building, vineyard or orchard in the study area "
            f"({area}). Download the extract that covers it."
        )
    return Features(geometry, found["class"].set_axis(pd.RangeIndex(1, len(found) + 1)))


def _from_tags(path: Path, source: Source, grid: Grid) -> Iterator[pd.DataFrame]:
    address = str(path.absolute())
    where = "highway IS NOT NULL OR railway IS NOT NULL"
    lines = _near((address, "lines"), ["highway", "railway", "other_tags"], source, grid, where)
    tunnel = lines["other_tags"].astype("string").str.contains('"tunnel"=>"(?!no")', na=False)
    yield _classed(lines[~tunnel], "highway", "roads")
    yield _classed(lines[~tunnel], "railway", "railways")
    where = f"building <> 'no' OR landuse IN {CROPS}"
    areas = _near((address, "multipolygons"), ["building", "landuse"], source, grid, where)
    yield areas.loc[areas["building"].fillna("no") != "no", ["geometry"]].assign(
        **{"class": "building"}
    )
    yield _classed(areas, "landuse", "landuse")


def _from_shapefiles(path: Path, source: Source, grid: Grid) -> Iterator[pd.DataFrame]:
    layers = layers_of(path) if not path.is_dir() or any(path.glob("*.shp")) else {}
    themes = {name: match[1] for name in sorted(layers) if (match := _SHAPEFILE.search(name))}
    if not themes:
        raise InputError(f"{path} holds none of OpenStreetMap's layers. {_FORMS}")
    for name, theme in themes.items():
        if path.is_dir() or path.suffix.lower() == ".shp":
            require_whole(path / f"{name}.shp" if path.is_dir() else path)
        table = _near(layers[name], ["fclass", "tunnel"], source, grid)
        if "fclass" not in table:
            raise InputError(f"{path}: the layer {name} has no column `fclass`. {_FORMS}")
        yield _classed(
            table[table["tunnel"] != "T"] if "tunnel" in table else table, "fclass", theme
        )


def _classed(table: pd.DataFrame, column: str, theme: str) -> pd.DataFrame:
    classes = table[column].map(_CLASSES[theme]).astype(object)
    return pd.DataFrame({"geometry": table["geometry"], "class": classes}).dropna()


def _near(
    layer: Layer | tuple[str, str],
    columns: list[str],
    source: Source,
    grid: Grid,
    where: str | None = None,
) -> pd.DataFrame:
    """A layer's rows near the grid: those of `columns` that it has, and the projected geometry."""
    address, name = layer
    declared = pyogrio.read_info(address, layer=name)["crs"]
    crs = crs_of(str(source.path[0]), source.crs, declared or LONLAT.srs)
    west, south, east, north = grid.bounds
    wide: Bounds = west - MARGIN_M, south - MARGIN_M, east + MARGIN_M, north + MARGIN_M
    box = move_bounds(wide, grid_crs(grid), crs)
    turns = (0, -360) if crs.is_geographic and box[2] > 180 else (0,)
    area = shapely.union_all([shapely.box(*np.add(box, (turn, 0, turn, 0))) for turn in turns])
    meta, _, shapes, fields = pyogrio.raw.read(
        address, layer=name, columns=columns, where=where, mask=area, force_2d=True
    )
    table = pd.DataFrame(dict(zip(meta["fields"], fields, strict=True)), dtype=object)
    return table.assign(geometry=to_grid(from_wkb(shapes), crs, grid))
