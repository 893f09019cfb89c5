"""Exports, and offline edits made with plain SQLite, as any GeoPackage editor would make them."""

import csv
import json
import shutil
import sqlite3
import struct
from contextlib import closing
from datetime import datetime

import pytest
import shapely

from lsmdb import InputError
from lsmdb.inventory.exporting import export_inventory
from tests.sites import contents

FILE = """no,wkt,when,note
1,POINT(15.1 46.9),2009-06-24 14:00,=1+1
2,"LINESTRING(15 46,15.123456789012345 46.1)",before 1782,Ölberg
3,"POLYGON((15 46,16 47,16 46,15 47,15 46))",,-5
4,,,
5,"MULTIPOINT(15 46,16 47)",,
6,POINT(15.3 46.9),,
"""
COLUMNS = {"id": "no", "date": "when", "crs": "EPSG:4326"}


@pytest.fixture
def export(db, shared, tmp_path):
    shared.load(FILE, columns=COLUMNS)
    export_inventory(db, shared.name, tmp_path / "field.gpkg", None)
    return tmp_path / "field.gpkg"


def offline(path, *statements):
    with closing(sqlite3.connect(path)) as file, file:
        for name in ("IsEmpty", "MinX", "MaxX", "MinY", "MaxY"):  # for the spatial index
            file.create_function(f"ST_{name}", 1, lambda _: 0)
        header = b"GP\0\1" + struct.pack("<i", 4326)
        file.create_function("shape", 1, lambda wkt: header + shapely.from_wkt(wkt).wkb)
        for statement in statements:
            file.execute(statement)


def test_an_untouched_export_changes_nothing(db, shared, export):
    shared.edit("1", "earliest = '2009-06-24 14:30:10.7', event = ' padded '")
    export_inventory(db, shared.name, export, None)
    before = contents(db)
    assert shared.merge(export) == {"unchanged": 6}
    assert contents(db) == before


def test_edits_merge_and_conflicts_are_listed(shared, export):
    offline(
        export,
        "update points set type = 'Fall', links = 'a.jpg' where source_id = '1'",
        "update lines set event = 'theirs'",
        "update polygons set is_retired = 1",
        "update other_landslides set geom = shape('POINT(15 45)') where source_id = '4'",
        "alter table points add column depth text",
        "update points set depth = '2 m' where source_id = '1'",
    )
    shared.edit("1", "activity = 'active'")
    shared.edit("2", "event = 'ours'")
    assert shared.merge(export) == {"changed": 2, "retired": 1, "conflict": 1, "unchanged": 2}
    assert ("2", ["event"]) in [record[2:] for record in shared.outcome.records]
    merged = shared.values("array[type, links, activity, event, attributes ->> 'depth']")
    assert merged["1"] == ["fall", "a.jpg", "active", None, "2 m"]
    assert merged["2"][3] == "ours"
    assert "3" not in merged
    assert shared.values("ST_AsText(geom)")["4"] == "POINT(15 45)"
    assert shared.merge(export) == {"conflict": 1, "unchanged": 5}


def test_importing_again_does_not_redo_an_edit_that_was_undone(shared, export):
    offline(export, "update lines set event = 'wrong'")
    shared.merge(export)
    shared.edit("2", "event = null")
    assert shared.merge(export) == {"conflict": 1, "unchanged": 5}


def test_new_records_of_two_copies_never_collide(db, shared, export, tmp_path):
    copy = shutil.copy(export, tmp_path / "copy.gpkg")
    add = "insert into points (geom, source_id, earliest, latest) "
    add += "values (shape('POINT(15 46)'), '{}', '06/2020', '06/2020')"
    offline(export, add.format("a"))
    offline(
        copy,
        add.format("b"),
        "insert into points (geom, id, source_id) select geom, id, 'pasted' from points limit 1",
        "insert into survey_tracks (geom, earliest) values (shape('LINESTRING(15 46,16 46)'), '2020-06-05')",
    )
    assert (shared.merge(export)["added"], shared.merge(copy)["added"]) == (1, 3)
    assert shared.values("latest")["a"] == datetime(2020, 6, 30, 23, 59, 59)
    offline(export, "update points set type = 'slide' where source_id = 'a'")
    assert shared.merge(export) == {"changed": 1, "unchanged": 6}
    tracks = db.execute(
        "select earliest from lsm.survey_tracks where inventory = %s", [shared.name]
    )
    assert tracks.fetchall() == [(datetime(2020, 6, 5),)]


