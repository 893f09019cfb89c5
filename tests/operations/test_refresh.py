"""One synthetic agency's nights, in their order."""

import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import numpy as np
import psycopg
import pyogrio.raw
import pytest
import rasterio.features
import rasterio.warp
import shapely
import yaml

import lsmdb
from lsmdb.db import assets, ledger, publishing, tiles
from lsmdb.db.connect import connect
from lsmdb.db.runs import find_run
from lsmdb.pipeline.record import write_record
from lsmdb.pipeline.refresh import refresh
from tests.agency import Agency
from tests.databases import scratch_database
from tests.faults import answers, drop_connections, reading, row_counts
from tests.sites import contents, one

PLACE = "ST_Point(500800, 5149100, 32632)"
NOW = f"select lsm.susceptibility_now('agency', 'wet', {PLACE})"
STUDY = """
validation = { repeats = 1, folds = 3 }
refresh.keep_runs = 2
maps = { uncertainty = false, applicability = false, out_of_fold = false }
[models.wet]
learner = "glm"
predictors = ["slope", "northness", "plan_curvature", "rain_5d"]
"""


@pytest.fixture(scope="module")
def agency(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("agency")
    made = Agency(db, folder, days_left=6)
    lsmdb.run(made.study(more=STUDY), out=folder / "out")
    db.execute("create view mine as select model, state from lsm.status")
    return made


def night():
    return refresh("agency", lambda _: None)


def status(db, columns):
    return one(db, f"select {columns} from lsm.status where study = 'agency'")


def fits(db):
    return set(db.execute("select key from lsm_core.fits"))


def refusal_of_another_run(db, other_keys):
    """What `lsmdb run` says of a further run with the plan's keys, but for those given."""
    with db.transaction(force_rollback=True):
        db.execute(
            "update lsm_core.steps set settings = settings || '{\"a\": 1}' where step = 'run'"
        )
        key = one(db, "select key from lsm_core.plan where step = 'run'")
        db.execute("select lsm_core.claim('agency', %s)", [key])
        db.execute("insert into lsm_core.runs (key, run_id) values (%s, 99)", [key])
        query = "update lsm_core.products set parents = parents || %s where key = %s"
        db.execute(query, [json.dumps(other_keys), key])
        with pytest.raises(lsmdb.LsmdbError, match=r"Run 99 .* not published") as refusal:
            ledger.publish(db, "agency")
    return str(refusal.value)


def dbt(folder, *arguments):
    command = [Path(sys.executable).with_name("dbt"), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_with_nothing_changed_it_says_so_and_late_rain_gives_no_score(db, agency, cli):
    before = contents(db) | {"studies": None}
    done = cli("refresh")
    assert "Nothing has changed" in done.stdout
    assert "which is late" in done.stdout
    assert contents(db) | {"studies": None} == before
    assert status(db, "state, rain_day") == ("rain late", agency.day)
    assert one(db, NOW) is None


def test_new_rain_refits_nothing_and_keeps_the_size_flat(db, agency):
    before, sizes = fits(db), []
    for mm in (4, 9, 20):
        agency.rain(mm)
        assert status(db, "state") == "stale"
        assert night().result == "rain"
        sizes.append(row_counts(db))
    assert fits(db) == before
    assert sizes[0] == sizes[2]
    assert status(db, "run_id, rain_day") == (1, agency.day)


def test_plain_dbt_in_a_users_project_follows_the_rain_and_leaves_the_fit_pending(db, agency, cli):
    project = agency.folder / "my project"
    cli("dbt", "init", project)
    assert "exists already" in cli("dbt", "init", project, status=1).stderr
    assert dbt(project, "source", "freshness").returncode == 1
    example = project / "models" / "landslides_by_study.sql"
    example.write_text(example.read_text().replace("enabled=false", "enabled=true"))
    agency.rain([[15], [25], [30]])
    agency.report(10)
    assert "inventory 'national' have changed" in status(db, "stale_reason")
    done = dbt(project, "build", "--full-refresh")
    assert done.returncode == 0, done.stdout
    assert one(db, "select landslides from analytics.landslides_by_study") == 300
    assert one(db, "select state from mine") == "pending"
    assert "samples" not in {job.stage for job in ledger.unfinished_jobs(db, "agency")}
    assert status(db, "rain_day, rain_status") == (agency.day, "current")
    assert one(db, "select min(late_at) > now() from lsm_core.rain_deadlines")
    dated = f"'agency', 'wet', {PLACE}, '{agency.day}'"
    assert one(db, f"select value from lsm.rain_for_score({dated})") == 9 + 20 + 15 + 25 + 30
    assert one(db, NOW) == pytest.approx(
        one(db, f"select lsm.susceptibility_at({dated})"), abs=1e-6
    )


def test_a_dropped_connection_fails_the_night_and_leaves_the_published_run(db, agency):
    before = answers(db, "agency")

    def say(line):
        if line.startswith("Mapping"):
            drop_connections(db)

    assert refresh("agency", say).result == "failed"
    assert status(db, "state, error") == ("failed", "The last refresh was interrupted.")
    assert answers(db, "agency") == before


def test_ten_landslides_pass_once_under_two_refreshes_and_a_reader_sees_whole_runs(db, agency):
    before = answers(db, "agency")
    with reading("agency") as seen, ThreadPoolExecutor() as pool:
        results = sorted(pool.map(lambda _: night().result, range(2)))
    assert results == ["published", "unchanged"]
    assert set(seen) == {before, answers(db, "agency")}
    assert status(db, "state, run_id, error") == ("current", 2, None)
    assert one(db, "select count(*) from lsm.landslides") == 310
    states = db.execute("select run_id, day from lsm_core.rain_scores order by state_no")
    assert states.fetchall() == [(1, agency.day - 3), (2, agency.day)]  # for lsm.zone_changes
    old, new, count = one(db, "select auroc_before, auroc_after, new_landslides from lsm.verdicts")
    stored = (
        "select mean from lsm.performance_history "
        "where run_id = 1 and scheme = 'spatial' and metric = 'auroc_common'"
    )
    assert old == pytest.approx(one(db, stored), abs=0.005)
    assert new != old
    assert count == 10


def test_a_rollback_holds_until_a_person_publishes(db, agency, cli):
    assert "back to run 1" in cli("runs", "rollback", "agency").stdout
    db.execute("select lsm_core.settle_if_free('agency')")
    assert (night().result, status(db, "run_id")) == ("waiting", 1)
    assert one(db, "select run_id from lsm.latest_rain") == 1
    with pytest.raises(lsmdb.InputError, match="no run that was published before"):
        publishing.roll_back(db, "agency", None, False)
    assert "rolled back to run 1" in refusal_of_another_run(db, {})
    cli("runs", "publish", "agency")
    assert night().result == "unchanged"
    history = db.execute("select run_id, cause from lsm.publications order by published_at")
    assert history.fetchall() == [(1, "run"), (2, "refresh"), (1, "rollback"), (2, "publish")]


def test_shifted_coordinates_stop_at_the_gate_whoever_builds(db, agency, cli):
    agency.report(40, shift_m=300, source="shifted")
    assert night().result == "waiting"
    [summary] = json.loads(cli("refresh", "--json", status=3).stdout)["studies"]
    assert (summary["run_id"], summary["waiting_run_id"]) == (2, 3)
    assert "check their coordinates" in summary["reason"]
    db.execute("select lsm_core.settle_if_free('agency')")
    with pytest.raises(lsmdb.LsmdbError, match="did not pass the gate"):
        lsmdb.run(agency.folder / "agency.toml", out=agency.folder / "out")
    assert status(db, "state, run_id") == ("waiting", 2)
    assert "Run 3 stopped at the gate" in refusal_of_another_run(db, {"map:wet": str(uuid4())})
    assert "waiting" in cli("runs", "list").stdout


def test_a_stopped_run_outlasts_pruning_until_the_next_is_judged(db, agency):
    """What a `dbt build` does after one more edit."""
    with db.transaction(force_rollback=True):
        db.execute("update lsm.inventory_records set event = 'storm' where source = 'shifted'")
        db.execute("select lsm_core.take_snapshots('agency')")
        db.execute("select lsm_core.settle('agency')")
        assert one(db, "select count(*) from lsm.runs where status = 'pending'") == 1
        assert one(db, "select array_agg(run_id) from lsm.verdicts where objection > ''") == [3]


def test_bad_data_stops_its_study_alone_and_rain_is_still_followed(db, agency, cli):
    ledger.write_steps(db, "broken", [ledger.Step("dem", "load_dem"), ledger.Step("run", "runs")])
    done = cli("refresh", status=1)
    assert "broken: Error" in done.stderr
    assert "agency: Run" in done.stdout
    ledger.remove_study(db, "broken")
    db.execute("delete from lsm.inventory_records")
    agency.rain(1)
    assert night().result == "failed"
    state, error, day = status(db, "state, error, rain_day")
    assert (state, day) == ("failed", agency.day)
    assert "no landslide can be used" in error
    before = one(db, "select count(*) from lsm_core.products where stage = 'snapshots'")
    agency.report(1, shift_m=50_000, source="shifted")
    assert night().result == "failed"
    assert one(db, "select count(*) from lsm_core.products where stage = 'snapshots'") == before
    db.execute(
        "select lsm.restore_record(id) from lsm_core.shared_records where source is distinct from 'shifted'"
    )


def test_a_correction_refits_but_nothing_replaces_or_prunes_a_pinned_run(db, agency, cli):
    cli("runs", "pin", "agency", "--note", "Plan 2031")
    pinned = answers(db, "agency")
    wettest = int(agency.daily_mm[:, 0].argmax())
    agency.rain(agency.daily_mm[wettest] * 1.02, agency.first_day + wettest)
    assert "'gauges' was corrected" in status(db, "stale_reason")
    before = fits(db)
    assert night().result == "pinned"
    assert fits(db) - before
    assert "is pinned" in cli("runs", "publish", "agency", status=1).stderr
    assert "is pinned" in cli("study", "remove", "agency", "--yes", status=1).stderr
    with pytest.raises(psycopg.IntegrityError):
        db.execute("delete from lsm_core.studies")
    waiting = publishing.publish(db, "agency", None, force=True)
    assert publishing.prune(db, "agency", 1, dry_run=True) == [1, 3]
    assert "Pruned: 1, 3\n" in cli("runs", "prune", "agency", "--keep", 1).stdout
    assert {run for (run,) in db.execute("select run_id from lsm.runs")} == {2, waiting}
    publishing.roll_back(db, "agency", 2, False)
    assert answers(db, "agency") == pinned
    publishing.publish(db, "agency", waiting, force=True)


def test_an_export_that_cannot_fit_in_memory_is_refused(db, agency, monkeypatch, tmp_path):
    (limit := tmp_path / "memory.max").write_text("1000")
    monkeypatch.setattr("lsmdb.pipeline.room.CONTAINER_LIMITS", [limit])
    with pytest.raises(lsmdb.InputError, match="Generalising a map"):
        write_record(db, "agency", None, tmp_path / "plan", "EPSG:2056", 2000, print)
    assert not (tmp_path / "plan").exists()


def test_a_pinned_run_exports_with_no_patch_lowered_unannounced(db, agency, cli):
    folder, options = agency.folder / "plan", ["--min-area-m2", 2000, "--crs"]
    assert (
        "not meant for"
        in cli("runs", "export", "agency", folder, *options, "EPSG:27700", status=1).stderr
    )
    cli("runs", "export", "agency", folder, *options, "EPSG:2056")
    for line in (folder / "SHA256SUMS").read_text().splitlines():
        digest, name = line.split()
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest
    record = json.loads((folder / "record.json").read_text())
    assert (record["run_id"], record["note"]) == (2, "Plan 2031")
    assert one(db, "select settings -> 'inputs' from lsm.runs where run_id = 2") == record["files"]
    assert (folder / "report.html").exists()

    def cells(layer, column):
        meta, _, shapes, columns = pyogrio.raw.read(folder / "plan.gpkg", layer=layer)
        assert meta["crs"] == "EPSG:2056"
        columns = dict(zip(meta["fields"], columns, strict=True))
        back = rasterio.warp.transform_geom(meta["crs"], file.crs, list(shapely.from_wkb(shapes)))
        burnt = zip(back, columns[column].tolist(), strict=True)
        return rasterio.features.rasterize(burnt, file.shape, transform=file.transform)

    with rasterio.open(folder / "wet.tif") as file:
        scores = file.read(1).astype(float)
        true = np.where(np.isnan(scores), 0, np.digitize(scores, [0, 0.2, 0.4, 0.6, 0.8]))
        shown, small = cells("wet_classes", "class_rank"), cells("wet_small_patches", "class_rank")
        assert cells("wet_classes", "area_m2")[shown > 0].min() >= 2000
        assert (cells("wet_classes", "highest_class_rank") >= true).all()
    assert (true > shown).any()
    np.testing.assert_array_equal(small, np.where(true > shown, true, 0))
    assert len(pyogrio.raw.read(folder / "plan.gpkg", layer="landslides")[2]) == 310


def test_a_backup_gives_the_same_answers_elsewhere(db, agency, cli):
    file = agency.folder / "lsmdb.dump"
    cli("db", "backup", file)
    assert "not empty" in cli("db", "restore", file, status=1).stderr
    cut = agency.folder / "cut.dump"
    cut.write_bytes(file.read_bytes()[:-9000])
    with scratch_database(), connect() as other:
        assert "Nothing was restored" in cli("db", "restore", cut, status=1).stderr
        assert one(other, "select count(*) from lsm.runs") == 0
        cli("db", "restore", file)
        assert contents(other) == contents(db)
        assert answers(other, "agency") == answers(db, "agency")
        assert one(other, NOW) == one(db, NOW) > 0
        assert one(other, "select state from mine") == "current"
        assert night().result == "unchanged"


def test_a_shift_of_the_whole_inventory_breaks_every_limit(db, agency):
    db.execute("update lsm.inventory_records set geom = ST_Translate(geom, 0.012, 0.004)")
    outcome = night()
    for objection in ("AUROC falls", "two classes or more", "other ground", "fewer usable"):
        assert objection in outcome.reason
    old, new = (
        tiles.read_raster(db, find_run(db, "agency", run).keys["map:wet"], agency.grid) // 0.2
        for run in (outcome.run_id, outcome.waiting_run_id)
    )
    query = "select moved_share from lsm.verdicts where run_id = %s"
    expected = (abs(old - new) >= 2).sum() / np.isfinite(old).sum()
    assert one(db, query, outcome.waiting_run_id) == pytest.approx(expected, abs=1e-3)


def test_a_newer_database_is_refused_untouched(db, agency, cli):
    project = yaml.safe_load((assets.DBT_PROJECT / "dbt_project.yml").read_text())
    assert project["vars"]["lsmdb"]["lsmdb_version"] == lsmdb.__version__
    db.execute("update lsm_core.installation set version = '10.0.0'")
    before = contents(db)
    for command in (["refresh"], ["db", "upgrade"]):
        assert "newer lsmdb" in cli(*command, status=1).stderr
    assert contents(db) == before
