"""Scoring the grid with a stored model, tile by tile."""

from datetime import date

import numpy as np
from psycopg import Connection

from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job
from lsmdb.db.runs import Run
from lsmdb.errors import InputError, suggest
from lsmdb.grid import Grid
from lsmdb.load.text import label_key
from lsmdb.pipeline.weather import notes_on, read_weather
from lsmdb.scores import score_of

TO_MAP = "select tile_id, to_map from lsm_core.masks where key = %s"
_SEARCHED = "select tile_id, searched from lsm_core.sample_masks where key = %s"
_BINS = 1000
# The lowest "moderate" score. Ground of a class with too few samples is never mapped as safe.
_LEAST_WITHOUT_EVIDENCE = np.float32(0.4)


def _stored_model(connection: Connection, key: str) -> dict:
    [(stored,)] = connection.execute("select model from lsm_core.fits where key = %s", [key])
    return dict(stored)


def _scores(stored: dict, logits: np.ndarray, lacks_evidence: np.ndarray) -> np.ndarray:
    scores = score_of(logits, stored["intercept"], stored["margin"])
    return np.maximum(scores, _LEAST_WITHOUT_EVIDENCE, out=scores, where=lacks_evidence)


def predict(connection: Connection, job: Job) -> None:
    """Stores scores or, if `static`, the logits of all terms but rain."""
    from lsmdb.learn import from_dict  # a map for a date needs no scikit-learn

    grid = tiles.read_grid(connection, job.parents["dem"])
    stored = _stored_model(connection, job.parents["fit"])
    model, weather = from_dict(stored), read_weather(connection, job.parents, job.settings)
    labels = {
        name: frames.read_labels(connection, key) for name, key in job.group("classes").items()
    }
    for name, key in job.group("learnt").items():
        learnt = list(frames.read_labels(connection, key).values())
        known = {label_key(label): label for label in learnt}
        for code, label in labels[name].items():
            if label_key(label) not in known:
                raise InputError(
                    f"'{name}' has no class '{label}', so its effect is unknown. {suggest(label, learnt)}"
                )
            labels[name][code] = known[label_key(label)]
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
        values = np.where(to_map, model.logit_grid(layers, labels, layers), np.float32("nan"))
        lacks_evidence = np.zeros_like(to_map)
        for name, codes in lacking.items():
            lacks_evidence |= np.isin(layers[name], codes) & np.isfinite(values)
        if not job.settings.get("static"):
            values = _scores(
                stored,
                values + weather.over(weather.logits, *tiles.window(tile_id)),
                lacks_evidence,
            )
            counts += [_histogram(values), _histogram(values[searched.get(tile_id, False)])]
        tiles.write_tiles(connection, job.key, grid, [(tile_id, values)])
        tiles.write_mask_tiles(connection, job.key, [(tile_id, lacks_evidence)])
    columns = ["thousandth", "map_cells", "searched_cells"]
    rows = [row for row in zip(range(_BINS), *counts.tolist(), strict=True) if row[1]]
    frames.write_rows(connection, "score_histograms", job.key, columns, rows)
    frames.write_notes(connection, job.key, notes_on(weather))


def _histogram(scores: np.ndarray) -> np.ndarray:
    bins = (scores[np.isfinite(scores)].astype(float) * _BINS).astype(int)
    return np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)


def difference(connection: Connection, job: Job) -> None:
    grid = tiles.read_grid(connection, job.parents["dem"])
    changed, baseline = (
        tiles.read_raster(connection, job.parents[role], grid) for role in ("map", "baseline")
    )
    tiles.write_raster(connection, job.key, grid, changed - baseline)


def map_on(
    connection: Connection, run: Run, model: str, day: date
) -> tuple[Grid, np.ndarray, list[str]]:
    """A model's scores under a day's rain and layers, from the stored part that needs no rain."""
    if not (settings := run.settings["models"].get(model)):
        raise InputError(
            f"Study '{run.study}' has no model '{model}'. {suggest(model, run.settings['models'])}"
        )
    if "epochs" not in settings:
        raise InputError(
            f"Model '{model}' has no rain and no dated layer, so `lsmdb export` gives its only map."
        )
    if not (epochs := [each for each in settings["epochs"] if each <= str(day)]):
        raise InputError(
            f"Model '{model}' has no layers from before {settings['epochs'][0]}. Choose a later date."
        )
    keys = {
        "fit": run.keys[f"fit:{model}"],
        "dem": run.keys["dem"],
        "rain": run.keys.get(f"rain:{settings['rainfall']}", ""),
    }
    weather = read_weather(
        connection, keys, {"date": str(day), "dating": settings["dating"]}, with_forecast=True
    )
    grid, static = (
        tiles.read_grid(connection, keys["dem"]),
        run.keys[f"static:{model}:{epochs[-1]}"],
    )
    stored, lacking = (
        _stored_model(connection, keys["fit"]),
        tiles.read_mask_tiles(connection, tiles.REGION, static),
    )

    def score(tile_id: int, logits: np.ndarray) -> np.ndarray:
        logits += weather.over(weather.logits, *tiles.window(tile_id))
        return _scores(stored, logits, lacking.get(tile_id, np.array(False)))

    return grid, tiles.read_raster(connection, static, grid, score), notes_on(weather)