def test_only_exported_records_can_be_missing(shared, export):
    shared.load("no,lon,lat,when\n7,15,46,\n", file="later.csv")
    offline(export, "delete from points where source_id = '6'")
    assert shared.merge(export) == {"missing": 1, "unchanged": 5}
    assert shared.merge(export, retire_missing=True) == {"retired": 1, "unchanged": 5}
    assert set(shared.values("1")) == set("123457")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("earliest = 'last spring'", "layer points, row 1: earliest 'last spring' is no date"),
        ("attributes = 'deep'", "no JSON object"),
        ("id = 'mine'", "no id of lsmdb's"),
        ("geom = null", "row 1 has no geometry"),
        ("type = 'Mure'", "vocabulary"),
    ],
)
def test_a_mistake_is_named(shared, export, change, message):
    offline(export, f"update points set {change} where source_id = '1'")
    with pytest.raises(InputError, match=message):
        shared.merge(export)


def test_a_field_file_belongs_to_its_inventory(export, make_shared):
    with pytest.raises(InputError, match="was exported from"):
        make_shared().merge(export)


def test_the_commands(shared, export, cli, tmp_path):
    def rows(*arguments):
        return json.loads(cli("inventory", *arguments, "--format", "json").stdout)

    start = shared.now()
    shared.edit("1", "event = 'ours'")
    shared.edit("6", None)
    assert [
        (r["action"], r["source_id"], r["field"], r["after"])
        for r in rows("diff", shared.name, start)
    ] == [
        ("changed", "1", "event", "ours"),
        ("retired", "6", None, None),
    ]
    assert [row["records"] for row in rows("history", shared.name)] == [6, 1, 1]
    cli("inventory", "revert", shared.name, "--record", "6")
    assert rows("history", shared.name, "6")[-1]["action"] == "restored"
    assert {row["inventory"]: row["records"] for row in rows("list")}[shared.name] == 6

    offline(export, "update points set event = 'theirs' where source_id = '1'")
    assert "1 conflict" in cli("inventory", "import", shared.name, export, status=3).stdout
    assert "Did you mean" in cli("inventory", "history", shared.name + "x", status=1).stderr

    cli("inventory", "export", shared.name, tmp_path / "then.csv", "--as-of", start)
    with (tmp_path / "then.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert [row["note"] for row in table[:3]] == ["'=1+1", "Ölberg", "-5"]
    assert table[0]["event"] == ""
    refused = cli("inventory", "import", shared.name, tmp_path / "then.csv", status=1)
    assert "is an export" in refused.stderr


def test_a_correction_back_to_the_exported_value_is_not_lost(shared, export):
    offline(
        export,
        "update lines set event = 'wrong'",
        "insert into points (geom) values (shape('POINT(1 1)'))",
    )
    shared.merge(export)
    offline(export, "update lines set event = null", "delete from points where source_id is null")
    assert shared.merge(export) == {"conflict": 1, "missing": 1, "unchanged": 5}
    shared.merge(export, prefer="file")
    assert shared.values("event")["2"] is None


def test_a_date_typed_as_text_gives_its_range(shared, export):
    offline(export, "update points set date_text = 'May 2020' where source_id = '1'")
    assert shared.merge(export) == {"changed": 1, "unchanged": 5}
    assert shared.values("earliest")["1"] == datetime(2020, 5, 1)
