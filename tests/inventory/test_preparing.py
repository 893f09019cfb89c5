"""Filters, activity classes and duplicates, and studies on a shared inventory."""

import numpy as np
import pytest
import shapely

import lsmdb
from tests import sites
from tests.sites import at, box, mask, one

GLM = '[models.glm]\nlearner = "glm"\npredictors = ["slope"]\n'
SETTINGS = """
id = "name"
date = "when"
accuracy = "acc"
activity = "state"
counts_as = { active = "presence", stable = "absence", Potential = "neither" }
filter = [
    { column = "Depth", op = ">=", value = 2.5, keep_unknown = true },
    { column = "date", op = ">=", value = "2005-10" },
    { column = "accuracy_m", op = "<=", value = 100 },
    { column = "area_m2", op = ">", value = 300, keep_unknown = true },
    { column = "kind", op = "not in", value = ["Rock  fall", 7] },
]
[inventories.photos]
path = "photos.gpkg"
id = "name"
date = "when"
[models.both]
learner = "glm"
predictors = ["slope"]
[models.photos]
learner = "glm"
predictors = ["slope"]
inventories = ["photos"]
"""
USUAL = {"when": "2009", "acc": "exact", "state": "Active", "depth": "10", "kind": "slide"}
CASES = {
    "usual": ({}, None),
    "depth as text": ({"depth": "2.50"}, None),
    "shallow": ({"depth": "0.9"}, "fails the filter Depth >= 2.5"),
    "no depth": ({"depth": "", "kind": "", "state": ""}, None),
    "partly too early": ({"when": "2005"}, "fails the filter date >= 2005-10"),
    "undated": ({"when": ""}, "fails the filter date >= 2005-10"),
    "coarse": ({"acc": "5km"}, "fails the filter accuracy_m <= 100"),
    "small": ({}, "fails the filter area_m2 > 300"),
    "fall": ({"kind": "rock fall"}, "fails the filter kind not in Rock  fall, 7"),
    "seven": ({"kind": "7.0"}, "fails the filter kind not in Rock  fall, 7"),
    "stable": ({"state": "stable"}, "activity stable counts as absence"),
    "potential": ({"state": "potential"}, "activity potential counts as neither"),
}


