import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from lsmdb.db.connect import connect, database_url
from tests.sites import one

FILE = "no,lon,lat,when\n1,15.1,46.9,2009-06-24\n2,15.2,46.8,2014\n"


def test_each_change_has_its_who_when_before_and_after(db, shared):
    empty = shared.now()
    record = one(
        db,
        "insert into lsm.inventory_records (inventory, source_id, geom, type) "
        "values (%s, 'a', ST_Point(500000, 0, 32633), ' Debris  Flow') returning id",
        shared.name,
    )
    added = shared.now()
    shared.edit("a", "type = 'fall', links = 'photos/a.jpg'")
    shared.edit("a", "type = 'fall'")
    shared.edit("a", None)
    deleted = shared.now()
    assert one(db, "select lsm.restore_record(%s)", record) == 4

    history = db.execute(
        "select action, before ->> 'type', after ->> 'type', changed_by = session_user "
        "from lsm.inventory_history where id = %s order by revision",
        [record],
    )
    assert history.fetchall() == [
        ("added", None, "debris flow", True),
        ("changed", "debris flow", "fall", True),
        ("retired", "fall", "fall", True),
        ("restored", "fall", "fall", True),
    ]
    query = "select type, ST_AsText(geom, 6) from lsm.inventory_as_of(%s, %s)"
    states = [
        db.execute(query, [shared.name, t]).fetchall() for t in (empty, added, deleted, "now")
    ]
    assert states == [[], [("debris flow", "POINT(15 0)")], [], [("fall", "POINT(15 0)")]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("geom = null", "needs a geometry"),
        ("geom = 'POINT(15 46)'", "no SRID"),
        ("geom = ST_Point(500000, 5200000, 4326)", "no longitude and latitude"),
        ("geom = 'SRID=4326;POLYGON((0 0, 2 2, 2 0, 0 2, 0 0))'", "Self-intersection"),
        ("earliest = '2010-01-01'", "earliest is after latest"),
        ("earliest = now() + interval '1 year', latest = null", "in the future"),
        ("accuracy_m = -1", "no distance"),
        ("accuracy_m = 'nan'", "no distance"),
        ("activity = 'asleep'", "not in the vocabulary, which has: active, dormant"),
        ("attributes = '[1]'", "no JSON object"),
        ("review = 'accepted'", "cannot be edited"),
        ("changed_by = 'someone else'", "cannot be edited"),
    ],
)
def test_a_bad_edit_is_refused(shared, change, message):
    shared.load(FILE)
    with pytest.raises(psycopg.Error, match=message):
        shared.edit("1", change)
    assert shared.values("revision") == {"1": 1, "2": 1}


@pytest.mark.parametrize(
    "statement",
    ["truncate {}", "delete from {}", "update lsm_core.revisions set changed_by = 'x'"],
)
@pytest.mark.parametrize("table", ["lsm_core.shared_records", "lsm_core.revisions"])
def test_not_even_the_owner_loses_history_by_accident(db, statement, table):
    with pytest.raises(psycopg.Error, match="would lose history"):
        db.execute(statement.format(table))


def test_editors_at_once_keep_each_others_changes(db, shared):
    shared.load(FILE)
    update = "update lsm.inventory_records set {} where inventory = %s and source_id = '1'"
    waiting = "select count(*) from pg_stat_activity where datname = current_database()"
    waiting += " and wait_event_type = 'Lock'"
    with connect() as a, connect() as b, connect() as c, ThreadPoolExecutor() as pool:
        with a.transaction():
            a.execute(update.format("event = 'first'"), [shared.name])
            other = pool.submit(b.execute, update.format("type = 'fall'"), [shared.name])
            same = pool.submit(c.execute, update.format("event = 'second'"), [shared.name])
            while one(db, waiting) < 2:
                time.sleep(0.01)
        other.result()
        with pytest.raises(
            psycopg.errors.SerializationFailure, match="changed this value to first"
        ):
            same.result()
    assert shared.values("array[event, type]")["1"] == ["first", "fall"]


def test_writing_back_a_whole_stale_feature_keeps_what_others_changed(shared):
    shared.load(FILE)
    shared.edit("1", "type = 'topple', geom = ST_Point(16, 46, 4326)")
    stale = "revision = 1, geom = ST_Point(15.1, 46.9, 4326), activity = 'active', type = {}"
    shared.edit("1", stale.format("null"))
    assert shared.values("array[type, activity, ST_AsText(geom)]")["1"] == [
        "topple",
        "active",
        "POINT(16 46)",
    ]
    with pytest.raises(psycopg.errors.SerializationFailure):
        shared.edit("1", stale.format("'fall'"))


