"""Reading what the report shows from a run. The lsm views must show that run."""

import numpy as np
import pandas as pd
from psycopg import Connection

import lsmdb
from lsmdb.db import frames
from lsmdb.db.runs import Run
from lsmdb.pipeline.shown import comparisons, experiments, exposure, interpretation, rain, testing
from lsmdb.pipeline.shown.pictures import Pictures
from lsmdb.pipeline.tables import read_features, read_samples
from lsmdb.report.content import DifferenceContent, ModelContent, ReportContent
from lsmdb.report.distributions import QUANTILES
from lsmdb.validate import FLAT_BELOW_DEG

_AREA_CELLS = 200_000  # that stand for the whole map


def read_content(connection: Connection, run: Run) -> ReportContent:
    pictures = Pictures(connection, run)
    masks = {name: pictures.mask(name) for name in run.settings["masks"]}
    [(versions,)] = connection.execute(
        "select versions from lsm.runs where run_id = %s order by model limit 1", [run.run_id]
    )
    inputs = [{"name": name, **facts} for name, facts in sorted(run.settings["inputs"].items())]
    inputs += [
        {"name": f"inventories.{name}", "file": f"shared inventory {shared}, {time}", "sha256": sha}
        for name, shared, time, sha in connection.execute(
            "select inventory, shared, to_char(read_at, '\"as of\" YYYY-MM-DD HH24:MI:SS TZ'), sha256 "
            "from lsm.run_inventories where run_id = %s and shared is not null order by 1",
            [run.run_id],
        )
    ]
    return ReportContent(
        study=run.study,
        run_id=run.run_id,
        created_at=run.created_at,
        seed=run.settings["seed"],
        versions=versions or {"lsmdb": lsmdb.__version__},
        grid=pictures.grid,
        elevation=pictures.raster("dem"),
        has_boundary="boundary" in run.keys,
        flat_below_deg=FLAT_BELOW_DEG,
        inputs=pd.DataFrame(inputs),
        inventory_quality=frames.read_frame(
            connection,
            "select dimension, category, sum(records)::int as records, sum(usable)::int as usable "
            "from lsm.inventory_quality where study = %s group by 1, 2 order by 1, 2",
            run.study,
        ),
        notes=_input_notes(connection, run),
        masks={name: picture for name, (picture, _) in masks.items()},
        masks_km2={name: pictures.km2(cells) for name, (_, cells) in masks.items()},
        class_method=run.settings["maps"]["classes"],
        differences=[
            DifferenceContent(model, other, pictures.raster(f"map:{name}"), pictures.moves(name))
            for model in run.settings["model_order"]
            for other in run.settings["models"][model]["differences"]
            for name in [f"{model}.minus.{other}"]
        ],
        thresholds=rain.thresholds(connection, run),
        models=[_model(connection, run, pictures, name) for name in run.settings["model_order"]],
        comparisons=comparisons.read(connection, run),
        exposure=exposure.read(connection, run),
        experiments=experiments.read(connection, run),
    )


def _input_notes(connection: Connection, run: Run) -> list[str]:
    notes = []
    for name in run.settings["inventories"]:
        notes += [
            f"{name}: {note}" for note in frames.read_notes(connection, run.keys[f"records:{name}"])
        ]
        [(repaired,)] = connection.execute(
            "select count(*) from lsm_core.landslides where key = %s and was_repaired",
            [run.keys[f"landslides:{name}"]],
        )
        if repaired:
            notes.append(f"{name}: invalid outlines that were repaired: {repaired:,}.")
    for name in run.settings["rainfall"]:
        notes += [
            f"{name}: {note}" for note in frames.read_notes(connection, run.keys[f"rain:{name}"])
        ]
    for name in run.settings["masks"]:
        if key := run.keys.get(f"route:{name}"):
            notes += [f"Mask {name}: {note}" for note in frames.read_notes(connection, key)]
    return notes


