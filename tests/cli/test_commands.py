import csv
import io
import json

import numpy as np
import psycopg
import pyogrio
import pytest
import rasterio

from lsmdb.terrain.catalogue import FACTORS
from tests import sites
from tests.sites import one

NAME = "O'Brien's <b>valley</b>; {{ 1/0 }} $model$ 100%"


@pytest.fixture(scope="module")
def folder(db, cli, tmp_path_factory):
    """A study that `init` wrote and `run` ran, under a name that must stay text."""
    folder = tmp_path_factory.mktemp("cli") / "my data"
    sites.write_site(folder, slides=[*sites.scattered(100), None]).unlink()
    cli("init", "--dem", "dem.tif", "--inventory", "slides.gpkg", "--name", NAME, cwd=folder)
    assert "spatial AUROC" in cli("run", "study.toml", cwd=folder).stdout
    return folder


def test_run_writes_a_report_in_which_the_name_is_text(folder):
    page = (folder / "study-results" / "report.html").read_text()
    assert "&lt;b&gt;valley" in page
    assert "<b>valley" not in page


def test_init_keeps_an_existing_file_and_names_a_missing_one(folder, cli):
    again = cli("init", "--dem", "dem.tif", "--inventory", "slides.gpkg", cwd=folder, status=1)
    assert "exists already" in again.stderr
    arguments = ("init", "--dem", "dme.tif", "--inventory", "slides.gpkg", "--out", "b.toml")
    assert "dme.tif" in cli(*arguments, cwd=folder, status=1).stderr
    assert not (folder / "b.toml").exists()


def test_sql_formats(folder, cli):
    query = (
        "select '=1+1' as formula, -2.5 as number, null as nothing, 'a%b' as percent, "
        "ST_Point(1, 2, 4326) as geom, 'NaN'::float8 as nan, E'\\x1b[2J' as control"
    )
    [row] = json.loads(cli("sql", query, "--format", "json").stdout)
    assert list(row.values()) == ["=1+1", -2.5, None, "a%b", "POINT(1 2)", None, "\x1b[2J"]
    _, row = csv.reader(io.StringIO(cli("sql", query, "--format", "csv").stdout))
    assert row[:5] == ["'=1+1", "-2.5", "", "a%b", "POINT(1 2)"]
    assert "\x1b" not in cli("sql", query).stdout


def test_sql_errors_are_one_message(folder, cli):
    assert cli("sql", "select * from lsm.nope", status=1).stderr == (
        'Error: relation "lsm.nope" does not exist\n'
    )


def test_exports(folder, cli, db):
    for name, file in (("gam", "a.tif"), ("elevation", "b.tif"), ("gam.landslide_free", "c.tif")):
        cli("export", NAME, name, folder / file)
    with rasterio.open(folder / "a.tif") as a, rasterio.open(folder / "study-results/gam.tif") as b:
        assert a.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        np.testing.assert_array_equal(a.read(), b.read())
    with rasterio.open(folder / "b.tif") as file:
        assert (file.transform, file.crs.to_epsg()) == (sites.TRANSFORM, 32633)
        np.testing.assert_array_equal(file.read(1), sites.hills())
    with rasterio.open(folder / "c.tif") as file:
        np.testing.assert_array_equal(file.read(1), sites.mask(db, NAME, "gam", "landslide_free"))
    for name, count in (("landslides", 101), ("samples", 200), ("masks", 8)):
        cli("export", NAME, name, folder / f"{name}.gpkg")
        assert pyogrio.read_info(folder / f"{name}.gpkg")["features"] == count

    assert "--force" in cli("export", NAME, "slope", folder / "a.tif", status=1).stderr
    assert "Did you mean 'slope'" in cli("export", NAME, "slop", folder / "d.tif", status=1).stderr
    assert ".gpkg" in cli("export", NAME, "samples", folder / "d.tif", status=1).stderr


def test_lookups_refuse_wrong_names_and_places_without_an_srid(folder, db):
    query = "select lsm.value_at(%s, %s, %s::geometry)"
    assert one(db, query, NAME, "elevation", "SRID=32633;POINT(500005 5199995)") == 900
    for nowhere in ("POINT(-75 0)", "POINT(105 0)", "POINT EMPTY"):
        assert one(db, query, NAME, "elevation", f"SRID=4326;{nowhere}") is None
    for study, layer, place, message in (
        ("nope", "elevation", "SRID=4326;POINT(15 47)", "no published run"),
        (NAME, "nope", "SRID=4326;POINT(15 47)", "no layer 'nope'"),
        (NAME, "elevation", "POINT(15 47)", "no SRID"),
        (NAME, "elevation", "SRID=4326;POINT(500005 5199995)", "impossible"),
    ):
        with pytest.raises(psycopg.Error, match=message):
            one(db, query, study, layer, place)


def test_factors_lists_every_name(cli):
    listed = json.loads(cli("factors", "--format", "json").stdout)
    assert {each.name for each in FACTORS} | {"aspect_sector"} <= {row["name"] for row in listed}
    assert all(row["unit"] and row["method"] and row["source"] for row in listed)


def test_removing_a_study_asks_first_and_leaves_nothing(folder, cli, db):
    cli("study", "remove", NAME, input="n\n", status=1)
    assert NAME in cli("study", "list").stdout
    cli("study", "remove", NAME, input="y\n")
    assert one(
        db, "select (select count(*) from lsm_core.tiles), count(*) from lsm_core.products"
    ) == (0, 0)
