"""The stage that scores the grid with a stored model, tile by tile."""

import numpy as np
from psycopg import Connection

from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job
from lsmdb.learn import from_dict

TO_MAP = "select tile_id, to_map from lsm_core.masks where key = %s"
_SEARCHED = "select tile_id, searched from lsm_core.sample_masks where key = %s"
_BINS = 1000
# The lowest "moderate" score. Ground of a class with too few samples is never mapped as safe.
_LEAST_WITHOUT_EVIDENCE = np.float32(0.4)


def predict(connection: Connection, job: Job) -> None:
    grid = tiles.read_grid(connection, job.parents["dem"])
    [(stored,)] = connection.execute(
        "select model from lsm_core.fits where key = %s", [job.parents["fit"]]
    )
    model = from_dict(stored)
    labels = {
        name: frames.read_labels(connection, key) for name, key in job.group("classes").items()
    }
    lacking = {}
    for name, of_layer in labels.items():
        doubtful = set(model.lacking_evidence(name, of_layer.values()))
        lacking[name] = [code for code, label in of_layer.items() if label in doubtful]
    searched = tiles.read_mask_tiles(connection, _SEARCHED, job.parents["sample_masks"])
    counts = np.zeros((2, _BINS), np.int64)
    for tile_id, to_map in tiles.read_mask_tiles(connection, TO_MAP, job.parents["mask"]).items():
        layers = {
            name: tiles.read_tile(connection, key, tile_id)
            for name, key in job.group("layer").items()
        }
        scores = np.where(to_map, model.score_grid(layers, labels), np.float32("nan"))
        lacks_evidence = np.zeros_like(to_map)
        for name, codes in lacking.items():
            lacks_evidence |= np.isin(layers[name], codes) & np.isfinite(scores)
        np.maximum(scores, _LEAST_WITHOUT_EVIDENCE, out=scores, where=lacks_evidence)
        tiles.write_tiles(connection, job.key, grid, [(tile_id, scores)])
        tiles.write_mask_tiles(connection, job.key, [(tile_id, lacks_evidence)])
        counts += [_histogram(scores), _histogram(scores[searched.get(tile_id, False)])]
    columns = ["thousandth", "map_cells", "searched_cells"]
    rows = zip(range(_BINS), *counts.tolist(), strict=True)
    frames.write_rows(connection, "score_histograms", job.key, columns, rows)


def _histogram(scores: np.ndarray) -> np.ndarray:
    bins = (scores[np.isfinite(scores)].astype(float) * _BINS).astype(int)
    return np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)