def _model(connection: Connection, run: Run, pictures: Pictures, name: str) -> ModelContent:
    def view(source: str, columns: str = "*", rest: str = "") -> pd.DataFrame:
        query = f"select {columns} from lsm.{source} where study = %s and model = %s {rest}"
        frame = frames.read_frame(connection, query, run.study, name)
        return frame.drop(columns=["study", "model"], errors="ignore")

    settings = run.settings["models"][name]
    layers = rain.facts(settings["rain"]) | run.settings["available_layers"]
    scored = sum(pictures.counts(name).values())
    (searched, searched_cells), (free, free_cells), (lacking, lacking_cells) = (
        pictures.mask(f"{name}.{mask}") for mask in ("searched", "landslide_free", "lacks_evidence")
    )
    samples = read_samples(
        connection, run.keys[f"samples:{name}"], run.keys.get(f"sample_times:{name}")
    )
    numbers = samples.groupby(["inventory", "record_no"]).ngroup()
    fit = run.keys[f"fit:{name}"]
    return ModelContent(
        name=name,
        learner=settings["learner"],
        predictors=pd.DataFrame(
            [{"name": each, **layers[each]} for each in settings["predictors"]]
        ),
        scores=pictures.raster(f"map:{name}"),
        searched=searched,
        landslide_free=free,
        lacks_evidence=lacking,
        unsearched_share=1 - searched_cells / scored,
        lacks_evidence_share=lacking_cells / scored,
        searched_km2=pictures.km2(searched_cells),
        landslide_free_km2=pictures.km2(free_cells),
        trust=pictures.trust(name),
        design=settings["sample"],
        masks=settings["masks"],
        design_notes=settings["design_notes"],
        distributions=_distributions(connection, run, pictures, name, samples),
        unscored_share=pictures.unscored_share(name),
        samples=samples.assign(landslide_no=numbers.where(samples["is_landslide"])),
        held_out=testing.read_held_out(connection, fit, len(samples)),
        fold_metrics=view("fold_metrics", rest="order by scheme, metric, repeat, fold"),
        performance=view("performance", rest="order by scheme, metric"),
        effects=frames.read_frame(
            connection, "select * from lsm_core.effects where key = %s order by point_no", fit
        ).drop(columns=["key", "point_no"]),
        classes=view("score_classes", rest="order by class_rank"),
        left_out=view(
            "left_out",
            "inventory, excluded_reason as reason, count(*) as landslides",
            "group by 1, 2 order by 1, 2",
        ),
        notes=frames.read_notes(connection, fit),
        rain=rain.read(connection, run, name),
        scenarios=rain.scenarios(connection, run, pictures, name),
        testing=testing.read(connection, run, name),
        interpretation=interpretation.read(connection, run, name),
    )


def _distributions(
    connection: Connection, run: Run, pictures: Pictures, name: str, samples: pd.DataFrame
) -> pd.DataFrame:
    """Each predictor among the presences, among the absences, and over the map."""
    features = read_features(connection, run.keys[f"features:{name}"], samples["sample_id"])
    cells = np.flatnonzero(np.isfinite(pictures.raster(f"map:{name}")))
    cells = (
        np.random.default_rng(0).choice(cells, _AREA_CELLS) if len(cells) > _AREA_CELLS else cells
    )
    tables = []
    for layer in run.settings["models"][name]["predictors"]:
        is_rain = layer not in run.settings["available_layers"]
        is_factor = not is_rain and run.settings["available_layers"][layer]["kind"] == "categorical"
        labels = frames.read_labels(connection, run.keys[f"classes:{layer}"]) if is_factor else {}
        groups = {
            "presences": features[layer][samples["is_landslide"]],
            "absences": features[layer][~samples["is_landslide"]],
        }
        if not is_rain and len(cells):
            groups["area"] = pd.Series(pictures.raster(f"layer:{layer}").flat[cells])
        for group, values in groups.items():
            if is_factor:
                shares = values.value_counts(normalize=True).reindex(labels, fill_value=0)
                table = {"label": list(labels.values()), "share": shares.to_numpy()}
            else:
                table = {"quantile": QUANTILES, "value": np.quantile(values, QUANTILES)}
            tables.append(pd.DataFrame({"predictor": layer, "group": group, **table}))
    columns = ["predictor", "group", "label", "share", "quantile", "value"]
    return pd.concat(tables, ignore_index=True).reindex(columns=columns)
