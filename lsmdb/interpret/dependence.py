"""How the score follows each predictor: with the others held as they are, and as it comes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from lsmdb.learn import AdditiveClassifier
from lsmdb.learn.columns import holds_classes

_STEPS = 20
_BACKGROUND_ROWS = 100
_BINS = 10


def stations(X: pd.DataFrame) -> pd.DataFrame:
    """Where effects are read: predictor, `value` or `label`, and the `share` of rows it stands for.

    A number is read in the middle of each twentieth of the rows, and a factor at each class.
    """
    tables = []
    for name, column in X.items():
        is_factor = holds_classes(column)
        if not is_factor:
            column = column.astype(float).quantile(
                (np.arange(_STEPS) + 0.5) / _STEPS, interpolation="nearest"
            )
        shares = column.value_counts(normalize=True).sort_index().loc[lambda each: each > 0]
        place = {"label" if is_factor else "value": shares.index.tolist()}
        tables.append(pd.DataFrame({"predictor": name, **place, "share": shares.to_numpy()}))
    columns = ["predictor", "value", "label", "share"]
    return pd.concat(tables, ignore_index=True).reindex(columns=columns)


def dependence(model: Any, X: pd.DataFrame, at: pd.DataFrame, *, seed: int = 0) -> np.ndarray:
    """The partial dependence at each of the `stations`, in logits that average zero over them.

    It is the logit of the mean score of some rows of `X`, with one predictor set to the station's value. Of a
    sum of single terms, that is the term itself.
    """
    is_sum = isinstance(model, AdditiveClassifier) and not getattr(model, "interactions", None)
    count = 1 if is_sum else min(len(X), _BACKGROUND_ROWS)
    background = np.random.default_rng(seed).choice(len(X), count, replace=False)
    frame = X.take(np.tile(background, len(at))).reset_index(drop=True)
    rows_of = at.groupby("predictor", sort=False).indices
    for name, rows in rows_of.items():
        values = at["label" if name in model.factors_ else "value"].to_numpy()[rows]
        column = frame[name].to_numpy(values.dtype, copy=True).reshape(len(at), count)
        column[rows] = values[:, None]
        frame[name] = column.ravel()
    if is_sum:
        logits = model.contributions(frame).to_numpy(float).sum(axis=1)
    else:
        # A forest may score 0 or 1, so its scores are averaged first.
        scores = model.predict_proba(frame)[:, 1].reshape(len(at), count).mean(axis=1)
        logits = logit(scores.clip(1e-7, 1 - 1e-7))
    shares = at["share"].to_numpy()
    for rows in rows_of.values():
        logits[rows] -= logits[rows] @ shares[rows]
    return logits


def scores_by_predictor(X: pd.DataFrame, y: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """The quartiles of the scores in each class of a factor, and in each tenth of a number.

    Beside them stand the `samples` and `landslides` there, and a number's median `value`.
    """
    tables = []
    for name, column in X.items():
        rows = pd.DataFrame({"score": scores, "y": y, "value": column.array})
        is_factor = holds_classes(column)
        groups = rows.groupby("value" if is_factor else _tenths(column.to_numpy()), observed=True)
        table = groups["score"].quantile([0.25, 0.5, 0.75]).unstack()
        table = table.set_axis(["score_q1", "score_median", "score_q3"], axis=1)
        place = (
            {"label": table.index.tolist()} if is_factor else {"value": groups["value"].median()}
        )
        counts = {"samples": groups.size(), "landslides": groups["y"].sum()}
        tables.append(table.assign(predictor=name, **place, **counts))
    table = pd.concat(tables, ignore_index=True)
    return table.reindex(columns=table.columns.union(["value", "label"]))


def _tenths(values: np.ndarray) -> np.ndarray:
    """A number for each tenth of the ranks. Equal values share their mean rank."""
    distinct, counts = np.unique(values, return_counts=True)
    tenths = (counts.cumsum() - (counts + 1) / 2) * _BINS // len(values)
    return distinct[1:][np.diff(tenths) > 0].searchsorted(values, "right")
