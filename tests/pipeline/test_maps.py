"""Every kind of map, from one study of two models; and one of them applied elsewhere."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio.raw
import pytest
import shapely
from scipy import stats
from scipy.special import expit

import lsmdb
from lsmdb.db import ledger, tiles
from lsmdb.db.runs import find_run
from lsmdb.learn import from_dict
from lsmdb.pipeline import geopackage, rasters
from lsmdb.pipeline.applying import applied_job
from lsmdb.pipeline.export import export
from lsmdb.pipeline.outputs import report_of
from lsmdb.pipeline.run import StudyJob
from tests.sites import GRID, at, box, hills, one, read, write_raster, write_shapes, write_site

LAYERS = """
[layers.wet]
path = "wet.tif"
kind = "continuous"
unit = "mm"
[layers.rock]
path = "rock.gpkg"
column = "name"
kind = "categorical"
"""
MODELS = """
[models.line]
learner = "glm"
predictors = ["wet", "rock"]
[models.trees]
learner = "random_forest"
trees = 10
mtry = 2
predictors = ["wet", "rock", "slope"]
[maps]
"""
RARE = np.s_[100:106, 100:106]
RARE_NAME = "<tuff & co>"
FLOODED = np.s_[272:, :4]  # off the landslides' hull
ROWS, COLUMNS = np.indices(GRID.shape)
WET = np.sin(COLUMNS / 11) + np.cos(ROWS / 7)
WET[FLOODED], WET[:5, :5] = 40, np.nan
WET = WET.astype("float32")
LABELS = ["very low", "low", "moderate", "high", "very high"]


def write_layers(folder, rocks=("granite", "shale", RARE_NAME)):
    write_raster(folder / "wet.tif", WET)
    shapes = [box(0, 0, 150, 280), box(150, 0, 300, 280), box(100, 100, 106, 106)]
    write_shapes(folder / "rock.gpkg", shapes, name=list(rocks))


def run(folder, maps):
    rng = np.random.default_rng(0)
    columns, rows = rng.uniform(40, 290, 2500), rng.uniform(10, 240, 2500)
    fails = rng.random(2500) < expit(2 * WET[rows.astype(int), columns.astype(int)] - 3)
    slides = shapely.points(*at(columns[fails], rows[fails]))
    path = folder / "study.toml"
    if not path.exists():
        write_site(folder, slides=slides, more=LAYERS + MODELS)
        write_layers(folder)
    (folder / "this.toml").write_text(path.read_text().replace("[maps]", f"[maps]\n{maps}"))
    return lsmdb.run(folder / "this.toml", out=folder / "out", progress=False)


def stored(db, name, study="site", run_id=None):
    return tiles.read_raster(db, find_run(db, study, run_id).keys[f"map:{name}"], GRID)


def ask(db, function, column, row, *names, study="site"):
    query = f"select lsm.{function}({'%s, ' * (1 + len(names))}ST_Point(%s, %s, 32633))"
    return one(db, query, study, *names, *map(float, at(column + 0.5, row + 0.5)))


def scores_of(model):
    rock = np.where(COLUMNS < 150, "granite", "shale").astype(object)
    rock[RARE] = RARE_NAME
    cells = pd.DataFrame({"wet": np.nan_to_num(WET).ravel(), "rock": rock.ravel()})
    scores = from_dict(model).predict_proba(cells)[:, 1].reshape(GRID.shape)
    return np.where(np.isnan(WET), np.nan, scores)


@pytest.fixture(scope="module")
def runs(db, tmp_path_factory):
    """The second is published."""
    folder = tmp_path_factory.mktemp("site")
    first = run(folder, 'classes = "quantile"\nbreaks = [0.3, 0.8, 0.9, 0.95]\nuncertainty = false')
    page = first.report.read_text()
    return first, run(folder, 'classes = "captured"'), page


def test_a_forest_maps_the_scores_that_it_gives_its_samples(db, runs):
    done = runs[1]
    features = done.features.query("model == 'trees'")
    X = features.pivot(index="sample_id", columns="predictor", values="value").assign(
        rock=features.query("predictor == 'rock'").set_index("sample_id")["label"]
    )
    query = "select model from lsm_core.fits where key = %s"
    forest = from_dict(one(db, query, find_run(db, "site").keys["fit:trees"]))
    mapped = db.execute(
        "select lsm.susceptibility_at(study, model, geom) from lsm.samples "
        "where model = 'trees' order by sample_id"
    ).fetchall()
    judged = (X["rock"] != RARE_NAME).to_numpy()
    np.testing.assert_allclose(np.ravel(mapped)[judged], forest.predict_proba(X)[judged, 1], 1e-6)


def test_uncertainty_is_the_jackknife_of_the_fold_models(db, runs):
    query = "select model from lsm_core.fold_models where key = %s"
    models = db.execute(query, [find_run(db, "site").keys["fit:line"]]).fetchall()
    scores = np.array([scores_of(model) for (model,) in models])
    error = np.sqrt(4 / 5 * ((scores - scores.mean(axis=0)) ** 2).sum(axis=0))
    expected = stats.t.ppf(0.975, 4) * error
    expected[RARE] = 1
    np.testing.assert_allclose(read(runs[1].maps["line.uncertainty"]), expected, atol=1e-5)
    assert ask(db, "uncertainty_at", 270, 30, "line") == pytest.approx(expected[30, 270], abs=1e-5)
    assert "line.uncertainty" not in runs[0].maps


def test_the_out_of_fold_map_holds_each_samples_held_out_score(db, runs):
    rows = db.execute(
        "select score, lsm.out_of_fold_at(study, model, geom) from lsm.folds "
        "inner join lsm.samples using (study, model, sample_id) "
        "where scheme = 'spatial' and not lsm.lacks_evidence_at(study, model, geom)"
    ).fetchall()
    held_out, mapped = np.array(rows).T
    assert len(rows) > 1000
    np.testing.assert_allclose(mapped, held_out, atol=1e-5)


def test_the_model_does_not_apply_where_it_is_far_wetter_than_any_sample(db, runs):
    applies = read(runs[1].maps["line.applicability"])
    assert (applies[FLOODED] == 0).all()
    assert np.nanmean(applies) > 0.8
    assert np.array_equal(np.isnan(applies), np.isnan(WET))
    assert [ask(db, "is_applicable_at", 1, row, "line") for row in (275, 1)] == [False, None]
    query = "select bool_and(lsm.is_applicable_at(study, model, geom)) from lsm.samples"
    assert one(db, query)
    query = "select inapplicable_area_km2 from lsm.applicability where model = 'line'"
    assert one(db, query) == pytest.approx((applies == 0).sum() / 1e4)


def test_quantiles_share_out_the_map_and_never_class_ignorance_as_low(db, runs, tmp_path):
    first = runs[0]
    classes = first.score_classes.query("model == 'line'")
    shares = classes["map_area_km2"] / classes["map_area_km2"].sum()
    np.testing.assert_allclose(shares, [0.3, 0.5, 0.1, 0.05, 0.05], atol=0.002)
    export(db, find_run(db, "site", first.run_id), "line.classes", tmp_path / "classes.tif")
    ranks = read(tmp_path / "classes.tif")
    np.testing.assert_allclose(np.bincount(ranks.ravel())[1:] / 1e4, classes["map_area_km2"])
    assert classes["score_from"].iloc[2] > 0.5
    assert ranks[RARE].min() == 3
    assert (ranks[:5, :5] == 0).all()


def test_captured_classes_hold_their_shares_of_the_held_out_landslides(db, runs):
    classes = runs[1].score_classes.query("model == 'line'")
    caught = classes["held_out_landslides"]
    np.testing.assert_allclose(caught.cumsum() / caught.sum(), [0.02, 0.1, 0.25, 0.5, 1], atol=0.01)
    ranks = np.digitize(stored(db, "line"), classes["score_from"])
    assert ranks[RARE].min() >= 3
    for column in range(10, 60, 4):
        assert ask(db, "score_class_at", column, 22, "line") == LABELS[ranks[22, column] - 1]
    assert ask(db, "score_class_at", 1, 1, "line") is None


def test_the_difference_is_listed_drawn_and_counted(db, runs):
    done, (line, trees) = runs[1], (stored(db, name) for name in ("line", "trees"))
    np.testing.assert_array_equal(read(done.maps["trees.minus.line"]), trees - line)
    expected = trees[9, 9] - line[9, 9]
    assert ask(db, "difference_at", 9, 9, "trees", "line") == pytest.approx(expected, abs=1e-6)
    listed = dict(db.execute("select map, shows from lsm.maps where study = 'site'").fetchall())
    assert listed.keys() == done.maps.keys()
    assert (listed["trees.minus.line"], listed["line"]) == ("difference", "score")
    old, new = (
        np.digitize(
            scores[np.isfinite(line)], done.score_classes.query(f"model == '{name}'")["score_from"]
        )
        for name, scores in (("line", line), ("trees", trees))
    )
    assert f"a higher one to {(new > old).mean():.0%}" in done.report.read_text()


def test_styles_class_scores_as_lsmdb_does_and_keep_labels_as_text(db, runs, tmp_path):
    items = list(ElementTree.parse(runs[1].maps["line"].with_suffix(".qml")).iter("item"))
    starts = runs[1].score_classes.query("model == 'line'")["score_from"].to_numpy()
    # QGIS takes the first item whose value a score does not exceed.
    ends = [float(item.get("value")) for item in items]
    assert np.searchsorted(ends, starts).tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(ends[:4], starts[1:], rtol=1e-8)
    export(db, find_run(db, "site"), "rock", tmp_path / "rock.tif")
    entries = ElementTree.parse(tmp_path / "rock.qml").iter("paletteEntry")
    labels = {int(entry.get("value")): entry.get("label") for entry in entries}
    assert labels[read(tmp_path / "rock.tif")[101, 101]] == RARE_NAME


def test_an_earlier_runs_report_is_the_one_that_it_had(db, runs):
    first, second, page = runs
    assert report_of(db, find_run(db, "site", first.run_id)) == page != second.report.read_text()
    assert find_run(db, "site").run_id == second.run_id
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    assert page.count(">How sure the map is</a>") == 2


def test_vectors_are_written_in_batches(db, runs, tmp_path, monkeypatch):
    samples = runs[1].samples
    monkeypatch.setattr(geopackage, "_ROWS_AT_ONCE", len(samples) // 2)
    export(db, find_run(db, "site"), "samples", tmp_path / "samples.gpkg")
    _, _, _, (models, ids, *_) = pyogrio.raw.read(tmp_path / "samples.gpkg")
    assert (models.tolist(), ids.tolist()) == (
        samples["model"].tolist(),
        samples["sample_id"].tolist(),
    )


@pytest.mark.parametrize("step", [1, 3, 7, 300])
def test_a_reduced_raster_holds_every_nth_cell(db, runs, step):
    cells = rasters.stored(db, find_run(db, "site").keys["layer:wet"])
    np.testing.assert_array_equal(rasters.reduced(GRID, step, cells, np.nan), WET[::step, ::step])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("breaks = [0.5, 0.4, 0.6, 0.7]", "four rising"),
        ("breaks = [0.5]", "four rising"),
        ("breaks = [10, 20, 30, 40]", "less than 1"),
        ('differences = [["line", "tree"]]', "no model 'tree'"),
        ('differences = [["line", "line"]]', "stands twice"),
        ('[scenarios.uncertainty]\nlayers = {wet = "slope"}', "Rename it"),
    ],
)
def test_bad_settings(tmp_path, settings, words):
    write_layers(tmp_path)
    with pytest.raises(lsmdb.InputError, match=words):
        StudyJob(write_site(tmp_path, more=LAYERS + MODELS + settings))


def region(folder, grid="", layers=LAYERS, name="other", **options):
    write_raster(folder / "dem.tif", hills())
    write_layers(folder, **options)
    path = folder / "other.toml"
    path.write_text(f'name = "{name}"\n[grid]\ndem = "dem.tif"\n{grid}\n{layers}')
    return path


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"grid": "resolution_m = 20"}, "Set resolution_m = 10"),
        ({"rocks": ("a", "b", "c")}, "knows no class of 'rock'"),
        ({"grid": '[terrain]\nflow = "d8"'}, "made with dinf"),
        ({"layers": LAYERS.replace("layers.wet", "layers.damp")}, "needs the layer 'wet'"),
        ({"layers": LAYERS.replace('"mm"', '"in"')}, "unit is in"),
        ({"layers": LAYERS.replace("continuous", "ordinal")}, "kind is ordinal"),
        ({"layers": LAYERS + '[layers.slope]\npath = "wet.tif"\nkind = "continuous"'}, "the DEM"),
        ({"name": "site"}, "has its own inventory"),
    ],
)
def test_a_region_that_does_not_fit_is_refused(db, runs, tmp_path, changes, words):
    with pytest.raises(lsmdb.InputError, match=words):
        applied_job(db, "site", "trees", region(tmp_path, **changes), out=tmp_path).run(db, print)
    assert one(db, "select array_agg(study) from lsm_core.studies") == ["site"]


def test_an_applied_model_matches_classes_by_label_and_outlives_its_source(db, runs, tmp_path, cli):
    """The same ground, but the east is of a new rock, which also shifts the codes of the others."""
    write_shapes(tmp_path / "edge.gpkg", [box(0, 0, 200, 280)])
    path = region(tmp_path, 'boundary = "edge.gpkg"', rocks=("GRANITE", "basalt", RARE_NAME))
    names = ("trees", "trees.uncertainty", "trees.applicability")
    at_home = {name: stored(db, name) for name in names}
    cli("apply", "site", "trees", "--to", path, "--out", tmp_path / "out")
    ledger.remove_study(db, "site")

    for name in names:
        np.testing.assert_array_equal(stored(db, name, "other")[:, :150], at_home[name][:, :150])
    scores, _, applies = (read(tmp_path / "out" / f"{name}.tif") for name in names)
    assert np.isnan(scores[:, 200:]).all()
    assert (applies[:, 150:200] == 0).all()
    starts = one(db, "select array_agg(score_from order by class_rank) from lsm.score_classes")
    assert starts == runs[1].score_classes.query("model == 'trees'")["score_from"].tolist()
    assert scores[:, 150:200].min() >= starts[2]
    assert ask(db, "is_applicable_at", 170, 9, "trees", study="other") is False
    assert one(db, "select applied_from from lsm.maps where map = 'trees'") == "site"
    page = report_of(db, find_run(db, "other"))
    assert page == (tmp_path / "out" / "report.html").read_text()
    assert "which it never saw: basalt." in page
    assert f"does not apply on {1 - np.nanmean(applies):.0%} of it" in page

    db.execute("delete from lsm_core.products where stage in ('predict', 'runs')")
    cli("refresh", "other")
    np.testing.assert_array_equal(stored(db, "trees", "other"), scores)
