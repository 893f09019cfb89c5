"""Sample designs, on a plane that falls to the south by 1 m a row."""

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from scipy.spatial import KDTree

import lsmdb
from tests import sites
from tests.sites import GRID, box, one

DESIGNS = {
    "touched": 'cells = "touched"',
    "covered": 'cells = "covered"',
    "two": "cells = 2",
    "crown": 'cells = "touched", select = [{ metric = "elevation", min = 0.7 }, '
    '{ metric = "areal_fraction", min = 0.5 }]',
    "large": 'select = [{ metric = "area_m2", min_quantile = 0.9 }]',
    "styria": "ratio = 5, min_distance_m = 140, spacing_m = 60, draws = 3",
    "near": "absences = 333, max_distance_m = 90, min_distance_m = 20",
    "strata": 'ratio = 2, strata = "zone"',
    "masked": 'mask = "west"',
    "leaky": 'mask = "west", limit_presences = false',
    "events": 'masks_by = "event", masks = { 2009 = "west", 2014 = "all" }',
    "every": 'mask = "corner", absences = "all"',
    "biased": 'remove_share = 0.8, remove_in = "west"',
}
SETTINGS = """
id = "name"
event = "storm"
[layers.zone]
path = "zones.tif"
kind = "categorical"
[masks]
west = { layer = "zone", classes = [0] }
all = { layer = "zone", classes = [0, 1, 2] }
corner = { path = "corner.gpkg" }
"""
# Three columns by five rows, of which the eastern column lies half inside.
BLOCK = box(50, 40, 52.49, 45)
HOOK = shapely.union(box(70, 40, 71, 42), box(71, 41, 72, 42))
SQUARES = [box(20 + 25 * n, 250, 22 + 25 * n + n, 252) for n in range(10)]
SLIDES = np.array([BLOCK, HOOK, *SQUARES, *sites.scattered(60, seed=4)])


