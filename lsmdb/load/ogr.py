"""Vector files, as GDAL reads them."""

import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from lsmdb.errors import InputError, suggest
from lsmdb.load.formats import wrong_encoding
from lsmdb.load.text import label_key
from lsmdb.study.sources import Source

Layer = tuple[str, int]  # what GDAL opens, and the layer's position in it
_ARCHIVED = {".shp", ".gpkg", ".geojson", ".kml", ".gml", ".tab", ".fgb", ".gdb"}
_KML_STYLE = ["altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"]


def read_layer(path: Path, source: Source) -> tuple[np.ndarray, pd.DataFrame, str | None]:
    """Geometries as WKB, the columns, and the declared CRS. All folders of a KML are one layer."""
    layers = layers_of(path)
    is_kml = path.suffix.lower() in {".kml", ".kmz"}
    names = [
        name for name in layers if not source.layer or label_key(name) == label_key(source.layer)
    ]
    if not layers:
        raise InputError(f"{path} holds no points, lines or polygons. Check that it is the file.")
    if not names or (len(names) > 1 and not is_kml):
        cause = "holds several layers" if names else f"has no layer '{source.layer}'"
        raise InputError(f"{path} {cause}. Set `layer`. {suggest(source.layer or '', layers)}")
    if path.suffix.lower() == ".shp":
        require_whole(path)
    with reading_errors(path, source.encoding):
        shapes, tables, systems = zip(
            *(_read(layers[name], source.encoding) for name in names), strict=True
        )
    table = pd.concat(tables, ignore_index=True)
    if path.suffix.lower() in {".geojson", ".json"}:
        _require_every_feature(path, len(table))
    if is_kml:
        table = table.drop(columns=_KML_STYLE, errors="ignore").dropna(axis=1, how="all")
        if "id2" in table:  # GDAL's name for a column `id`, beside the placemark's own id
            table = table.rename(columns={"id": "placemark", "id2": "id"})
        if "folder" not in table:
            table["folder"] = np.repeat(names, [len(part) for part in tables])
    return np.concatenate(shapes), table.set_axis(pd.RangeIndex(1, len(table) + 1)), systems[0]


def from_wkb(shapes: np.ndarray) -> np.ndarray:
    """Open rings are closed. What has too few points to be a line or ring becomes None."""
    with np.errstate(invalid="ignore"):
        return shapely.from_wkb(shapes, on_invalid="fix")


def layers_of(path: Path) -> dict[str, Layer]:
    """The layers that have geometry, by name."""
    layers: dict[str, Layer] = {}
    with reading_errors(path, None):
        for address in _addresses(path):
            for position, (name, kind) in enumerate(pyogrio.list_layers(address)):
                if kind is not None:
                    unique = f"{name} ({len(layers) + 1})" if name in layers else name
                    layers[unique] = address, position
    return layers


def require_whole(path: Path) -> None:
    """GDAL reads the shapes that a cut-off shapefile has lost as empty ones."""
    with path.open("rb") as file:
        declared = 2 * int.from_bytes(file.read(28)[24:], "big")
    if path.stat().st_size < declared:
        raise InputError(f"{path} is incomplete: it should have {declared:,} bytes. Copy it again.")


def _require_every_feature(path: Path, read: int) -> None:
    """GDAL skips an entry of `features` whose type is missing or misspelt, and says nothing."""
    # GDAL also reads what is not one JSON document, such as a feature on each line.
    with suppress(json.JSONDecodeError, UnicodeError):
        listed = json.loads(
            path.read_bytes(),
            object_hook=lambda each: each.get("features"),
            parse_float=len,  # only features are counted, and reading numbers takes most of the time
        )
        if isinstance(listed, list) and len(listed) > read:
            raise InputError(
                f"{path} lists {len(listed):,} features, of which only {read:,} can be read. "
                'Give each one "type": "Feature".'
            )


def _addresses(path: Path) -> list[str]:
    if path.suffix.lower() != ".zip":
        return [str(path.absolute())]
    with zipfile.ZipFile(path) as archive:
        members = [Path(name) for name in archive.namelist() if "__MACOSX" not in name]
    inside = {p for m in members for p in (m, m.parent) if p.suffix.lower() in _ARCHIVED}
    return [f"/vsizip/{path.absolute()}/{member.as_posix()}" for member in sorted(inside)]


def _read(layer: Layer, encoding: str | None) -> tuple[np.ndarray, pd.DataFrame, str | None]:
    address, position = layer
    if address.lower().endswith(".shp"):
        # Where a shapefile names no code page, pyogrio would assume Latin-1.
        declared = pyogrio.read_info(address)["encoding"] == "UTF-8"
        encoding = encoding or (None if declared else "UTF-8")
    meta, _, shapes, fields = pyogrio.raw.read(
        address, layer=position, encoding=encoding, force_2d=True, datetime_as_string=True
    )
    columns = {}
    for name, kind, values in zip(meta["fields"], meta["dtypes"], fields, strict=True):
        columns[name] = pd.Series(values, dtype=values.dtype)
        if kind.startswith("list"):
            columns[name] = columns[name].map(lambda v: tuple(v.tolist()), na_action="ignore")
        elif values.dtype.kind == "f" and kind.startswith(("int", "bool")):  # because of NULLs
            whole = values[~np.isnan(values)]
            if (np.abs(whole) >= 2**53).any():  # as floats, these have lost their last digits
                where = '"{}" IS NOT NULL'.format(name.replace('"', '""'))
                (whole,) = pyogrio.raw.read(address, layer=position, columns=[name], where=where)[3]
            filled = np.zeros(len(values), kind)
            filled[~np.isnan(values)] = whole
            columns[name] = pd.Series(pd.array(filled)).mask(np.isnan(values))
    return shapes, pd.DataFrame(columns, pd.RangeIndex(len(shapes))), meta["crs"]


@contextmanager
def reading_errors(path: Path, encoding: str | None) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except UnicodeError as error:
        raise wrong_encoding(path, encoding, error) from None
    except (DataSourceError, DataLayerError, zipfile.BadZipFile, ValueError) as error:
        cause = str(error).split("; It might help")[0].split(" Set SHAPE_RESTORE")[0].rstrip(".")
        raise InputError(
            f"{path} cannot be read as vectors: {cause}. "
            "Check that it is complete, or export it again as GeoPackage."
        ) from None
