"""The stage that scores the grid with a stored model, tile by tile."""

import numpy as np
from psycopg import Connection

from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job
from lsmdb.learn import AdditiveClassifier, from_dict

_BINS = 1000


def read_model(connection: Connection, key: tiles.Key) -> AdditiveClassifier:
    [(stored,)] = connection.execute("select model from lsm_core.fits where key = %s", [key])
    return from_dict(stored)


def predict(connection: Connection, job: Job) -> None:
    grid = tiles.read_grid(connection, job.parents["dem"])
    model = read_model(connection, job.parents["fit"])
    labels = {
        name: frames.read_labels(connection, key) for name, key in job.group("classes").items()
    }
    searched = tiles.read_mask_tiles(connection, job.parents["mask"], "searched")
    counts = np.zeros((2, _BINS), np.int64)
    for tile_id, to_map in tiles.read_mask_tiles(connection, job.parents["mask"], "to_map").items():
        layers = {
            name: tiles.read_tile(connection, key, tile_id)
            for name, key in job.group("layer").items()
        }
        scores = np.where(to_map, model.score_grid(layers, labels), np.float32("nan"))
        tiles.write_tiles(connection, job.key, grid, [(tile_id, scores)])
        counts += [_histogram(scores), _histogram(scores[searched[tile_id]])]
    columns = ["thousandth", "map_cells", "searched_cells"]
    rows = zip(range(_BINS), *counts.tolist(), strict=True)
    frames.write_rows(connection, "score_histograms", job.key, columns, rows)


def _histogram(scores: np.ndarray) -> np.ndarray:
    bins = (scores[np.isfinite(scores)].astype(float) * _BINS).astype(int)
    return np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)