def test_undoing_passes_over_a_review(db, make_shared):
    shared = make_shared(needs_review=True)
    shared.load(FILE)
    shared.edit("1", "event = 'wrong'")
    db.execute("update lsm.inventory_review set review = 'accepted'")
    db.execute("select lsm.restore_record(%s)", [shared.values("id")["1"]])
    assert shared.values("array[event, review]")["1"] == [None, "accepted"]


EDITOR = """
import random, sys, psycopg
url, inventory, seed = sys.argv[1:]
rng, db = random.Random(seed), psycopg.connect(url)
for step in range(100):
    row = {"name": inventory, "no": str(rng.randrange(20)), "x": rng.uniform(10, 20)}
    where = " where inventory = %(name)s and source_id = %(no)s"
    try:
        db.execute(rng.choice([
            "insert into lsm.inventory_points (inventory, geom) values (%(name)s, ST_Point(%(x)s, 46, 4326))",
            "update lsm.inventory_records set accuracy_m = %(x)s" + where,
            "update lsm.inventory_points set geom = ST_Point(%(x)s, 47, 4326)" + where,
            "delete from lsm.inventory_records" + where,
            "select lsm.restore_record(id, 1) from lsm.inventory_history" + where + " and revision = 1",
        ]), row)
        if (seed, step) == ("0", 50):
            db.execute("insert into lsm.inventory_points (inventory, event, geom) "
                       "values (%(name)s, 'lost', ST_Point(1, 1, 4326))", row)
            print(flush=True)
            input()
        db.commit()
    except psycopg.errors.SerializationFailure:
        db.rollback()
"""


def test_the_history_replays_to_the_table_after_eight_editors_an_import_and_a_kill(db, shared):
    def rows(count, lat):
        return "no,lon,lat,when\n" + "".join(f"{n},15.{n},{lat},\n" for n in range(count))

    shared.load(rows(20, 46))
    editors = [
        subprocess.Popen(
            [sys.executable, "-c", EDITOR, database_url(), shared.name, str(seed)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for seed in range(8)
    ]
    editors[0].stdout.readline()
    editors[0].kill()
    assert shared.load(rows(3000, 45), name="survey")["added"] == 2980
    for editor in editors:
        editor.communicate()
    assert [editor.returncode for editor in editors] == [-9] + [0] * 7

    replayed, steps = {}, 0
    for record, before, after in db.execute(
        "select id, before, after from lsm.inventory_history where inventory = %s "
        "order by changed_at, revision",
        [shared.name],
    ):
        assert replayed.get(record) == before
        replayed[record], steps = after, steps + 1
    table = db.execute(
        "select id, ST_AsEWKT(geom, 20), accuracy_m, event from lsm.inventory_records where inventory = %s",
        [shared.name],
    ).fetchall()
    assert steps > 3400
    assert "lost" not in {row[3] for row in table}
    assert {row[0]: row[1:3] for row in table} == {
        record: (state["geom"], state.get("accuracy_m"))
        for record, state in replayed.items()
        if not state["is_retired"]
    }


@pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="GDAL's programs are absent")
def test_gdal_reads_and_edits_the_views(db, shared, tmp_path):
    shared.load(FILE)
    where, source = f"inventory = '{shared.name}'", f"PG:{database_url()}"

    def gdal(*command):
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "ERROR" not in done.stderr
        return done.stdout

    read = json.loads(
        gdal(
            "ogr2ogr",
            "-f",
            "GeoJSON",
            "/vsistdout/",
            source,
            "lsm.inventory_points",
            "-where",
            where,
        )
    )
    assert sorted(each["geometry"]["coordinates"] for each in read["features"]) == [
        [15.1, 46.9],
        [15.2, 46.8],
    ]

    feature = {
        "type": "Feature",
        "properties": {"inventory": shared.name, "source_id": "3", "type": "slide"},
        "geometry": {
            "type": "MultiPolygon",
            "coordinates": [[[[15, 46], [16, 46], [15, 47], [15, 46]]]],
        },
    }
    Path(tmp_path, "new.geojson").write_text(json.dumps(feature))
    gdal("ogr2ogr", "-append", source, tmp_path / "new.geojson", "-nln", "lsm.inventory_polygons")
    # GDAL's own SQLite dialect changes whole features through the driver, as a GIS does.
    for change in ("update {} set type = 'fall'", "delete from {}"):
        rows = f"{where} and source_id = '{1 if 'update' in change else 2}'"
        statement = change.format('"lsm.inventory_points"') + f" where {rows}"
        gdal("ogrinfo", "-update", source, "-dialect", "SQLite", "-sql", statement)
    assert shared.values("type") == {"1": "fall", "3": "slide"}
    query = "select fields from lsm.inventory_history where inventory = %s and action = 'changed'"
    assert one(db, query, shared.name) == ["type"]
