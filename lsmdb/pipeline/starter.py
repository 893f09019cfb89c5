"""`lsmdb init`: a commented study file for the user's own data."""

import json
import os
from pathlib import Path

from lsmdb.errors import InputError
from lsmdb.load.checksum import files_of
from lsmdb.pipeline.files import replacing
from lsmdb.study.schema import DEFAULT_TERRAIN, GridSettings
from lsmdb.study.sources import Source

_TEMPLATE = """\
# Run this study with: lsmdb run {file}
# Paths are relative to this file.
name = {name}

[grid]
dem = {dem}
# If a file has no CRS or nodata value, or a wrong one:
# dem = {{ path = {dem}, crs = "EPSG:32633", nodata = -9999 }}
# resolution_m = 30

# The area that was searched for landslides. Absences come from it, and the map ends at it.
# Without it, absences come from within {buffer:g} m of the landslides' hull.
{boundary}

[inventories.landslides]
path = {inventory}
# id = "ID"             # the column that names each record
# date = "Date"         # when it happened
# observed = "Year"     # it happened no later than this
# A table (CSV, Excel) needs its coordinate columns, unless they have ordinary names:
# x = "Easting"
# y = "Northing"
# crs = "EPSG:32633"

# Any number of layers, from rasters or vector files:
# [layers.geology]
# path = "geology.gpkg"
# column = "Unit"       # for a raster: band = 1
# kind = "categorical"  # or continuous, ordinal, distance

[models.gam]
learner = "gam"         # or glm, random_forest and others
# By default, this terrain set and all layers. `lsmdb factors` lists the other factors.
# predictors = {predictors}
"""


def write_starter(
    path: Path, dem: Path, inventory: Path, boundary: Path | None, name: str | None
) -> None:
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name with --out.")
    for file in filter(None, (dem, inventory, boundary)):
        files_of(Source(path=[file]))  # fails if the file is missing

    def quoted(file: Path) -> str:
        target, folder = file.resolve(), path.resolve().parent
        is_near = target.is_relative_to(folder.parent) and folder.parent != Path(folder.anchor)
        return _text(Path(os.path.relpath(target, folder) if is_near else target).as_posix())

    # Studies of one name replace each other in a database, so the default is not "study".
    name = name or (path.resolve().parent.name if path.stem == "study" else path.stem) or "study"
    text = _TEMPLATE.format(
        file=_text(path.name),
        name=_text(name),
        dem=quoted(dem),
        inventory=quoted(inventory),
        boundary=f"boundary = {quoted(boundary)}" if boundary else '# boundary = "boundary.gpkg"',
        buffer=GridSettings.model_fields["hull_buffer_m"].default,
        predictors=json.dumps(DEFAULT_TERRAIN),
    )
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _text(value: str) -> str:
    """A TOML string."""
    return json.dumps(value, ensure_ascii=False)
