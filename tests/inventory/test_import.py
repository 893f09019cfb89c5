from datetime import datetime

import psycopg
import pytest

from lsmdb import InputError
from lsmdb.inventory import reverting
from tests.sites import contents, one

HEAD = "no,lon,lat,when,depth\n"
FILE = HEAD + "01,15.1,46.9,2009-06-24,2\n02,15.2,46.8,2014,3\n03,,,,4\n"


def test_an_import_keeps_every_record_and_column_and_a_second_changes_nothing(db, shared):
    before = contents(db)
    assert shared.load(FILE, dry_run=True) == {"added": 3}
    assert contents(db) == before
    assert shared.load(FILE) == {"added": 3}
    assert shared.values("attributes ->> 'depth'") == {"01": "2", "02": "3", "03": "4"}
    assert shared.values("ST_AsEWKT(geom)")["01"] == "SRID=4326;POINT(15.1 46.9)"
    assert shared.values("latest")["02"] == datetime(2014, 12, 31, 23, 59, 59)
    before = contents(db)
    assert shared.load(FILE) == {"unchanged": 3}
    assert contents(db) == before


def test_without_ids_records_are_known_by_what_they_say(shared):
    twice = "lon,lat\n15.1,46.9\n15.1,46.9\n"
    assert shared.load(twice, columns={}) == {"added": 2}
    assert shared.load("lon,lat\n15,46\n" + twice[8:], columns={}) == {"added": 1, "unchanged": 2}


def test_a_new_version_merges_with_edits_field_by_field(shared):
    shared.load(FILE)
    shared.edit("01", "event = 'June storm', geom = ST_Point(15.15, 46.9, 4326)")
    assert shared.load(FILE) == {"unchanged": 3}
    assert shared.load(FILE.replace("24,2", "24,9")) == {"changed": 1, "unchanged": 2}
    merged = shared.values("array[event, ST_AsText(geom), attributes ->> 'depth']")["01"]
    assert merged == ["June storm", "POINT(15.15 46.9)", "9"]


@pytest.mark.parametrize(("side", "x"), [("file", 15.3), ("database", 15.15)])
def test_a_conflict_is_listed_until_someone_settles_it(shared, side, x):
    shared.load(FILE)
    shared.edit("01", "geom = ST_Point(15.15, 46.9, 4326)")
    newer = FILE.replace("15.1,", "15.3,").replace("24,2", "24,9")
    for _ in range(2):
        assert shared.load(newer) == {"conflict": 1, "unchanged": 2}
        assert shared.outcome.records[0][2:] == ("01", ["geom"])
        assert shared.values("revision")["01"] == 2
    assert shared.load(newer, prefer=side) == {"changed": 1, "unchanged": 2}
    assert shared.values("array[ST_X(geom), (attributes ->> 'depth')::float8]")["01"] == [x, 9]
    assert shared.load(newer) == {"unchanged": 3}


def test_dates_conflict_as_a_whole(shared):
    shared.load(FILE)
    shared.edit("02", "earliest = '2014-09-01'")
    assert shared.load(FILE.replace(",2014,", ",2014-2015,")) == {"conflict": 1, "unchanged": 2}


def test_a_deleted_record_stays_deleted(shared):
    shared.load(FILE)
    shared.edit("01", None)
    assert shared.load(FILE) == {"unchanged": 3}
    assert shared.load(FILE.replace("24,2", "24,9")) == {"conflict": 1, "unchanged": 2}
    assert "01" not in shared.values("1")
    shared.load(FILE.replace("24,2", "24,9"), prefer="file")
    assert shared.values("attributes ->> 'depth'")["01"] == "9"


def test_missing_records_are_retired_on_request_unless_edited(shared):
    shared.load(FILE)
    shared.load(HEAD + "01,16,47,,1\n", file="other.csv")
    shared.edit("03", "event = 'checked'")
    shorter = HEAD + FILE.splitlines()[1]
    assert shared.load(shorter) == {"missing": 2, "unchanged": 1}
    assert shared.load(shorter, retire_missing=True) == {
        "retired": 1,
        "conflict": 1,
        "unchanged": 1,
    }
    assert set(shared.values("1")) == {"01", "03"}
    assert shared.load(FILE) == {"changed": 1, "unchanged": 2}
    assert set(shared.values("1")) == {"01", "02", "03"}


def test_an_option_left_out_wipes_nothing(shared):
    shared.load(FILE)
    assert shared.load(FILE.replace("24,2", "24,9"), columns={"id": "no"})["changed"] == 1
    assert shared.values("date_text")["01"] == "2009-06-24"
    assert shared.load(FILE.replace("24,2", "24,9")) == {"unchanged": 3}