def write(folder, name, designs):
    more = SETTINGS + "[samples]\n" + "".join(f"{n} = {{ {d} }}\n" for n, d in designs.items())
    more += "".join(
        f'[models.{n}]\nlearner = "glm"\npredictors = ["elevation"]\nsample = "{n}"\n'
        for n in designs
    )
    dem = np.repeat(1000 - np.arange(280, dtype="float32")[:, None], 300, axis=1)
    study = sites.write_site(folder, name, dem=dem, more=more + sites.SCORES_ONLY)
    storms = np.resize(["2009", "2014"], len(SLIDES))
    sites.write_shapes(folder / "slides.gpkg", SLIDES, name=np.arange(len(SLIDES)), storm=storms)
    sites.write_raster(folder / "zones.tif", (np.indices(GRID.shape)[1] // 100).astype("float32"))
    sites.write_shapes(folder / "corner.gpkg", [box(20, 20, 140, 130)])
    return study


@pytest.fixture(scope="module")
def run(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("designs")
    return lsmdb.run(write(folder, "site", DESIGNS), out=folder / "out")


@pytest.fixture(scope="module")
def sample(db, run):
    """Of a model: its presences and its absences, with x and y in metres and col and row in cells."""
    rows = db.execute(
        "select model, is_landslide, record_no, part, stratum, ST_X(p), ST_Y(p) "
        "from lsm.samples, ST_Transform(geom, 32633) as p where study = 'site'"
    )
    table = pd.DataFrame(
        rows, columns=["model", "is_landslide", "record_no", "part", "stratum", "x", "y"]
    )
    table["col"], table["row"] = (table["x"] - GRID.west) // 10, (GRID.north - table["y"]) // 10
    groups = table.groupby(["model", "is_landslide"])
    return lambda model: [groups.get_group((model, each)) for each in (True, False)]


def cells(db, record_no, metric):
    rows = db.execute(
        f"select {metric} from lsm.landslide_cells, ST_Transform(geom, 32633) as p "
        "where study = 'site' and record_no = %s order by round(-ST_Y(p)), ST_X(p)",
        [record_no],
    )
    return np.array(rows.fetchall(), float).ravel()


def test_cell_metrics_of_shapes_worked_by_hand(db, run):
    assert cells(db, 1, "elevation").tolist() == np.repeat([1, 0.75, 0.5, 0.25, 0], 3).tolist()
    assert cells(db, 1, "areal_fraction").tolist() == [1, 1, 0.49] * 5
    # Centres lie 5 m from the margin, 9.9 m in the middle column's inner rows, or outside.
    rim, inner = [5 / 9.9, 5 / 9.9, 0], [5 / 9.9, 1, 0]
    np.testing.assert_allclose(cells(db, 1, "centrality"), rim + inner * 3 + rim, atol=1e-6)
    np.testing.assert_allclose(cells(db, 1, "area_m2"), 24.9 * 50)
    # The hook's axis runs from its top cell to one of the two below. The other is 45 degrees off.
    assert cells(db, 2, "compactness_deg").tolist() == [22.5] * 3


def test_which_cells_become_presences(sample):
    def of_block(model):
        return set(sample(model)[0].query("record_no == 1")[["col", "row"]].itertuples(index=False))

    def block(columns, rows):
        return {(column, row) for column in columns for row in rows}

    assert of_block("touched") == block(range(50, 53), range(40, 45))
    assert of_block("covered") == block(range(50, 52), range(40, 45))
    assert of_block("crown") == block(range(50, 52), range(40, 42))
    assert len(of_block("two")) == 2
    assert sample("two")[0].groupby("record_no").size().value_counts().to_dict() == {2: 12, 1: 60}
    assert sample("covered")[0]["record_no"].nunique() == len(SLIDES)
    areas = shapely.area(SLIDES)
    assert set(sample("large")[0]["record_no"] - 1) == set(
        np.flatnonzero(areas >= np.quantile(areas, 0.9) - 1e-6)
    )


def test_all_cells_of_a_landslide_share_a_fold_with_its_cell_in_the_common_test(db, run):
    split = """
        select count(*), max(folds) from (
            select count(distinct fold) as folds from (
                select scheme, repeat, fold, record_no, model
                from lsm.folds join lsm.samples using (study, model, sample_id) union all
                select scheme, repeat, fold, record_no, model
                from lsm.common_folds join lsm.common_samples using (study, model, sample_id)
            ) as rows where record_no > 0 and model = 'touched' group by scheme, repeat, record_no
        ) as landslides"""
    assert one(db, split) == (2 * len(SLIDES), 1)


def test_distances(sample):
    def distance(absences):
        return shapely.distance(shapely.union_all(SLIDES), shapely.points(absences[["x", "y"]]))

    presences, absences = sample("styria")
    assert len(absences) == 5 * len(presences)
    assert 140 <= distance(absences).min() < 150
    assert not KDTree(absences[["x", "y"]]).query_pairs(60 - 1e-3)
    _, absences = sample("near")
    assert len(absences) == 333
    assert 20 <= distance(absences).min() < 25 < 85 < distance(absences).max() <= 90


def test_each_draw_is_balanced_and_an_unbalanced_pool_still_scores_around_a_half(db, run):
    draws = db.execute(
        "select count(*) filter (where is_landslide), count(*), sum(sample_id) "
        "from lsm.folds join lsm.samples using (study, model, sample_id) "
        "where model = 'styria' and scheme = 'spatial' group by repeat"
    ).fetchall()
    assert [row[:2] for row in draws] == [(72, 144)] * 3
    assert len({row[2] for row in draws}) == 3
    with rasterio.open(run.maps["styria"]) as file:
        assert np.mean(file.read(1)) == pytest.approx(0.5, abs=0.05)


def test_strata_get_absences_in_proportion(sample):
    presences, absences = sample("strata")
    assert (absences["stratum"] == absences["col"] // 100).all()
    assert (absences["col"] // 100).value_counts().to_dict() == (
        2 * (presences["col"] // 100).value_counts()
    ).to_dict()


def test_a_mask_limits_both_classes_and_the_dropped_are_counted(db, sample):
    presences, absences = sample("masked")
    assert max(presences["col"].max(), absences["col"].max()) < 100
    dropped = (
        "select count(*) from lsm.left_out where model = 'masked' and excluded_reason ~ 'mask'"
    )
    assert one(db, dropped) == len(SLIDES) - len(presences) > 0
    presences, absences = sample("leaky")
    assert len(presences) == len(SLIDES)
    assert absences["col"].max() < 100


def test_each_event_has_its_own_mask(sample):
    presences, absences = sample("events")
    assert presences["part"].value_counts().to_dict() == absences["part"].value_counts().to_dict()
    for rows in (presences, absences):
        assert (
            rows.query("part == '2009'")["col"].max()
            < 100
            < rows.query("part == '2014'")["col"].max()
        )


def test_every_free_cell_can_be_an_absence(db, sample):
    free = sites.mask(db, "site", "every.landslide_free")
    assert free[20:130, 20:140].sum() == free.sum() > 13_000
    assert (
        sorted(sample("every")[1][["row", "col"]].to_numpy().tolist()) == np.argwhere(free).tolist()
    )


def test_simulated_bias_removes_a_share_inside_its_mask_only(sample):
    west = len(sample("masked")[0])
    kept = sample("biased")[0]
    assert (kept["col"] < 100).sum() == west - round(0.8 * west)
    assert (kept["col"] >= 100).sum() == len(SLIDES) - west


def test_all_designs_share_one_common_test(db, run):
    query = "select count(distinct (sample_id, geom::text)), count(distinct model) from lsm.common_samples"
    assert one(db, query) == (2 * len(SLIDES), len(DESIGNS))


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (
            "spacing_m = 900",
            r"72 absences are needed, but only \d+ fit. To make room: lower spacing_m",
        ),
        ("min_distance_m = 9000", "only 0 fit.*lower min_distance_m"),
        ('masks_by = "event", masks = { 2009 = "west" }', "no mask for the event '2014'"),
        ("remove_share = 1", r"no landslide is left to sample \(72 removed"),
        ('mask = "wset"', "Did you mean 'west'"),
        ('select = [{ metric = "elevation", min = 1 }]', "to select cells"),
        ("ratio = 2, absences = 9", "not both"),
        ("spacing = 5", "Did you mean 'spacing_m'"),
    ],
)
def test_mistakes_are_named(db, tmp_path, design, message):
    with pytest.raises(lsmdb.InputError, match=message):
        lsmdb.run(write(tmp_path, "wrong", {"a": design}), out=tmp_path / "out")
