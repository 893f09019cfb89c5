"""Experiments on a small site whose landslides favour high ground."""

import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import lsmdb
from lsmdb.db import frames, ledger, workers
from lsmdb.pipeline import experimenting
from lsmdb.pipeline.run import StudyJob
from lsmdb.pipeline.variants import Variants
from lsmdb.report.activity import Activity
from tests import sites
from tests.sites import one

STUDY = """
name = "trial"
grid.dem = "dem.tif"
inventories.field = { path = "slides.gpkg", date = "when" }
inventories.again = { path = "again.gpkg" }
layers.truth = { path = "dem.tif", kind = "continuous" }
masks.high = { layer = "elevation", min = 850 }
validation.repeats = 1
maps = { uncertainty = false, applicability = false, out_of_fold = false }
samples.crowns = { cells = "touched", select = [{ metric = "elevation", min_quantile = 0.7 }] }

[models.glm]
learner = "glm"
predictors = ["elevation", "slope"]
inventories = ["field"]
increments = { elevation = 10 }

[experiments.bias]
fixed.remove_in = "high"
vary.remove_share = [0, 0.9]
vary.predictors = { both = ["elevation", "slope"], "<b>" = ["slope"] }
reference.remove_share = 0
truth = "truth"
metrics = ["mcc"]
maps = [{ remove_share = 0.9, predictors = "both" }]
repeats = 2

[experiments.sources]
vary.source.field = {}
vary.source.again = { inventories = ["again"], cells = "touched" }
vary.source.large = { filter = [{ column = "area_m2", op = ">", value = 1500 }] }
vary.source.crowns = { sample = "crowns" }
schemes = ["spatial", "random", "random_cells"]
repeats = 1

[experiments.updates]
vary.until = [2009-01-01, 2011-01-01, 2012-04-01]
schemes = ["random"]
repeats = 20
folds = 2

[experiments.cells]
fixed.cells = "touched"
vary.elevation = { highest = [0.3, 1], lowest = [0.3, 1] }
vary.training_cells = SIZES
reference.elevation_end = "lowest"
schemes = ["random"]
repeats = 1
"""
SIZES = [100, 200, 300, 100_000]
COUNT = 300


def write_study(folder, sizes=SIZES):
    (folder / "study.toml").write_text(STUDY.replace("SIZES", str(sizes)))
    return folder / "study.toml"


def run(db, study):
    said = []
    StudyJob(study, out=study.parent / "out").run(db, said.append)
    return "\n".join(said)


