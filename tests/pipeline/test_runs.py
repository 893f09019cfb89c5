"""Caching, publishing and faults: what a run may and may not do to a shared database."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely

import lsmdb
from lsmdb.db import ledger
from tests import sites
from tests.sites import at, contents, one

GLM = '[models.glm]\nlearner = "glm"\npredictors = ["slope", "elevation"]\n'
ROCK = '[layers.rock]\npath = "rock.gpkg"\ncolumn = "unit"\nkind = "categorical"\n'


@pytest.fixture(scope="module")
def published(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    return lsmdb.run(sites.write_site(folder, more=GLM), out=folder / "out")


def made(db, study):
    rows = db.execute(
        "select key, stage, created_at from lsm_core.products where study = %s", [study]
    )
    return set(rows)


def test_an_unchanged_study_touches_nothing_and_loads_no_numerics(db, published):
    folder, before = published.report.parents[1], contents(db)
    written = published.report.stat().st_mtime_ns
    script = (
        "import sys; from lsmdb.cli import app;"
        "app(['run', 'study.toml', '--out', 'out'], standalone_mode=False);"
        "assert not {'numpy', 'dbt', 'sqlalchemy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    assert contents(db) == before
    assert published.report.stat().st_mtime_ns == written


def test_a_deleted_map_is_written_again(published):
    folder, original = published.report.parents[1], published.maps["glm"].read_bytes()
    published.maps["glm"].unlink()
    assert lsmdb.run(folder / "study.toml", out=folder / "out").run_id == published.run_id
    assert published.maps["glm"].read_bytes() == original


def test_a_change_remakes_only_its_descendants_and_keeps_the_earlier_run(db, published, tmp_path):
    study = sites.write_site(tmp_path, "changing", more=GLM)
    first = lsmdb.run(study, out=tmp_path / "out")
    place = "ST_Point(501234, 5198765, 32633)"
    score = one(db, f"select lsm.susceptibility_at('changing', 'glm', {place})")
    db.execute("create view mine as select * from lsm.performance where study = 'changing'")
    before, others, text = made(db, "changing"), made(db, "site"), study.read_text()

    study.write_text(text.replace('"elevation"', '"eastness"'))
    second = lsmdb.run(study, out=tmp_path / "out")
    assert {stage for _, stage, _ in made(db, "changing") - before} == {
        "terrain", "features", "fit", "domain", "predict", "performance", "score_classes", "runs",
    }  # fmt: skip
    assert made(db, "site") == others
    runs = db.execute("select run_id, is_published from lsm.runs where study = 'changing'")
    assert set(runs) == {(first.run_id, False), (second.run_id, True)}
    assert one(db, f"select lsm.susceptibility_at('changing', 'glm', {place})") != score
    earlier = f"select lsm.susceptibility_in_run('changing', 'glm', {place}, {first.run_id})"
    assert one(db, earlier) == score
    assert one(db, "select count(*) from mine") == len(second.performance)

    study.write_text(text)
    assert lsmdb.run(study, out=tmp_path / "out").run_id == first.run_id

    study.write_text(text.replace("models.glm", "models.renamed"))
    lsmdb.run(study, out=tmp_path / "out")
    assert {path.name.split(".")[0] for path in (tmp_path / "out").glob("[!.]*")} == {
        "renamed",
        "report",
    }


BAD = {
    "missing file": ({"grid": 'boundary = "nowhere.gpkg"'}, "nowhere.gpkg"),
    "misspelt key": ({"grid": "resoluton_m = 20"}, "Did you mean 'resolution_m'"),
    "no CRS": ({"more": '[layers.a]\npath = "no_crs.tif"\nkind = "continuous"'}, "no_crs.tif.*crs"),
    "no overlap": ({"slides": shapely.points(*at([9000, 9001], [0, 5]))}, "slides.gpkg.*overlap"),
    "no usable landslide": (
        {"grid": 'boundary = "corner.gpkg"'},
        r"slides.gpkg: no landslide can be used \(120 outside the boundary\)",
    ),
    "too few landslides": ({"slides": sites.scattered(2), "more": GLM}, "slides.gpkg.*folds"),
    "no room": (
        {"slides": [sites.box(-9, -9, 400, 400)]},
        "1 absences are needed, but only 0 fit",
    ),
    "no landslide on the layer": (
        {"more": ROCK},
        "no landslide is left to sample .120 a predictor has no value",
    ),
    "unknown class": (
        {"more": ROCK + '[layers.soft]\nfrom = "rock"\nmerge = { soft = ["cley"] }'},
        "layers.soft: there is no class 'cley'. The classes are: clay.",
    ),
    "another place": ({}, "in another place"),
    "distance in a wrong CRS": (
        {"more": '[layers.a]\npath = "rock.gpkg"\nkind = "distance"\ncrs = "EPSG:32634"'},
        "rock.gpkg.*overlap",
    ),
    "presences and absences": ({}, "column 'slide' says yes in some rows.*filter"),
    "vector without column": (
        {"more": '[layers.a]\npath = "rock.gpkg"\nkind = "categorical"'},
        "rock.gpkg is no raster.*'column'",
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_gets_its_message_and_leaves_the_database_as_it_was(
    db, published, tmp_path, case
):
    options, message = BAD[case]
    sites.write_raster(tmp_path / "no_crs.tif", sites.hills(), crs=None)
    sites.write_shapes(tmp_path / "corner.gpkg", [sites.box(0, 0, 9, 9)])
    sites.write_shapes(tmp_path / "rock.gpkg", [sites.box(0, 0, 9, 9)], unit=["clay"])
    name = "new" if case in ("no CRS", "no room") else "site"
    study, before = sites.write_site(tmp_path, name, **options), contents(db)
    if case == "another place":
        sites.write_raster(tmp_path / "dem.tif", sites.hills(), crs="EPSG:32634")
    if case == "presences and absences":
        sites.write_shapes(tmp_path / "slides.gpkg", sites.scattered(20), slide=[0, 1] * 10)
    with pytest.raises(lsmdb.InputError, match=message):
        lsmdb.run(study, out=tmp_path / "out")
    assert contents(db) == before
    assert not (tmp_path / "out").exists()


def test_a_map_never_replaces_an_input(tmp_path):
    study = sites.write_site(tmp_path, more="[models.dem]")
    with pytest.raises(lsmdb.InputError, match="one of the study's inputs"):
        lsmdb.run(study, out=tmp_path)


def test_two_runs_at_once_and_a_killed_one_give_the_undisturbed_result(
    db, published, cli, tmp_path
):
    study = sites.write_site(tmp_path, "disturbed", more=GLM)
    command = [Path(sys.executable).with_name("lsmdb"), "run", study, "--out", tmp_path / "a"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as victim:
        next(line for line in victim.stderr if line.startswith("Fitting"))
        victim.kill()
    assert one(db, "select status from lsm.runs where study = 'disturbed'") == "pending"

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda out: cli("run", study, "--out", tmp_path / out), "ab"))
    assert one(db, "select count(*) from lsm.runs where study = 'disturbed'") == 1
    assert one(db, "select count(*) from lsm.samples where study = 'disturbed'") == 240
    for out in "ab":
        with (
            rasterio.open(tmp_path / out / "glm.tif") as a,
            rasterio.open(published.maps["glm"]) as b,
        ):
            np.testing.assert_array_equal(a.read(), b.read())


def test_plain_dbt_builds_what_it_can_and_one_bad_study_stops_no_other(
    db, published, cli, tmp_path
):
    for name in ("good", "bad"):
        lsmdb.run(sites.write_site(tmp_path / name, name, more=GLM), out=tmp_path / name)
    db.execute("create view my_samples as select * from lsm.samples")
    before = one(db, "select count(*) from my_samples")
    change = "update lsm_core.steps set {} where study = %s and step = %s"
    db.execute(change.format("""settings = settings || '{"seed": 9}'"""), ["good", "samples:glm"])
    db.execute(change.format("""parents = '{"dem": "dem"}'"""), ["bad", "area:glm"])

    with ThreadPoolExecutor() as pool:
        options = "--full-refresh", "--exclude-resource-type", "unit_test"
        builds = [pool.submit(cli, "dbt", "build", *options, status=1) for _ in range(2)]
    for build in builds:
        assert "FAIL 1 no_wanted_key_failed" in build.result().stdout
        assert "WARN=0 ERROR=1 " in build.result().stdout
    states = {job.stage: job.state for job in ledger.unfinished_jobs(db, "good")}
    assert states["fit"] == "ready"
    assert not {"samples", "features"} & set(states)
    wanted = "select key from lsm_core.plan where study = 'good' and step = 'samples:glm'"
    assert one(db, f"select count(*) from lsm_core.samples where key = ({wanted})") == 240
    error = one(db, "select error from lsm.runs where study = 'bad' and status = 'failed'")
    assert error.startswith("no landslide can be used")
    assert one(db, "select count(*) from my_samples") == before

    ledger.remove_study(db, "bad")
    cli("db", "upgrade")
    assert "WARN=0 ERROR=0 SKIP=0" in cli("dbt", "build").stdout
    assert one(db, "select count(*) from my_samples") == before - 240


def test_dbts_data_tests_notice_damaged_rows(db, published, cli, tmp_path):
    lsmdb.run(sites.write_site(tmp_path, "damaged", more=GLM), out=tmp_path / "out")
    for table, change in {
        "landslides": "point = null",
        "tiles": "rast = ST_MakeEmptyRaster(1, 1, 0, 0, 1)",
        "searched_areas": "geom = ST_Centroid(geom)",
        "sample_masks": "searched = searched # searched",
        "presences": "excluded_reason = 'x', record_no = 1",
        "samples": "is_landslide = false, cell = 0, tile_id = 0",
        "features": "cell_values[1] = null",
        "performance": "mean = 2",
        "score_classes": "map_area_km2 = -1",
    }.items():
        keys = "select key from lsm_core.products where study = 'damaged'"
        db.execute(f"update lsm_core.{table} set {change} where key in ({keys})")
    db.execute(f"insert into lsm_core.duplicates select key, 'a', 1, 'a', 1 from ({keys}) as k")
    db.execute(
        f"insert into lsm_core.landslide_cells select key, 1, 0, 0, true, 2, 1, 1, 1, 1 from ({keys}) k"
    )
    twice = f"({keys} limit 1) as k, generate_series(1, 2)"
    db.execute(f"insert into lsm_core.classes select key, 1, 'a', 0 from {twice}")
    output = cli("dbt", "test", "--select", "test_type:data").stdout
    ledger.remove_study(db, "damaged")
    assert "PASS=1 WARN=14 ERROR=0" in output
