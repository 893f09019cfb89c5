"""A model's map under the rain and the layers of a date."""

from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from psycopg import Connection

from lsmdb.classes import raised
from lsmdb.db import tiles, workers
from lsmdb.db.runs import Run
from lsmdb.errors import InputError
from lsmdb.pipeline import export, rasters, styles
from lsmdb.pipeline.weather import Weather, notes_on, read_weather
from lsmdb.scores import score_of

_BATCHES_IN_MEMORY = 16


def write_day(connection: Connection, run: Run, model: str, day: date, path: Path) -> list[str]:
    """Returns the notes on the day's rain."""
    scores, notes = map_on(connection, run, model, day)
    title = " ".join([f"{model} score on {day}.", *notes])
    style = styles.of_scores(rasters.read_breaks(connection, run.keys[f"breaks:{model}"]))
    export.write_geotiff(path, tiles.read_grid(connection, run.keys["dem"]), scores, title, style)
    return notes


def map_on(
    connection: Connection, run: Run, model: str, day: date
) -> tuple[rasters.Tiles, list[str]]:
    """The scores, each tile as it is asked for, and the notes on the day's rain."""
    facts = run.model(model)
    if "applied_from" in facts:
        raise InputError(
            f"'{model}' was applied without rain, so `lsmdb export` gives its only map."
        )
    if "epochs" not in facts:
        raise InputError(
            f"Model '{model}' has no rain and no dated layer, so `lsmdb export` gives its only map."
        )
    if not (epochs := [each for each in facts["epochs"] if each <= str(day)]):
        raise InputError(
            f"Model '{model}' has no layers from before {facts['epochs'][0]}. Choose a later date."
        )
    keys = {role: run.keys[f"{role}:{model}"] for role in ("fit", "mask", "breaks")} | {
        "dem": run.keys["dem"],
        "rain": run.keys.get(f"rain:{facts['rainfall']}", ""),
    }
    settings = {"date": str(day), "dating": facts["dating"], "with_forecast": True}
    if facts["is_additive"]:
        weather = read_weather(connection, keys, settings)
        static = run.keys[f"static:{model}:{epochs[-1]}"]
        return _from_logits(connection, keys, static, weather), notes_on(weather)
    grids = {role: run.keys[step] for role, step in facts["epoch_grids"][epochs[-1]].items()}
    return _in_full(connection, keys | grids, settings)


def _from_logits(
    connection: Connection, keys: dict[str, str], static: str, weather: Weather
) -> rasters.Tiles:
    """An additive model has stored the part of its logit that needs no rain."""
    [(intercept, margin)] = connection.execute(
        "select model -> 'intercept', model -> 'margin' from lsm_core.fits where key = %s",
        [keys["fit"]],
    )
    starts = rasters.read_breaks(connection, keys["breaks"])
    for tile_id, logits in rasters.stored(connection, static):
        logits += weather.over(weather.logits, *tiles.window(tile_id))
        lacking = rasters.mask_tile(connection, tiles.REGION, static, tile_id)
        yield tile_id, raised(score_of(logits, intercept, margin), lacking, starts)


def _in_full(
    connection: Connection, keys: dict[str, str], settings: dict[str, Any]
) -> tuple[rasters.Tiles, list[str]]:
    from lsmdb.pipeline import scoring  # an additive model's day needs no scikit-learn

    scorer = scoring.read_scorer(connection, keys, settings)
    task = partial(scoring.score_tiles, scorer)
    rounds = rasters.in_batches(scoring.batches(connection, keys), _BATCHES_IN_MEMORY)
    scored = (batch for some in rounds for batch in workers.each(connection, task, some))
    return chain.from_iterable(scored), notes_on(scorer.weather)
