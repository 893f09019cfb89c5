"""Experiments, as the report shows them."""

from typing import Any

import pandas as pd
from psycopg import Connection

from lsmdb.db import frames
from lsmdb.db.runs import Run
from lsmdb.experiment.inference import least_signed_rank_p
from lsmdb.pipeline.shown.pictures import Pictures
from lsmdb.report.activity import Activity
from lsmdb.report.experiments import MOST_ROWS, Content, Experiment, VariantMap, compared_metric
from lsmdb.study.grids import VariantGrid

_MOST_TERMS, _MOST_MAPS = 30, 12
_FEWEST_ACTIVE_MONTHS = 3


def read(connection: Connection, run: Run) -> Content | None:
    if not (names := sorted(run.settings["experiments"])):
        return None
    return Content(
        [_experiment(connection, run, name) for name in names], _activities(connection, run)
    )


def _activities(connection: Connection, run: Run) -> list[Activity]:
    """Of the inventories whose outlines have dates in several months."""
    months = frames.read_frame(
        connection,
        "select distinct on (inventory, month) * from lsm.landslide_activity where study = %s "
        "order by inventory, month, rainfall",
        run.study,
    )
    return [
        Activity(str(name), rows)
        for name, rows in months.groupby("inventory")
        if (rows["area_km2"] > 0).sum() >= _FEWEST_ACTIVE_MONTHS
    ]


def _experiment(connection: Connection, run: Run, name: str) -> Experiment:
    def rows(columns: str, view: str, rest: str = "", *values: Any) -> pd.DataFrame:
        query = f"select {columns} from lsm.experiment_{view} where study = %s and experiment = %s"
        return frames.read_frame(connection, f"{query} {rest}", run.study, name, *values)

    [(settings,)] = connection.execute(
        "select settings from lsm_core.products where key = %s",
        [run.keys[f"experiment:{name}"]],
    )
    grid = VariantGrid(settings["axes"])
    levels = pd.DataFrame(map(grid.labels, grid.numbers), grid.numbers, settings["names"], object)
    scheme = min(settings["schemes"], key=lambda each: each == "random_cells")
    metric = compared_metric(scheme)
    of_scheme = "and scheme = %s and metric = %s"

    listed = list(grid.numbers)
    if len(listed) > MOST_ROWS:
        order = f"{of_scheme} order by value desc, variant"
        ranked = rows("variant", "results", order, scheme, metric)["variant"].tolist()
        listed = list(dict.fromkeys(ranked[:5] + ranked[-5:]))
    of_listed = f"{of_scheme} and variant = any(%s)", scheme, metric, listed
    boxes = rows(
        "variant, percentile_cont(array[0, 0.25, 0.5, 0.75, 1]) within group (order by value)",
        "folds",
        f"{of_listed[0]} group by variant",
        *of_listed[1:],
    )
    last = "coalesce(max(repeat), 1) as repeat, coalesce(max(fold), 1) as fold"
    [(repeats, folds)] = rows(last, "folds", *of_listed).itertuples(index=False)
    ratios = rows(
        "variant, concat_ws(' ', predictor, label) as term, odds_ratio, lower, upper",
        "odds_ratios",
        "and variant = any(%s) order by label is not null, predictor, label",
        listed,
    )
    failed = rows(
        "variant_note, count(*)", "variants", "and variant_note > '' group by 1 order by 1"
    )
    return Experiment(
        name,
        settings["folds"],
        settings["repeats"],
        scheme,
        levels,
        settings["reference"],
        results=rows(
            "variant, scheme, metric, value, lower, upper",
            "results",
            "and (variant = any(%s) or scheme in (%s, 'next_year', 'later') "
            "and metric in ('auroc', 'auroc_common', 'truth_correlation')) order by variant",
            listed,
            scheme,
        ),
        listed=listed,
        differences=rows(
            "variant, from_reference, lower, upper, signed_rank_p, ks_p, wilcoxon_p, ks_p_uncorrected",
            "differences",
            *of_listed,
        ).set_index("variant"),
        boxes=dict(boxes.itertuples(index=False)),
        odds_ratios=ratios[ratios["term"].isin(ratios["term"].unique()[:_MOST_TERMS])],
        maps=_maps(
            connection,
            run,
            rows("variant, map, susceptible_km2, susceptible_share", "maps", "order by variant"),
        ),
        selects=any(level["selection"] for axis in grid.axes for level in axis),
        varies_rain=len({bool(each["learner"]["rain"]) for each in settings["setups"]}) > 1,
        least_p=least_signed_rank_p(
            repeats, folds, settings["folds"] if scheme == "space_time" else None
        ),
        notes=[
            f"In {count:,} of the variants: {note}"
            for note, count in failed[:5].itertuples(index=False)
        ],
    )


def _maps(connection: Connection, run: Run, mapped: pd.DataFrame) -> list[VariantMap]:
    pictures = Pictures(connection, run)

    def raster(name: str) -> Any:
        return pictures.raster(f"map:{name}") if f"map:{name}" in run.keys else None

    return [
        VariantMap(variant, raster(name), raster(f"{name}.difference"), *area)
        for variant, name, *area in mapped[:_MOST_MAPS].itertuples(index=False)
    ]
