"""The examples on the published files, and studies whose truth is known."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
from scipy import stats
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import lsmdb
from lsmdb import survey
from lsmdb.pipeline.demo import write_demo
from lsmdb.synthetic import make_region
from lsmdb.terrain import Terrain
from tests import sites
from tests.sites import EXAMPLES, one


def auroc(run, scheme, model=None):
    rows = run.performance.query("scheme == @scheme and metric == 'auroc'")
    return (rows.query("model == @model") if model else rows)["mean"].item()


def assert_sql_equals_geotiff(db, run, model):
    """At random places on and around the map, given in EPSG:4326 by pyproj."""
    with rasterio.open(run.maps[model]) as file:
        west, south, east, north = file.bounds
        rng = np.random.default_rng(0)
        x, y = rng.uniform(west - 99, east + 99, 400), rng.uniform(south - 99, north + 99, 400)
        expected = np.array(list(file.sample(np.c_[x, y])))[:, 0]
        lon, lat = pyproj.Transformer.from_crs(file.crs, 4326, always_xy=True).transform(x, y)
    rows = db.execute(
        "select lsm.susceptibility_at(%s, %s, ST_Point(lon, lat, 4326)) "
        "from unnest(%s::float8[], %s::float8[]) as place (lon, lat)",
        [run.study, model, list(lon), list(lat)],
    )
    assert 0 < np.isnan(expected).sum() < 350
    np.testing.assert_array_equal(np.array(rows.fetchall(), float)[:, 0], expected)


@pytest.fixture(scope="module")
def ecuador(db, data, tmp_path_factory):
    out = tmp_path_factory.mktemp("ecuador")
    return lsmdb.run(EXAMPLES / "ecuador.toml", data / "ecuador_rbsf", out)


def test_ecuador_is_near_the_published_auroc(db, ecuador):
    assert auroc(ecuador, "spatial") == pytest.approx(0.773, abs=0.05)
    assert auroc(ecuador, "random") > auroc(ecuador, "spatial")
    assert_sql_equals_geotiff(db, ecuador, "glm")


def test_stored_folds_and_scores_can_be_repeated_with_scikit_learn(db, ecuador):
    table = ecuador.features.pivot(index="sample_id", columns="predictor", values="value")
    table = (table - table.mean()) / table.std()
    y = ecuador.samples.set_index("sample_id")["is_landslide"]
    fold = "study = 'ecuador' and scheme = 'spatial' and repeat = 2 and fold = 3"
    scores = pd.Series(
        dict(db.execute(f"select sample_id, score from lsm.folds where {fold}").fetchall())
    )
    peer = LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000)
    peer.fit(table.drop(scores.index), y.drop(scores.index))
    peer.intercept_ -= logit(y.drop(scores.index).mean())  # as if the training rows were balanced
    np.testing.assert_allclose(scores, peer.predict_proba(table.loc[scores.index])[:, 1], atol=1e-4)
    stored = one(db, f"select value from lsm.fold_metrics where {fold} and metric = 'auroc'")
    assert stored == pytest.approx(roc_auc_score(y[scores.index], scores))


def test_balakot_runs_from_its_published_files(db, data, tmp_path):
    run = lsmdb.run(EXAMPLES / "balakot.toml", data / "pakistan_balakot", tmp_path)
    assert len(run.landslides) == 3820
    assert run.landslides["was_repaired"].sum() == 1
    assert run.landslides["earliest"].isna().all()
    assert (run.landslides["latest"].dt.year == 2006).sum() == 2401
    assert 0.72 < auroc(run, "spatial") < auroc(run, "random")
    assert_sql_equals_geotiff(db, run, "gam")


def test_a_grid_with_a_datum_shift_gives_the_same_cells_through_wgs84(db, data, tmp_path):
    rng = np.random.default_rng(2)
    x, y = rng.uniform(806_000, 816_000, 200), rng.uniform(809_000, 815_000, 200)
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "slides.csv", index=False)
    (tmp_path / "study.toml").write_text(
        f"name = 'lantau'\ngrid.dem = '{data / 'hong_kong' / 'dem_lantau_36m.tif'}'\n"
        "inventories.a = { path = 'slides.csv', crs = 'EPSG:2326' }\n"
        "models.glm = { learner = 'glm', predictors = ['elevation'] }"
    )
    run = lsmdb.run(tmp_path / "study.toml", out=tmp_path)
    assert one(db, "select srid from lsm.studies where study = 'lantau'") == 2326
    assert_sql_equals_geotiff(db, run, "glm")


def test_landslides_placed_at_random_show_no_skill(db, tmp_path):
    study = sites.write_site(
        tmp_path, "noise", slides=sites.scattered(1000), more=sites.SCORES_ONLY
    )
    run = lsmdb.run(study, out=tmp_path / "out")
    assert auroc(run, "spatial") == pytest.approx(0.5, abs=0.04)
    assert auroc(run, "random") == pytest.approx(0.5, abs=0.04)


def test_polygons_placed_at_random_show_no_skill_on_the_common_test(db, data, tmp_path):
    """Their upper thirds lie higher than the ground around, which a model can learn."""
    x, y = np.random.default_rng(0).uniform([341_000, 3_820_000], [361_000, 3_845_000], (1000, 2)).T
    sites.write_shapes(
        tmp_path / "slides.gpkg", shapely.buffer(shapely.points(x, y), 120), crs="EPSG:32643"
    )
    (tmp_path / "study.toml").write_text(
        f"name = 'circles'\ngrid.dem = '{data / 'pakistan_balakot' / 'AW3D30.tif'}'\n"
        "inventories.a = 'slides.gpkg'\nvalidation.repeats = 1" + sites.SCORES_ONLY
    )
    run = lsmdb.run(tmp_path / "study.toml", out=tmp_path)
    spatial = run.performance.query("scheme == 'spatial'").set_index("metric")["mean"]
    assert spatial["auroc"] > 0.58
    assert spatial["auroc_common"] == pytest.approx(0.5, abs=0.04)
    assert "chance" in run.report.read_text()


def test_the_surveyed_area_comes_closer_to_the_truth_where_only_seen_landslides_are_recorded(
    db, tmp_path
):
    region = make_region(landslides=3000)
    grid, transform = region.grid, rasterio.Affine(*region.grid.affine)
    # Roads follow the large valleys, so what is seen is low ground.
    rivers = Terrain(region.elevation, grid.cell_m).factor("catchment_area") > 2e6
    rows, columns = np.nonzero(rivers)
    stops = np.c_[transform @ (columns + 0.5, rows + 0.5)][::10]
    roads = shapely.linestrings(np.stack([stops, stops + 1], axis=1))
    seen = survey.visible_area(region.elevation, grid, survey.viewpoints(roads), range_m=600)
    x, y = region.landslides[["x", "y"]].to_numpy().T
    recorded = shapely.points(x, y)[seen[rasterio.transform.rowcol(transform, x, y)]]
    write_demo(tmp_path)
    sites.write_shapes(tmp_path / "seen.gpkg", recorded, crs=f"EPSG:{grid.srid}")
    sites.write_shapes(tmp_path / "roads.gpkg", roads, crs=f"EPSG:{grid.srid}")
    text = (tmp_path / "study.toml").read_text()
    (tmp_path / "biased.toml").write_text(
        "name = 'biased'\ninventories.a = 'seen.gpkg'\nvalidation.repeats = 1\n"
        "masks.seen = { route = 'roads.gpkg', range_m = 600 }\nsamples.seen.mask = 'seen'\n"
        "models.surveyed.sample = 'seen'\nmodels.everywhere = {}\n"
        + text[text.index("[grid]") : text.index("[inventories")]
        + text[text.index("[layers") : text.index("[models")]
        + sites.SCORES_ONLY
    )
    run = lsmdb.run(tmp_path / "biased.toml", out=tmp_path / "out")
    agreement = {}
    for model in ("surveyed", "everywhere"):
        scores = sites.read(run.maps[model])
        mapped = np.isfinite(scores)
        agreement[model] = stats.spearmanr(scores[mapped], region.true_score[mapped]).statistic
    assert agreement["surveyed"] > agreement["everywhere"] + 0.05
