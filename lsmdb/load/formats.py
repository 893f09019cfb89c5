"""Whether a file is a raster, a table or a file of vectors."""

from pathlib import Path

from rasterio.drivers import raster_driver_extensions

from lsmdb.errors import InputError
from lsmdb.load.checksum import files_of, name_of
from lsmdb.load.mosaic import opened
from lsmdb.study.sources import Source

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
TABLES = {".csv", ".tsv", ".txt", *WORKBOOKS}
_VECTORS = {".shp", ".geojson", ".json", ".kml", ".kmz", ".gml", ".gpx", ".fgb"}
_EITHER = {".gpkg", ".gdb", ".sqlite", ".vrt"}


def is_raster(source: Source) -> bool:
    """A damaged file counts as what its name says, so that the right reader reports it."""
    files_of(source)
    path = source.path[0]
    suffix = path.suffix.lower()
    if suffix in (_VECTORS | TABLES) - {".txt"}:
        return False
    try:
        with opened(path) as file:
            driver = file.driver
    except InputError:
        return suffix not in _EITHER - {".vrt"} and suffix[1:] in raster_driver_extensions()
    if suffix in _EITHER - {".vrt"}:
        from lsmdb.load.ogr import layers_of  # a second copy of GDAL, which rasters do not need

        try:
            layers = layers_of(path)
        except InputError:  # GDAL does not open a file that holds only rasters as vectors
            return True
        return source.layer not in layers if source.layer else not layers
    return not (suffix == ".txt" and driver == "XYZ")  # GDAL takes a list of points for a grid


def only_path(source: Source) -> Path:
    if len(source.path) > 1:
        raise InputError(
            f"{name_of(source)}: only a raster's `path` may list several files. "
            "Merge them, or give each a section of its own."
        )
    return source.path[0]


def wrong_encoding(path: Path, encoding: str | None, error: Exception) -> InputError:
    where = ""
    if isinstance(error, UnicodeDecodeError):
        where = f" near {error.object[max(error.start - 20, 0) : error.end + 10]!r}"
    return InputError(
        f"{path} is not {encoding or 'UTF-8'} text{where}. Set `encoding` beside its `path`, "
        'such as "cp1252" (Western Windows), "utf-16" or "big5", or save it as UTF-8.'
    )
