"""Each predictor among the presences, the absences and the whole area."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsmdb.report.content import ModelContent
from lsmdb.report.results import units
from lsmdb.report.svg import Axis

GROUPS = {"presences": "Landslides", "absences": "Landslide-free", "area": "Whole area"}
QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]
MOST_CLASSES = 6


@dataclass(frozen=True)
class Spread:
    """A number's `QUANTILES` in each group that has them, as positions in percent."""

    name: str
    unit: str
    axis: Axis
    boxes: dict[str, np.ndarray]


def spreads(model: ModelContent) -> list[Spread]:
    table = model.distributions.astype({"quantile": float, "value": float})
    unit_of = units(model)
    result = []
    for name, rows in table[np.isfinite(table["value"])].groupby("predictor", sort=False):
        values = rows.pivot(index="group", columns="quantile", values="value")
        values = values.reindex(index=list(GROUPS), columns=QUANTILES).dropna()
        axis = Axis(rows["value"].min(), rows["value"].max(), 0, 100)
        if axis.low == axis.high:
            axis = Axis(axis.low, axis.high, 50, 50)
        boxes = {group: axis(row).round(1) for group, row in values.iterrows()}
        result.append(Spread(name, unit_of.get(name, ""), axis, boxes))
    return result


def shares(model: ModelContent) -> dict[str, pd.DataFrame]:
    """For each layer of classes, their shares by group. The rarest of many classes share a row."""
    table = model.distributions.dropna(subset=["label", "share"]).astype({"share": float})
    result = {}
    for name, rows in table.groupby("predictor", sort=False):
        wide = rows.pivot_table("share", "label", "group", aggfunc="sum", fill_value=0)
        wide = wide.loc[wide.max(axis=1).sort_values(ascending=False, kind="stable").index]
        if len(wide) > MOST_CLASSES:
            rest = wide.iloc[MOST_CLASSES - 1 :]
            others = rest.sum().to_frame(f"{len(rest)} others").T
            wide = pd.concat([wide.iloc[: MOST_CLASSES - 1], others])
        result[name] = wide.reindex(columns=list(GROUPS))
    return result
