"""A pinned run as files for a land-use plan."""

import hashlib
import json
import math
import struct
from itertools import chain
from pathlib import Path

import numpy as np
import pyproj
import rasterio.features
from psycopg import Connection
from psycopg.rows import dict_row

from lsmdb.classes import class_ranks
from lsmdb.db import tiles
from lsmdb.db.connect import Say
from lsmdb.db.runs import Run, find_run, require_study
from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.pipeline.files import replacing, require_writable
from lsmdb.pipeline.geopackage import write_layer
from lsmdb.pipeline.mapping_unit import generalise, highest_in_patches
from lsmdb.pipeline.outputs import write_outputs
from lsmdb.pipeline.rasters import read_breaks
from lsmdb.pipeline.room import memory_bytes

_BYTES_A_CELL = 16  # a patch may be of any size, so the whole map is generalised at once
_PIN = """
    select run_id, note, pinned_at::text, pinned_by
    from lsm_core.pins inner join lsm_core.study_runs using (key)
    where study = %s and run_id = coalesce(%s, run_id) order by pins.pinned_at desc limit 1
"""
_SHARED = """
    select step, settings ->> 'shared' as shared, settings ->> 'sha256' as sha256, created_at::text as read_at
    from unnest(%s::text[], %s::uuid[]) as steps (step, key) inner join lsm_core.products using (key)
    where stage = 'snapshots' order by step
"""
# Each cell's corner is a vertex, so that neighbours still meet in the other CRS.
_PATCHES = """
    select
        ST_Transform(ST_Segmentize(shape, %s), %s::int) as geom, class_rank, label, ST_Area(shape) as area_m2,
        other as {other}
    from pg_temp.patches
    inner join (select class_rank, label from lsm_core.score_classes where key = %s) as classes
        using (class_rank)
    cross join ST_GeomFromWKB(wkb, %s) as shape
    order by class_rank, wkb
"""
_LANDSLIDES = """
    select
        ST_Transform(geom, %s::int) as geom, inventory, source_id, id::text, revision, earliest::text,
        latest::text, type, activity, source, accuracy_m, excluded_reason
    from lsm_core.run_landslides where run_id = %s order by inventory, record_no
"""


def write_record(
    connection: Connection,
    study: str,
    run_id: int | None,
    folder: Path,
    crs: str,
    min_area_m2: float,
    say: Say,
) -> int:
    """The folder appears whole or not at all. Returns the run."""
    require_study(connection, study)
    cursor = connection.cursor(row_factory=dict_row)
    if not (pin := cursor.execute(_PIN, [study, run_id]).fetchone()):
        raise InputError(f"Study '{study}' has no such pinned run. `lsmdb runs pin` pins one.")
    if folder.exists():
        raise InputError(f"{folder} exists already. Name a new folder.")
    if not math.isfinite(min_area_m2):
        raise InputError("--min-area-m2 must be a number of square metres.")
    require_writable(folder)
    run = find_run(connection, study, pin["run_id"])
    grid = tiles.read_grid(connection, run.keys["dem"])
    srid = _national_srid(crs, grid)
    if (need := grid.extent.size * _BYTES_A_CELL) > (there := memory_bytes()):
        raise InputError(
            f"Generalising a map of {grid.extent.size:,} cells needs {need / 1e9:,.1f} GB of memory, "
            f"and this process can have {there / 1e9:,.1f} GB. Export on a machine with more."
        )
    with replacing(folder) as draft:
        draft.mkdir()
        write_outputs(connection, run, draft, say)
        for hidden in draft.glob(".*"):
            hidden.unlink()
        plan = draft / "plan.gpkg"
        models = {
            model: _write_classes(connection, plan, run, model, grid, srid, min_area_m2)
            for model in run.settings["model_order"]
        }
        write_layer(connection, plan, "landslides", "Unknown", srid, _LANDSLIDES, srid, run.run_id)
        facts = {
            "study": study,
            **pin,
            "crs": f"EPSG:{srid}",
            "min_area_m2": min_area_m2,
            "models": models,
            "files": run.settings["inputs"],
            "shared": cursor.execute(_SHARED, [list(run.keys), list(run.keys.values())]).fetchall(),
        }
        (draft / "record.json").write_text(json.dumps(facts, indent=2) + "\n")
        sums = [f"{_sha256(file)}  {file.name}\n" for file in sorted(draft.iterdir())]
        (draft / "SHA256SUMS").write_text("".join(sums), encoding="utf-8")
    for model, areas in models.items():
        say(
            f"{model}: {areas['lowered_m2']:,.0f} m² lie in patches below the unit, inside a safer "
            f"class. The layer {model}_small_patches holds them, and belongs on the plan."
        )
    return run.run_id


