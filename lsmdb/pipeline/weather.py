"""The rain that a map is scored under, over the whole grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from psycopg import Connection
from psycopg.types.json import Jsonb

from lsmdb.errors import InputError

_SQUARES = """
    select side, down, across, mm, is_forecast
    from lsm_core.grids, lsm_core.rain_square(grids) as side,
        lsm_core.dated_query(%(rain)s, %(dating)s) as query,
        lsm_core.rain_on_map(query, %(dating)s, grids, %(date)s, %(forecast)s)
    where key = %(dem)s
    order by down, across
"""


@dataclass(frozen=True)
class Weather:
    """One value for each square of `side` cells. Without a date, one square covers everything."""

    side: int
    rain: dict[str, np.ndarray]  # by predictor; NaN where it is missing
    logits: np.ndarray  # what it adds in an additive model, and else zero; NaN likewise
    is_clamped: np.ndarray
    is_forecast: np.ndarray

    def over(self, values: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """Values by square, as values by cell."""
        down, across = (np.arange(each.start, each.stop) // self.side for each in (rows, columns))
        return values.take(down, 0, mode="clip").take(across, 1, mode="clip")


def read_weather(connection: Connection, keys: dict[str, str], settings: dict[str, Any]) -> Weather:
    """`keys` has the fit and the dem. With a `date` and `dating` in `settings`, it also has the rain.

    Without a date, rain is the median at the model's landslides. `rain` and `rain_factor` change it.
    """
    terms = connection.execute(
        "select predictor, x, y, mapped_at from lsm_core.rain_terms where key = %s order by 1",
        [keys["fit"]],
    ).fetchall()
    side, is_forecast = 2**30, np.zeros((1, 1), bool)
    rain = {name: np.full((1, 1), usual) for name, _, _, usual in terms}
    if terms and settings.get("date"):
        values = {
            "dating": Jsonb(settings["dating"]),
            "date": settings["date"],
            "forecast": settings.get("with_forecast", False),
        }
        squares = connection.execute(_SQUARES, keys | values).fetchall()
        names, (side, down, across, *_) = settings["dating"]["names"], squares[-1]
        table = np.array([mm or [np.nan] * len(names) for *_, mm, _ in squares]).reshape(
            down + 1, across + 1, -1
        )
        if np.isnan(table).all():
            raise InputError(
                f"the rain record has no complete readings for {settings['date']}. Choose another date."
            )
        rain = {name: table[..., names.index(name)] for name in rain}
        is_forecast = np.array([bool(row[-1]) for row in squares]).reshape(down + 1, -1)
    logits, is_clamped = np.zeros(is_forecast.shape), np.zeros(is_forecast.shape, bool)
    for name, x, y, _ in terms:
        mm = settings.get("rain", {}).get(name, rain[name] * settings.get("rain_factor", 1))
        rain[name] = np.full(logits.shape, mm, float)
        logits += np.interp(mm, x, y or [0] * len(x))
        is_clamped |= mm > x[-1]
    return Weather(side, rain, logits.astype(np.float32), is_clamped, is_forecast)


def notes_on(weather: Weather) -> list[str]:
    shares = {
        "Rain is beyond all that the model has seen on {} of the grid. Scores there are those of the "
        "most that it has seen, and may be too low.": weather.is_clamped,
        "Rain is missing on {} of the grid, which has no score.": np.isnan(weather.logits),
        "Rain is a forecast on {} of the grid.": weather.is_forecast,
    }
    return [
        text.format(f"{max(where.mean(), 0.01):.0%}")
        for text, where in shares.items()
        if where.any()
    ]
