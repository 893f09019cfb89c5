"""Curves, cut-offs and further schemes of validation, as the report shows them."""

import pandas as pd
from psycopg import Connection

from lsmdb.db import frames
from lsmdb.db.arrays import from_binary
from lsmdb.db.runs import Run
from lsmdb.report.testing import Content

_DRAWN = ["random", "space_time", "spatial"]
_ARRAYS = ("i4", "f4", "f4")
_ENOUGH_SCORES = 100_000  # of one scheme, for a smooth mean curve


def read(connection: Connection, run: Run, model: str) -> Content | None:
    def view(name: str, order: str) -> pd.DataFrame:
        query = f"select * from lsm.{name} where study = %s and model = %s order by {order}"
        return frames.read_frame(connection, query, run.study, model)

    return Content(
        rate_curves=view("rate_curves", "scheme, area_share"),
        score_bins=view("score_bins", "scheme, score_from"),
        transferability=view("transferability", "scheme").set_index("scheme")["transferability"],
        buffer_m=run.settings["validation"]["buffer_m"],
        is_balanced=run.settings["models"][model]["balance"],
    )


def read_held_out(connection: Connection, fit: str, samples: int) -> pd.DataFrame:
    """The rows of lsm.folds that the page draws: of a large sample, only the first repeats."""
    query = """
        select scheme, repeat, fold,
            array_send(sample_ids), array_send(scores), array_send(slope_only_scores)
        from lsm_core.folds
        where key = %s and scheme = any(%s) and repeat <= %s order by scheme, repeat, fold"""
    types = {"scheme": pd.CategoricalDtype(_DRAWN), "repeat": "int32", "fold": "int32"}
    types |= {"sample_id": "int32", "score": "float32", "slope_only_score": "float32"}
    with connection.cursor(binary=True) as cursor:
        folds = [
            pd.DataFrame(
                dict(zip(types, (*row[:3], *map(from_binary, row[3:], _ARRAYS)), strict=True))
            ).astype(types)
            for row in cursor.stream(query, [fit, _DRAWN, max(_ENOUGH_SCORES // samples, 1)])
        ]
    return pd.concat([pd.DataFrame(columns=list(types)).astype(types), *folds], ignore_index=True)
