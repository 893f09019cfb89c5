"""Estimates of memory and disk: what is told, what is refused, and how early."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import lsmdb
from lsmdb.db import ledger
from lsmdb.pipeline import room
from lsmdb.pipeline.run import StudyJob
from tests import sites
from tests.sites import one
from tests.stages import made_without_dbt

FACTORS = ["slope", "northness", "plan_curvature", "tpi_100m"]


@pytest.fixture
def container(tmp_path, monkeypatch):
    monkeypatch.setattr(room, "CONTAINER_LIMITS", [tmp_path / "absent", tmp_path / "limit"])
    return (tmp_path / "limit").write_text


@pytest.fixture
def private_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(room, "_FEWEST_TILES", 1)
    monkeypatch.setattr(room, "external_url", lambda: None)
    return lambda free: monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(free=free)
    )


def loaded(db, folder, more, dem=None):
    """With only the DEM made: a check that gives what it tells, and the jobs to come."""
    graph = StudyJob(sites.write_site(folder, dem=dem, more=more), out=folder / "out").graph
    rest = made_without_dbt(db, graph)
    next(rest)

    def check():
        told = []
        room.Room(db, graph.places, told.append).check(ledger.unfinished_jobs(db, "site"))
        return told

    return check, rest


def model(learner, absences):
    return (
        f'[samples.many]\nabsences = {absences}\n[models.big]\nlearner = "{learner}"\n'
        f'sample = "many"\npredictors = {[f"tpi_{20 + 10 * n}m" for n in range(15)]}'
    )


def test_the_disk_is_refused_only_when_the_factors_cannot_fit(db, tmp_path, private_disk):
    dem = np.pad(sites.hills(), ((0, 700), (0, 700)), "reflect")
    dem += np.random.default_rng(0).random(dem.shape, "float32")
    check, rest = loaded(db, tmp_path, f"[models.all]\npredictors = {FACTORS}", dem)
    private_disk(10**6)
    with pytest.raises(
        lsmdb.InputError, match=r"8 layers and maps of 1 million cells.*resolution_m"
    ):
        check()
    private_disk(17 * 10**6)
    assert "may not fit" in check()[0]
    private_disk(10**9)
    assert check() == []
    list(rest)
    stored = one(db, "select sum(pg_column_size(rast)) from lsm_core.tiles")
    assert stored * 4 / 5 > 15 * 10**6  # so the disk that passed was nearly too small


def test_the_carpathian_size_fits_a_glm_and_no_gam_in_a_container(db, tmp_path, container):
    container(str(4 * 10**9))
    [told] = loaded(db, tmp_path, model("glm", 4_200_000))[0]()
    assert told.startswith("models.big, on 4,200,000 rows, needs about 3.") and "fit" not in told
    check, _ = loaded(db, tmp_path, model("gam", 4_200_000))
    with pytest.raises(lsmdb.InputError, match=r'can have 4\.0 GB.*learner = "glm"'):
        check()
    container("max")
    assert room.memory_bytes() > 10**9


def test_a_server_by_url_is_told_what_is_needed(db, tmp_path, monkeypatch):
    monkeypatch.setattr(room, "_FEWEST_TILES", 1)
    monkeypatch.setattr(room, "TOLD_FROM_BYTES", 0)
    monkeypatch.setattr(room, "external_url", lambda: "postgresql://")
    disk, links, memory = loaded(db, tmp_path, '[models.all]\npredictors = ["valley_depth"]')[0]()
    assert "on the database server's disk" in disk and "'valley_depth', which takes" in memory
    assert links.startswith("Joining the flow between blocks needs about 0.4 GB")


def test_a_run_on_every_cell_stops_before_its_fit_and_leaves_nothing(db, tmp_path, container):
    ledger.remove_study(db, "site")
    container(str(10**7))
    study = sites.write_site(tmp_path, more=model("gam", '"all"'))
    with pytest.raises(lsmdb.InputError, match=r"models.big, on \d\d,\d{3} rows, needs about"):
        lsmdb.run(study, out=tmp_path / "out", progress=False)
    assert one(db, "select count(*) from lsm_core.products") == 0