@pytest.fixture(scope="module")
def site(db, tmp_path_factory):
    """Circles that never touch. A third each fell in 2010, in 2012 and in 2014."""
    folder, random, dem = tmp_path_factory.mktemp("trial"), np.random.default_rng(0), sites.hills()
    rows, columns = np.mgrid[10:270:7, 10:290:7].reshape(2, -1)
    odds = np.exp(dem[rows, columns] / 40.0 - 20).astype(float)
    taken = random.choice(len(odds), COUNT, replace=False, p=odds / odds.sum())
    centres = shapely.points(*sites.at(columns[taken], rows[taken]))
    slides = shapely.buffer(centres, random.uniform(15, 28, COUNT))
    sites.write_raster(folder / "dem.tif", dem)
    sites.write_shapes(folder / "slides.gpkg", slides, when=["2010", "2012", "2014"] * (COUNT // 3))
    sites.write_shapes(folder / "again.gpkg", slides[::-2])
    return folder, run(db, write_study(folder))


def results(db, experiment, scheme, metric, view="results", column="value"):
    query = (
        f"select variant, {column} from lsm.experiment_{view} "
        "where (experiment, scheme, metric) = (%s, %s, %s) order by variant"
    )
    return dict(db.execute(query, [experiment, scheme, metric]).fetchall())


def variants_of(db, name):
    query = (
        "select study, step, stage, runner, key, settings, parents, state, error, is_input_error "
        "from lsm_core.plan where step = %s"
    )
    return Variants(ledger.Job(*one(db, query, f"experiment:{name}")))


def test_a_bias_shows_on_the_common_test_and_against_the_truth(db, site):
    common, truth = (
        results(db, "bias", "spatial", m) for m in ("auroc_common", "truth_correlation")
    )
    assert common[1] > 0.65 and common[1] > common[2] + 0.1
    assert truth[1] > 0.95 > truth[3]
    references = results(db, "bias", "random", "mcc_common", "differences", "reference_variant")
    assert references == {3: 1, 4: 2}
    change, upper, p = one(
        db,
        "select from_reference, upper, signed_rank_p from lsm.experiment_differences "
        "where (experiment, variant, scheme, metric) = ('bias', 3, 'spatial', 'truth_correlation')",
    )
    assert change == pytest.approx(truth[3] - truth[1], abs=1e-6) and upper < 0 and p < 0.05


def test_the_tests_as_papers_give_them_are_those_of_scipy(db, site):
    rest = "where (experiment, scheme, metric) = ('cells', 'random', 'auroc') order by variant"
    folds = frames.read_frame(db, f"select variant, value from lsm.experiment_folds {rest}, fold")
    found = frames.read_frame(db, f"select * from lsm.experiment_differences {rest}")
    values = folds.groupby("variant")["value"].apply(np.array)
    changes = [values[of.variant] - values[of.reference_variant] for of in found.itertuples()]
    p = [stats.wilcoxon(of, method="asymptotic").pvalue if of.any() else 1 for of in changes]
    assert min(p) < 0.9 and found["wilcoxon_p"].tolist() == pytest.approx(p)
    assert found["wilcoxon_p_adjusted"].tolist() == pytest.approx(stats.false_discovery_control(p))


def test_an_unchanged_variant_has_the_odds_ratio_and_importance_of_scikit_learn(db, site):
    rows = frames.read_frame(
        db,
        "select is_landslide, lsm.value_at(study, 'elevation', geom) as elevation, "
        "lsm.value_at(study, 'slope', geom) as slope from lsm.samples",
    )
    peer = LogisticRegression(C=1e9, solver="newton-cholesky", tol=1e-10)
    slope = peer.fit(rows[["elevation", "slope"]], rows["is_landslide"]).coef_[0, 0]
    found = one(
        db,
        "select odds_ratio, logit_per_unit from lsm.experiment_odds_ratios "
        "where (experiment, variant, predictor) = ('sources', 1, 'elevation')",
    )
    assert found == pytest.approx((np.exp(10 * slope), slope), rel=1e-4)

    def loss(columns):
        X, y = rows[columns], rows["is_landslide"]
        return log_loss(y, peer.fit(X, y).predict_proba(X))

    share = rows["is_landslide"].mean()
    null = log_loss(rows["is_landslide"], np.full(len(rows), share))
    importance = one(
        db,
        "select value from lsm.experiment_importance "
        "where (experiment, variant, predictor) = ('sources', 1, 'elevation')",
    )
    by_refit = 100 * (loss(["slope"]) - loss(["elevation", "slope"])) / null
    assert importance == pytest.approx(by_refit, abs=0.01)


def test_all_pools_meet_the_same_test_and_never_learn_a_tested_landslide(db, site):
    """Judged by place alone, so it holds for the second inventory's copies too."""
    variants = variants_of(db, "sources")
    for scheme in ("spatial", "random"):
        tests = set()
        for number in variants.grid.numbers:
            pool = variants.pool(db, number)
            centre = np.round((pool.xy - sites.at(10, 10)) / 70) @ [1, 1j]
            is_own, tested = np.arange(len(pool.y)) >= pool.common, []
            for fold in pool.folds(scheme):
                learnt = centre[fold.may_train & pool.y & is_own]
                assert len(learnt) and not np.isin(learnt, centre[fold.is_tested & pool.y]).any()
                tested.append(pool.xy[fold.is_tested & ~is_own].tobytes())
            tests.add(tuple(tested))
        assert len(tests) == 1
    assert results(db, "sources", "unseen", "auroc_common").keys() == {2, 3}
    assert not results(db, "sources", "random_cells", "auroc_common")
    assert len(results(db, "sources", "random_cells", "auroc")) == 4


def test_a_filter_leaves_the_common_test_whole(db, site):
    large = one(
        db,
        "select count(*) from lsm_core.run_landslides where inventory = 'field' and st_area(geom) > 1500",
    )
    variants = variants_of(db, "sources")
    pool = variants.pool(db, 3)
    assert (pool.y[: pool.common].sum(), pool.y[pool.common :].sum()) == (COUNT, large)
    assert large < 0.6 * COUNT


def test_a_selection_takes_the_cells_that_sql_would(db, site):
    def presences(experiment, number):
        variants = variants_of(db, experiment)
        rows = variants.trial(db, number).choice.presences
        return sorted(map(tuple, variants.pool(db, number).xy[rows]))

    assert presences("cells", 4) == presences("sources", 4)
    assert len(presences("cells", 4)) == pytest.approx(0.3 * len(presences("cells", 8)), rel=0.02)
    assert [results(db, "cells", "random", "training_cells")[n] for n in (1, 2, 3)] == SIZES[:3]


def test_a_landslide_joins_training_with_the_share_of_its_range_that_has_passed(db, site):
    """By April 2012, all of 2010 and a quarter of 2012. Each of two folds learns from half."""
    learnt = results(db, "updates", "random", "training_cells")
    assert learnt == {2: 50, 3: pytest.approx((100 + 100 * 91 / 366) / 2, abs=1.5)}
    assert "no landslides" in one(
        db,
        "select variant_note from lsm.experiment_variants where (experiment, variant) = ('updates', 1)",
    )
    # 2011 has no landslide, though later years do.
    assert results(db, "updates", "next_year", "auroc_common").keys() == {3}
    assert results(db, "updates", "later", "auroc_common").keys() == {2, 3}


def test_maps_on_request_with_their_areas_and_difference(db, site):
    def read(name):
        with rasterio.open(site[0] / "out" / f"{name}.tif") as file:
            return file.read(1)

    areas = dict(db.execute("select map, susceptible_km2 from lsm.experiment_maps").fetchall())
    assert areas == {
        name: pytest.approx((read(name) >= 0.5).sum() / 1e4) for name in ("bias.1", "bias.3")
    }
    np.testing.assert_allclose(read("bias.1"), read("glm"), atol=1e-5)
    np.testing.assert_array_equal(read("bias.3.difference"), read("bias.3") - read("bias.1"))


def test_the_report_suits_each_grid_and_keeps_names_as_text(site):
    page = (site[0] / "out" / "report.html").read_text()
    _, bias, cells, sources, updates = sorted(
        page.split("Experiment <bdi>"), key=lambda part: part[:4]
    )
    assert "&lt;b&gt;" in bias and "<b>" not in bias and "score 0.5 or more" in bias
    assert 'class="chart"' not in sources and "Boxes show" in sources
    assert ", by training_cells" in cells and "all later years, by until" in updates
    assert "cannot fall below 0.054" in cells and "cannot fall" not in bias
    assert "Landslides over time: <bdi>field" in page and "time: <bdi>again" not in page


def test_activity_tells_reactivated_ground_from_new(db, tmp_path):
    slides = [sites.box(50, 50, 60, 60), sites.box(55, 50, 75, 60), sites.box(100, 100, 110, 110)]
    sites.write_raster(tmp_path / "dem.tif", sites.hills())
    sites.write_shapes(tmp_path / "s.gpkg", slides, when=["2010-01-05", "2010-03", "2010-03-30"])
    sites.write_shapes(tmp_path / "gauges.gpkg", shapely.points([sites.at(60, 60)]), id=["a"])
    days = pd.date_range("2010-01-01", "2010-03-10")
    pd.DataFrame({"time": days, "a": 2.0}).to_csv(tmp_path / "rain.csv", index=False)
    (tmp_path / "study.toml").write_text(
        'name = "active"\nmodels = {}\ngrid.dem = "dem.tif"\n'
        'inventories.field = { path = "s.gpkg", date = "when", timezone = "UTC" }\n'
        '[rainfall.gauge]\npath = "rain.csv"\ngauges = "gauges.gpkg"\n'
        'timezone = "UTC"\nstamp = "start"\nunit = "mm"\n'
    )
    run(db, tmp_path / "study.toml")
    query = (
        "select landslides, new_km2, reactivation_rate, month_rain_mm from lsm.landslide_activity "
        "where study = 'active' order by month"
    )
    assert db.execute(query).fetchall() == [
        (1, pytest.approx(0.01), 0, 62),
        (0, 0, None, 56),
        (2, pytest.approx(0.025), pytest.approx(1 / 6), None),
    ]
    months = frames.read_frame(db, "select * from lsm.landslide_activity where study = 'active'")
    new, reactivated = Activity("field", months.sort_values("month")).charts()
    highest = [chart.y.high / 1.05 for chart in (new, reactivated)]
    assert highest == pytest.approx([0.025, 100 * 0.005 / 0.04]) and new.rain.count("M") == 2


def test_a_larger_grid_resumes_after_a_kill_and_computes_only_what_is_new(db, site):
    folder, said = site
    assert "132 fits for 12 of 16 variants: about" in said
    before = results(db, "cells", "random", "auroc_common")
    trials = one(db, "select count(*) from lsm_core.trials")
    sizes = [*SIZES, *range(20, 50)]
    study = write_study(folder, sizes)
    command = [Path(sys.executable).with_name("lsmdb"), "run", study, "--out", folder / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as victim:
        # The whole selection is the same from either end, and so is computed once.
        assert "for 90 of 136 variants" in next(
            line for line in victim.stderr if "fits for" in line
        )
        while one(db, "select count(*) from lsm_core.trials") == trials:
            assert victim.poll() is None
        victim.kill()
    with ledger.study_lock(db, "trial", print):
        db.execute("select lsm_core.clean_up('trial')")
        kept = one(db, "select count(*) from lsm_core.trials") - trials
    assert 0 < kept < 90
    said = run(db, study)
    assert f"for {90 - kept} of 136 variants" in said
    after = results(db, "cells", "random", "auroc_common")
    assert [after[number] for number in (1, 2, 3, 4, 35)] == [before[n] for n in range(1, 6)]

    ledger.remove_study(db, "trial")
    assert one(db, "select count(*) from lsm_core.trials") == 0


def test_a_thousand_variants_need_the_steps_of_one_and_outlast_bad_input(db, tmp_path, monkeypatch):
    path = sites.write_site(tmp_path, more='[models.glm]\nlearner = "glm"\npredictors = ["slope"]')
    start = path.read_text() + '[experiments.many]\nschemes = ["random"]\nfolds = 2\nrepeats = 1\n'

    def study(sizes, more=""):
        path.write_text(f"{start}vary.training_cells = {list(sizes)}\n{more}")
        return path

    def cross_validate(pool, trials):
        held.update(trials)
        counts.append(len(held))
        real(pool, trials)

    held, counts, real = weakref.WeakSet(), [], experimenting.cross_validate
    monkeypatch.setattr(experimenting, "cross_validate", cross_validate)
    monkeypatch.setattr(experimenting, "_MOST_IN_BATCH", 10)
    monkeypatch.setattr(experimenting, "_WORTH_PROCESSES_S", np.inf)
    sizes, stored = range(10, 1010), "select count(*) from lsm_core.trials"
    steps = [[*StudyJob(study(each), out=tmp_path).graph.steps] for each in (sizes, [10])]
    assert steps[0] == steps[1]

    monkeypatch.setattr(experimenting, "_TELL_EVERY_S", 0)
    said, bad = [], study(sizes, "[experiments.none]\nvary.until = [1900-01-01]")
    with pytest.raises(lsmdb.InputError, match="none: no variant could be fitted"):
        StudyJob(bad, out=tmp_path / "out").run(db, said.append)
    assert said.index("Mapping glm") < said.index("Running the experiment many")
    assert sum("of 1,000 variants done" in line for line in said) >= 99
    assert max(counts) <= 10 * workers.MOST_THREADS and one(db, stored) == 1001

    assert "fits for" not in run(db, study(sizes))
    assert len(results(db, "many", "random", "auroc_common")) == one(db, stored) == 1000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("vary.ration = [1]", "no such setting. Did you mean 'ratio'"),
        ("vary.ratio = 2", "needs a list"),
        ("vary.ratio = [1, 1.0]", "each only once"),
        ("vary.ratio = [1, -1]", "with ratio = -1: ratio: should be greater than 0"),
        ("vary.ratio = [1]\nfixed.ratio = 2", "two places"),
        ("vary.ratio = [1, 2]\nreference.ratio = 3", "no level '3'"),
        ('vary.predictors = [["slop"]]', "Did you mean 'slope'"),
        ('vary.mask = [false, "seen"]', "with mask = seen: there is no mask 'seen'"),
        ("vary.centrality.bins = 3", "to select cells"),
        ("vary.elevation.highest = [2]", "shares above 0"),
        ("vary.until = { from = 2010-01-31, to = 2011-01-01, months = 1 }", "28th"),
        ('vary.ratio = [1]\nschemes = ["temporal"]', "needs dated samples"),
        ('vary.ratio = [1]\ntruth = "real"', "no continuous layer 'real'"),
        (f"vary.seed = {list(range(101))}", "over 100 samples"),
        (f"vary.seed = {list(range(400))}\nvary.ratio = {list(range(1, 400))}", "at most 100,000"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_grid_is_refused_before_any_work(tmp_path, settings, message):
    study = sites.write_site(tmp_path, more=f"[experiments.e]\n{settings}")
    with pytest.raises(lsmdb.InputError, match=f"experiments.e.*{message}"):
        StudyJob(study, out=tmp_path / "out")
