"""Rain, scenarios and thresholds, as the report shows them."""

import pandas as pd
from psycopg import Connection

from lsmdb.db import frames
from lsmdb.db.runs import Run
from lsmdb.pipeline.shown.pictures import Pictures
from lsmdb.report.content import RainContent, ScenarioContent, ThresholdContent


def facts(predictors: list[str]) -> dict[str, dict[str, str]]:
    return {
        name: {
            "kind": "continuous",
            "unit": "share of a year" if name.endswith("_relative") else "mm",
        }
        for name in predictors
    }


def read(connection: Connection, run: Run, model: str) -> RainContent | None:
    settings = run.settings["models"][model]
    if not settings["rain"]:
        return None
    query = "select * from lsm.rain_effects where study = %s and model = %s order by predictor"
    predictors = frames.read_frame(connection, query, run.study, model)
    predictors["never_decreases"] = not settings["free_rain"]
    return RainContent(settings["rainfall"], settings["dating"]["is_hindcast"], predictors)


def scenarios(
    connection: Connection, run: Run, pictures: Pictures, model: str
) -> list[ScenarioContent]:
    return [
        ScenarioContent(
            name,
            description,
            scores=pictures.raster(f"map:{model}.{name}"),
            difference=pictures.raster(f"map:{model}.{name}.difference"),
            moves=pictures.moves(f"{model}.{name}.difference"),
            notes=frames.read_notes(connection, run.keys[f"map:{model}.{name}"]),
        )
        for name, description in run.settings["models"][model]["scenarios"].items()
    ]


def thresholds(connection: Connection, run: Run) -> list[ThresholdContent]:
    return [_threshold(connection, run, name) for name in run.settings["thresholds"]]


def _threshold(connection: Connection, run: Run, name: str) -> ThresholdContent:
    key, order = run.keys[f"thresholds:{name}"], "order by label <> 'all', label"

    def unfolded(arrays: str, names: str) -> pd.DataFrame:
        query = (
            f"select label, point.* from lsm_core.thresholds, unnest({arrays}) as point ({names})"
        )
        return frames.read_frame(connection, f"{query} where key = %s {order}, duration_h", key)

    # Each event stands under "all", and again under its class if that has a threshold.
    events = unfolded("event_durations_h, event_totals_mm", "duration_h, total_mm")
    is_all = events["label"] == "all"
    events["copy"] = events.groupby([is_all, "duration_h", "total_mm"]).cumcount()
    events = events[is_all].drop(columns="label").merge(events[~is_all], how="left")
    return ThresholdContent(
        name=name,
        probability=run.settings["thresholds"][name]["probability"],
        fits=frames.read_frame(
            connection,
            f"select * from lsm.rain_thresholds where study = %s and threshold_name = %s {order}",
            run.study,
            name,
        ),
        curves=unfolded(
            "durations_h, totals_mm, lowers, uppers", "duration_h, total_mm, lower, upper"
        ),
        events=events.drop(columns="copy"),
        left_out=frames.read_frame(
            connection,
            "select reason, count(*) as landslides from ("
            "  select coalesce(events.excluded_reason, landslides.excluded_reason) as reason "
            "  from lsm_core.run_landslides as landslides left join lsm_core.critical_events as events "
            "  on events.key = %s and events.inventory = landslides.inventory "
            "  and events.record_no = landslides.record_no "
            "  where run_id = %s and landslides.inventory = any(%s)"
            ") as reasons where reason is not null group by reason order by reason",
            run.keys[f"critical_events:thresholds.{name}"],
            run.run_id,
            run.settings["thresholds"][name].get("inventories", list(run.settings["inventories"])),
        ),
        notes=frames.read_notes(connection, key),
    )