def test_a_renamed_copy_and_a_stranger_of_the_same_name_are_refused(shared):
    rows = HEAD + "".join(f"{n},15.{n},46.5,,1\n" for n in range(1, 10))
    shared.load(rows)
    with pytest.raises(InputError, match=r"9 of the records.*--source 'survey'"):
        shared.load(rows, file="survey (1).csv")
    assert shared.load(rows, file="survey (1).csv", name="survey") == {"unchanged": 9}
    with pytest.raises(InputError, match="would move 9 of the 9"):
        shared.load(rows.replace("46.5", "47.5"))
    assert shared.load(rows.replace("46.5", "47.5"), name="north") == {"added": 9}


def test_values_map_onto_the_vocabulary(db, shared, tmp_path):
    text = "no,lon,lat,art\n1,15,46,Mure\n2,15,47,FALL\n3,15,48,k.A.\n4,15,49,Hangmure\n"
    columns = {"id": "no", "type": "art"}
    before = contents(db)
    with pytest.raises(InputError, match=r"lacks 'Mure', 'k.A.', 'Hangmure'.*--map"):
        shared.load(text, columns=columns)
    assert contents(db) == before
    table = tmp_path / "map.csv"
    table.write_text(
        "Field;Value;Term\ntype;mure;Debris flow\ntype;k.A.;\ntype;Hangmure;hillslope flow\n"
    )
    shared.load(text, columns=columns, value_map=table)
    assert shared.values("type") == {
        "1": "debris flow",
        "2": "fall",
        "3": None,
        "4": "hillslope flow",
    }
    assert shared.values("attributes ->> 'art'")["1"] == "Mure"
    assert shared.load(text, columns=columns) == {"unchanged": 4}


def test_repeated_ids_are_refused(shared):
    with pytest.raises(InputError, match="'01' stands twice"):
        shared.load(FILE + "01,15,46,,1\n")


def test_an_import_can_be_reverted_but_later_edits_stay(db, shared):
    shared.load(FILE)
    start = shared.now()
    shared.load(FILE.replace(",2\n", ",7\n").replace(",3\n", ",8\n") + "04,15,46,,1\n")
    shared.edit("02", "event = 'seen'")
    changed, edited = reverting.revert_import(db, shared.name, shared.outcome.import_id)
    assert (changed, edited) == (2, [shared.values("id::text")["02"]])
    assert shared.values("attributes ->> 'depth'") == {"01": "2", "02": "8", "03": "4"}
    assert reverting.revert_to(db, shared.name, start) == 1
    assert shared.values("attributes ->> 'depth'") == {"01": "2", "02": "3", "03": "4"}


def test_a_failing_import_stores_nothing(db, shared):
    db.execute(
        "alter table lsm_core.revisions add constraint full_disk check (source_id <> '03') not valid"
    )
    try:
        before = contents(db)
        with pytest.raises(psycopg.errors.CheckViolation):
            shared.load(FILE)
        assert contents(db) == before
    finally:
        db.execute("alter table lsm_core.revisions drop constraint full_disk")


def test_the_published_files_import_whole(db, data, make_shared):
    hong_kong, balakot = make_shared(), make_shared()
    [incidents] = (data / "hong_kong").glob("1984*.csv")
    columns = {"id": "INCID", "date": "FAILDATE", "crs": "EPSG:2326", "encoding": "big5hkscs"}
    assert hong_kong.merge(incidents, columns) == {"added": 9840}
    days = "extract(day from latest - earliest) + 1"
    query = f"select count(*) filter (where {days} = 1), count(*) filter (where {days} >= 28) "
    assert one(db, query + "from lsm.inventory_records where inventory = %s", hong_kong.name) == (
        7486,
        10,
    )
    polygons = data / "pakistan_balakot" / "landslides.shp"
    assert balakot.merge(polygons, {"observed": "Year_obs"}) == {"added": 3820}
    assert balakot.merge(polygons, {"observed": "Year_obs"}) == {"unchanged": 3820}


def test_rows_with_a_blank_id_never_take_each_others_place(shared):
    shared.load(HEAD + "a,15,46,,1\n,15.1,46,,2\n,15.2,46,,3\n")
    assert shared.load(HEAD + "a,15,46,,1\n,15.2,46,,3\n") == {"unchanged": 2, "missing": 1}


def test_the_preferred_date_is_taken_whole(shared):
    shared.load(FILE)
    shared.edit("02", "earliest = '2014-06-05', latest = '2014-06-06'")
    shared.load(FILE.replace(",2014,", ",2014-2015,"), prefer="file")
    assert shared.values("earliest")["02"] == datetime(2014, 1, 1)


def test_a_reverted_import_can_be_done_again(db, shared):
    shared.load(FILE)
    reverting.revert_import(db, shared.name, shared.outcome.import_id)
    assert shared.load(FILE) == {"changed": 3}
    assert len(shared.values("1")) == 3


def test_a_small_source_is_not_overwritten_by_a_stranger(shared):
    shared.load(HEAD + "1,15,46,,1\n")
    with pytest.raises(InputError, match="would move 1 of the 1"):
        shared.load(HEAD + "1,16,47,,1\n2,16,48,,1\n")
