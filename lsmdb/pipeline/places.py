"""The stages that load zones and assets, and add up the cells that they cover."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from psycopg import Connection

from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job
from lsmdb.errors import InputError
from lsmdb.jit import kernel
from lsmdb.load import vectors
from lsmdb.load.checksum import name_of
from lsmdb.load.text import as_text
from lsmdb.pipeline.rasters import mask_tile
from lsmdb.study.places import Zones

# Cells whose rain-free logits lie this close share a bin. Their scores differ by at most 0.005.
_LOGIT_BIN = 0.02


class Runs(NamedTuple):
    """One row of lsm_core.place_cells."""

    feature_nos: np.ndarray
    first_cells: np.ndarray
    cells: np.ndarray
    amounts: np.ndarray


def load_places(connection: Connection, job: Job, source: Zones) -> None:
    """Every row of the file, also those without a shape or far from the grid."""
    grid = tiles.read_grid(connection, job.parents["dem"])
    features = vectors.read_rows(source, grid, source.id, "id")
    vectors.require_overlap(features, grid, source)
    numbers = np.arange(len(features.geometry)) + 1
    is_flat = np.isin(shapely.get_dimensions(features.geometry), [0, 1])
    if job.settings["is_zones"] and is_flat.any():
        raise InputError(
            f"{name_of(source)}: feature {numbers[is_flat][0]} is a point or line, but zones are "
            "polygons. Remove it, or list the file under [assets]."
        )
    given = numbers if features.values is None else features.values
    names = [as_text(name) or f"feature {no}" for no, name in zip(numbers, given, strict=True)]
    shapes = frames.as_ewkb(features.geometry, grid.srid)
    rows = pd.DataFrame({"feature_no": numbers, "name": names, "geom": shapes})
    frames.write_frame(connection, "places", job.key, rows)
    connection.execute(
        "update lsm_core.places set geom = lsm_core.sound_shape(geom) "
        "where key = %s and (not ST_IsValid(geom, 0) or GeometryType(geom) = 'GEOMETRYCOLLECTION')",
        [job.key],
    )


def place_scores(connection: Connection, job: Job) -> None:
    [(count, breaks)] = connection.execute(
        "select max(feature_no), lsm_core.breaks_of(%s) from lsm_core.places where key = %s",
        [job.parents["classes"], job.parents["places"]],
    )
    classes = {"map": np.array(breaks), "reach": np.array([0.0, 1.0])}
    tallies = {
        role: (np.zeros((count, len(each) + 1)), np.zeros(count), np.full(count, np.nan))
        for role, each in classes.items()
    }
    for tile_id, runs in _read_runs(connection, job):
        for role, each in classes.items():
            values = tiles.read_tile(connection, job.parents[role], tile_id).ravel()
            _tally(values, *runs, each, *tallies[role])
    by_class, score_sum, max_score = tallies["map"]
    rows = {
        "feature_no": np.arange(count) + 1,
        "by_class": by_class.tolist(),
        "score_sum": score_sum,
        "max_score": max_score,
        "by_reach": tallies["reach"][0].tolist(),
    }
    frames.write_frame(connection, "place_scores", job.key, pd.DataFrame(rows))


@kernel
def _tally(
    values: np.ndarray,
    feature_nos: np.ndarray,
    first_cells: np.ndarray,
    cells: np.ndarray,
    amounts: np.ndarray,
    breaks: np.ndarray,
    by_class: np.ndarray,
    sums: np.ndarray,
    highest: np.ndarray,
) -> None:
    """The sums of lsm.susceptibility_in, which SQL is too slow for in bulk. A test holds both equal."""
    for run, amount in enumerate(amounts):
        place = feature_nos[run] - 1
        for value in values[first_cells[run] : first_cells[run] + cells[run]]:
            rank = 0
            for each in breaks:
                rank += value >= each
            by_class[place, rank] += amount
            if rank:
                sums[place] += amount * value
                highest[place] = np.fmax(highest[place], value)


def place_logits(connection: Connection, job: Job) -> None:
    """From these, SQL scores each place under any rain, with one offset a square."""
    static = job.parents["static"]
    [(side, width)] = connection.execute(
        "select lsm_core.rain_square(grids), width from lsm_core.grids where key = %s",
        [job.parents["dem"]],
    )
    group, parts = ["feature_no", "square", "lacks_evidence"], []
    for tile_id, runs in _read_runs(connection, job):
        logits = tiles.read_tile(connection, static, tile_id).ravel().astype(float)
        lacking = mask_tile(connection, tiles.REGION, static, tile_id)
        run = np.repeat(np.arange(len(runs.cells)), runs.cells)
        cell = (runs.first_cells - runs.cells.cumsum() + runs.cells)[run] + np.arange(len(run))
        lines, columns = tiles.window(tile_id)
        down, across = (lines.start + (cell >> 8)) // side, (columns.start + (cell & 255)) // side
        cells = {
            "feature_no": runs.feature_nos[run],
            "square": down * -(-width // side) + across + 1,
            "lacks_evidence": lacking.ravel()[cell],
            "bin": logits[cell] // _LOGIT_BIN,
            "amounts": runs.amounts[run],
            "moment": runs.amounts[run] * logits[cell],
            "highest": logits[cell],
        }
        parts.append(_merge_bins(pd.DataFrame(cells), group))
    bins = _merge_bins(pd.concat(parts), group)
    bins["logits"] = (bins["moment"] / bins["amounts"]).fillna(bins["highest"])
    starts = np.flatnonzero(~bins.duplicated(group))
    rows = bins.groupby(group, as_index=False)["highest"].max()
    for name in ("logits", "amounts"):
        rows[name] = [each.tolist() for each in np.split(bins[name].to_numpy(), starts)[1:]]
    frames.write_frame(connection, "place_logits", job.key, rows)


def _merge_bins(cells: pd.DataFrame, group: list[str]) -> pd.DataFrame:
    """Sorted, and without the cells that have no logit."""
    totals = {"amounts": "sum", "moment": "sum", "highest": "max"}
    return cells.groupby([*group, "bin"], as_index=False).agg(totals)


def _read_runs(connection: Connection, job: Job) -> Iterator[tuple[int, Runs]]:
    key, kinds = job.parents["cells"], ("i4", "i4", "i4", "f8")
    listing = "select tile_id from lsm_core.place_cells where key = %s order by tile_id"
    for (tile_id,) in connection.execute(listing, [key]).fetchall():
        query = "select runs from lsm_core.place_cells where key = %s and tile_id = %s"
        [(packed,)] = connection.execute(query, [key, tile_id], binary=True)
        runs = np.frombuffer(packed, ",".join(f">{kind}" for kind in kinds))
        yield tile_id, Runs(*(runs[f"f{n}"].astype(kind) for n, kind in enumerate(kinds)))