@pytest.fixture(scope="module")
def run(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("preparing")
    study = sites.write_site(folder, grid="hull_buffer_m = 900", more=SETTINGS)
    sizes = [1.2 if name == "small" else 4 for name in CASES]
    shapes = [box(30 + 20 * n, 5, 30 + 20 * n + size, 5 + size) for n, size in enumerate(sizes)]
    points = sites.scattered(60)
    rows = [USUAL | {"name": name} | case[0] for name, case in CASES.items()]
    rows += [USUAL | {"name": f"f{n}"} for n in range(60)]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    sites.write_shapes(folder / "slides.gpkg", [*shapes, *points], **columns)
    # Twenty lie 5 m from a field record, but five of those are dated later. One lies on a record
    # that a filter has removed, and the last is another landslide.
    near = shapely.points(shapely.get_coordinates(points[:20]) + np.array([3, 4]))
    sites.write_shapes(
        folder / "photos.gpkg",
        [*near, shapes[2].centroid, shapely.Point(at(5, 275))],
        name=[f"p{n}" for n in range(22)],
        when=["2009-06-24"] * 15 + ["2014"] * 5 + ["", ""],
    )
    return lsmdb.run(study, out=folder / "out")


def test_filters_and_activity_give_each_record_its_reason(run):
    reasons = run.landslides.set_index("source_id")["excluded_reason"].fillna("")
    assert reasons[list(CASES)].to_dict() == {name: case[1] or "" for name, case in CASES.items()}


def test_only_ground_that_counts_as_absence_is_open_to_absences(db, run):
    free = mask(db, "site", "both", "landslide_free")
    assert [name for n, name in enumerate(CASES) if free[5, 30 + 20 * n]] == ["stable"]


def test_duplicates_stay_with_the_id_of_the_winner(db, run):
    losers = run.landslides.query("excluded_reason == 'duplicate'")
    assert dict(zip(losers["source_id"], losers["duplicate_of"], strict=True)) == {
        f"p{n}": f"f{n}" for n in range(15)
    }
    presences = run.samples.query("is_landslide").groupby("model").size().to_dict()
    assert presences == {"both": 63 + 7, "photos": 22}
    query = "select count(*) from lsm.left_out where model = %s and excluded_reason = 'duplicate'"
    assert [one(db, query, model) for model in presences] == [15, 0]


def test_quality_counts(db, run):
    rows = db.execute(
        "select dimension, category, records, usable from lsm.inventory_quality where inventory = 'photos'"
    )
    assert set(rows) == {
        ("source", "photos", 22, 7),
        ("year", "2009", 15, 0),
        ("year", "2014", 5, 5),
        ("year", "unknown", 2, 2),
        ("size", "point", 22, 7),
        ("reason", "duplicate", 15, 0),
        ("reason", "usable", 7, 7),
    }
    assert "1,000 to 10,000 m²" in run.report.read_text()


def test_priorities_can_be_set(db, run, tmp_path):
    folder = run.report.parents[1]
    text = (folder / "study.toml").read_text().replace('"site"', '"turned"')
    (tmp_path / "study.toml").write_text(text + '[duplicates]\nsources = ["Photos"]')
    turned = lsmdb.run(tmp_path / "study.toml", folder, tmp_path / "out").landslides
    assert set(turned.query("excluded_reason == 'duplicate'")["inventory"]) == {"field"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Depth"', '"dept"', "inventories.field: there is no column 'dept'.*depth"),
        ('stable = "absence", ', "", "what activity 'stable' counts as"),
        ('"2005-10"', '"2005-13"', "write a date as"),
        ("value = 100", 'value = "100"', "needs a number"),
        ('date = "when"\naccuracy', "accuracy", "inventories.field: a filter on dates needs"),
        ('"kind"', '"trigger"', "inventories.field: there is no column 'trigger'.*kind"),
    ],
)
def test_mistakes_are_named(run, tmp_path, old, new, message):
    folder = run.report.parents[1]
    (tmp_path / "study.toml").write_text((folder / "study.toml").read_text().replace(old, new))
    with pytest.raises(lsmdb.InputError, match=message):
        lsmdb.run(tmp_path / "study.toml", folder, tmp_path / "out")


def test_a_study_follows_its_shared_inventory_and_each_run_names_its_state(
    db, shared, cli, tmp_path
):
    study, out = sites.write_site(tmp_path, "agency", more=GLM), tmp_path / "out"
    from_file = lsmdb.run(study, out=out)
    shared.merge(tmp_path / "slides.gpkg")
    shared.load("no,lon,lat,when\nfar,105,0,\n")
    study.write_text(study.read_text().replace('path = "slides.gpkg"', f'shared = "{shared.name}"'))
    first = lsmdb.run(study, out=out)
    np.testing.assert_array_equal(first.performance["mean"], from_file.performance["mean"])
    assert first.landslides["excluded_reason"].iloc[-1] == "too far from the study area"
    assert f"shared inventory {shared.name}" in first.report.read_text()
    assert lsmdb.run(study, out=out).run_id == first.run_id

    db.execute("delete from lsm.inventory_records where id = %s", [first.landslides["id"][0]])
    cli("dbt", "run")
    wanted = "select key from lsm_core.plan where study = 'agency' and step = 'samples:glm'"
    assert one(db, f"select count(*) from lsm_core.samples where key = ({wanted})") == 238
    assert one(db, "select count(*) from lsm.landslides where study = 'agency'") == 121
    second = lsmdb.run(study, out=out)
    assert len(second.landslides) == 120
    states = "select count(distinct sha256) from lsm.run_inventories where shared = %s"
    assert one(db, states, shared.name) == 2
    counts = "select count(*) from lsm.inventory_in_run(%s, %s::int)"
    assert [one(db, counts, shared.name, run.run_id) for run in (first, second)] == [121, 120]
