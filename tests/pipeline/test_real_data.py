"""The examples on the published files, and the demo against its known truth."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import lsmdb
from lsmdb.pipeline.demo import write_demo
from tests import sites
from tests.sites import one

EXAMPLES = Path(__file__).parents[2] / "examples"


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


def test_the_demos_map_is_close_to_the_true_one(db, tmp_path):
    run = lsmdb.run(write_demo(tmp_path), out=tmp_path)
    with rasterio.open(tmp_path / "true_score.tif") as file:
        truth = file.read(1)
    errors = {}
    for model, path in run.maps.items():
        with rasterio.open(path) as file:
            errors[model] = np.nanmean(abs(file.read(1) - truth))
    assert errors["gam"] < min(0.05, errors["glm"])
    assert run.effects.query("model == 'gam' and lacks_evidence")["label"].tolist() == [
        "serpentinite"
    ]


def test_landslides_placed_at_random_show_no_skill(db, tmp_path):
    study = sites.write_site(tmp_path, "noise", slides=sites.scattered(1000))
    run = lsmdb.run(study, out=tmp_path / "out")
    assert auroc(run, "spatial") == pytest.approx(0.5, abs=0.04)
    assert auroc(run, "random") == pytest.approx(0.5, abs=0.04)
