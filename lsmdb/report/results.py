"""Look-ups in a model's validation results."""

import math
from dataclasses import dataclass

import pandas as pd

from lsmdb.report.content import ModelContent


@dataclass(frozen=True)
class Metric:
    mean: float  # NaN if no fold was scored
    folds: pd.Series  # by repeat and fold


def metric(model: ModelContent, scheme: str, name: str) -> Metric:
    summary, folds = (
        table[(table["scheme"] == scheme) & (table["metric"] == name)]
        for table in (model.performance, model.fold_metrics)
    )
    return Metric(
        mean=next(iter(summary["mean"].astype(float)), math.nan),
        folds=folds.set_index(["repeat", "fold"])["value"].astype(float),
    )


def count_landslides(samples: pd.DataFrame) -> int:
    """A landslide counts once, however many of its cells were drawn."""
    return int(samples.loc[samples["is_landslide"], "landslide_no"].nunique())


def first_repeat(held_out: pd.DataFrame) -> pd.DataFrame:
    """The spatial folds that the page draws."""
    spatial = held_out[held_out["scheme"] == "spatial"]
    return spatial[spatial["repeat"] == spatial["repeat"].min()]


def lowest_classes(classes: pd.DataFrame, column: str) -> float:
    """The share of a column's total that lies in "very low" and "low"."""
    total = classes[column].sum()
    return classes[column].head(2).sum() / total if total > 0 else math.nan


def tally(quality: pd.DataFrame, dimension: str, most: int = 40) -> pd.DataFrame:
    """The inventory's counts in one dimension. The smallest of very many categories share a row."""
    rows = quality[quality["dimension"] == dimension]
    if dimension == "size":
        lower = rows["category"].str.replace(",", "").str.extract(r"^(\d+)")[0].astype(float)
        rows = rows.loc[lower.sort_values(na_position="first").index]
    if len(rows) <= most:
        return rows
    is_shown = rows["records"].rank(method="first", ascending=False) < most
    rest = rows.loc[~is_shown, ["records", "usable"]].sum().to_dict()
    others = pd.DataFrame([{"category": f"{(~is_shown).sum()} others", **rest}])
    return pd.concat([rows[is_shown], others])