def _national_srid(crs: str, grid: Grid) -> int:
    try:
        target = pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        target = None
    if not (target and target.is_projected and (srid := target.to_epsg())):
        raise InputError(
            f"--crs: '{crs}' is no projected CRS with an EPSG code, such as EPSG:31287."
        )
    lon, lat = pyproj.Transformer.from_crs(grid.srid, 4326, always_xy=True).transform(
        grid.west + grid.width * grid.cell_m / 2, grid.north - grid.height * grid.cell_m / 2
    )
    area = pyproj.CRS(srid).area_of_use
    # A country often uses one zone a little beyond its edges.
    if area and not (
        area.south - 3 <= lat <= area.north + 3
        and (lon - area.west + 3) % 360 <= ((area.east - area.west) % 360 or 360) + 6
    ):
        raise InputError(f"--crs: {target.name} is not meant for the study's area. Check its code.")
    return srid


def _write_classes(
    connection: Connection, path: Path, run: Run, model: str, grid: Grid, srid: int, unit_m2: float
) -> dict[str, float]:
    """Returns the areas that the unit has put into another class."""
    starts = read_breaks(connection, run.keys[f"breaks:{model}"])
    ranks = class_ranks(tiles.read_raster(connection, run.keys[f"map:{model}"], grid), starts)
    shown = generalise(ranks, unit_m2 / grid.cell_m**2)
    layers = {
        "classes": ("highest_class_rank", shown, highest_in_patches(shown, ranks)),
        "small_patches": ("shown_class_rank", ranks * (ranks > shown), shown),
    }
    values = grid.cell_m, srid, run.keys[f"score_classes:{model}"], grid.srid
    for name, (column, own, other) in layers.items():
        with connection.transaction(force_rollback=True):
            _stage_patches(connection, own, other, grid)
            query = _PATCHES.format(other=column)
            write_layer(connection, path, f"{model}_{name}", "Polygon", srid, query, *values)
    return {
        "lowered_m2": float((ranks > shown).sum() * grid.cell_m**2),
        "raised_m2": float((ranks < shown).sum() * grid.cell_m**2),
    }


def _stage_patches(
    connection: Connection, ranks: np.ndarray, other: np.ndarray, grid: Grid
) -> None:
    """One class at a time, since GDAL holds all the outlines that it traces."""
    connection.execute("create temporary table patches (wkb bytea, class_rank int, other int)")
    transform = rasterio.Affine(*grid.affine)
    with connection.cursor().copy("copy pg_temp.patches from stdin (format binary)") as copy:
        copy.set_types(["bytea", "int4", "int4"])
        for rank in range(1, ranks.max() + 1):
            for outline, code in rasterio.features.shapes(other, ranks == rank, 4, transform):
                copy.write_row((_polygon_wkb(outline["coordinates"]), rank, int(code)))


def _polygon_wkb(rings: list[list[tuple[float, float]]]) -> bytes:
    """By way of shapely, this takes longer than tracing the outline."""
    packed = (struct.pack(f"<I{2 * len(ring)}d", len(ring), *chain(*ring)) for ring in rings)
    return struct.pack("<BII", 1, 3, len(rings)) + b"".join(packed)


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
