"""Faults in full, on a private server of its own: python -m benchmarks.faults [NAME ...]

Each check raises unless the published result stays whole and the next run gives the undisturbed one.
`full_disk` mounts a small tmpfs, and so needs Linux and root.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pytest

import lsmdb
from benchmarks.trial import Trial
from lsmdb.db import connect, server
from tests.agency import Agency
from tests.databases import scratch_database
from tests.faults import LSMDB, answers, drop_connections, reading, row_counts

KILLS = 20


def tell(what: str, status: int, log: str) -> None:
    print(f"{what}: status {status}, after {log.strip().splitlines()[-1:]}", flush=True)


def kills(folder: Path, _: server.PrivateServer) -> None:
    """Evenly over the run's time, measured from the last line of progress before each."""
    with scratch_database():
        trial, killed = Trial(folder), 0
        for point in range(KILLS):
            moment = trial.seconds * (point + 0.5) / KILLS
            passed = [0.0, *(at for _, at in trial.lines if at < moment)]
            delay_s, status = moment - passed[-1], 0
            while not status:  # this run was quicker, and had ended
                status, log = trial.disturb(len(passed) - 1, delay_s, subprocess.Popen.kill)
                delay_s /= 2
            killed += status == -signal.SIGKILL
            tell(f"kill -9 at {moment:.1f} s", status, log)
        assert killed == KILLS


def dropped_connection(folder: Path, _: server.PrivateServer) -> None:
    def drop(_: Any) -> None:
        with connect.connect() as db:
            drop_connections(db)

    with scratch_database():
        trial = Trial(folder)
        for start in ("Computing", "Building in SQL", "Fitting", "Mapping", "Writing"):
            status, log = trial.disturb(trial.line(start), 0, drop)
            assert status == 1
            tell(f"dropped at '{start}'", status, log)


def killed_server(folder: Path, private: server.PrivateServer) -> None:
    def kill(_: Any) -> None:
        postmaster = int((private.data / "postmaster.pid").read_text().split()[0])
        with connect.connect() as db:
            others = db.execute("select pid from pg_stat_activity").fetchall()
        for (pid,) in [(postmaster,), *others]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    trial = Trial(folder)
    for start in ("Computing", "Fitting", "Mapping"):
        status, log = trial.disturb(trial.line(start), 0, kill)
        assert status == 1
        tell(f"server killed at '{start}'", status, log)


@contextmanager
def small_disk(folder: Path, size: str) -> Iterator[None]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", folder], check=True)


def full_disk(folder: Path, private: server.PrivateServer) -> None:
    def fill(disk: Path, spare: int, _: Any) -> None:
        space = os.statvfs(disk)
        with (disk / "ballast").open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, space.f_bavail * space.f_frsize - spare)

    disk, out = folder / "disk", folder / "out"
    with small_disk(disk, "400m"), small_disk(out, "20m"):
        cramped = server.PrivateServer(disk / "home")
        cramped.home.mkdir()
        for programs in private.home.glob("postgresql-*"):
            (cramped.home / programs.name).symlink_to(programs)
        with using(cramped):
            trial = Trial(folder, out)
            for where, spare in [
                (disk, 0),
                (disk, 300_000),
                (out, 0),
                (out, 100_000),
                (out, 400_000),
            ]:
                with connect.connect() as db:
                    db.execute("vacuum full")
                status, log = trial.disturb(
                    1,
                    0,
                    partial(fill, where, spare),
                    (where / "ballast").unlink,
                )
                tell(f"{where.name} full but for {spare:,} bytes", status, log)


def rivals(folder: Path, _: server.PrivateServer) -> None:
    """Two of each command at once give the rows that one gives, while a reader looks on."""

    def scene(copies: int) -> list[Any]:
        (place := folder / str(copies)).mkdir()
        with scratch_database(), connect.connect() as db:
            agency = Agency(db, place)
            lsmdb.run(study := agency.study(), out=place / "out")
            states = [(answers(db, "agency"), row_counts(db))]
            with reading("agency") as seen, ThreadPoolExecutor() as pool:
                for command in (
                    ["dbt", "build"],
                    ["refresh"],
                    ["run", study, "--out", place / "out"],
                ):
                    agency.rain(3)
                    agency.report(10)
                    run = partial(subprocess.run, capture_output=True, text=True)
                    for done in pool.map(run, [[LSMDB, *command]] * copies):
                        assert done.returncode == 0, done.stdout + done.stderr
                    states.append((answers(db, "agency"), row_counts(db)))
            assert set(seen) == {each for each, _ in states}, set(seen)
            print(f"{copies} at once: reads of each run {list(Counter(seen).values())}", flush=True)
            return states

    assert scene(2) == scene(1)


@contextmanager
def using(private: server.PrivateServer) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LSMDB_DATABASE_URL", raising=False)
        patch.setenv("LSMDB_HOME", str(private.home))
        try:
            connect.connect(print).close()
            yield
        finally:
            private.stop()


def main() -> None:
    checks = {
        each.__name__: each
        for each in (kills, dropped_connection, killed_server, full_disk, rivals)
    }
    with tempfile.TemporaryDirectory(prefix="lsmdb-faults-") as name:
        Path(name).chmod(0o755)  # under root, another account runs the server
        with using(private := server.PrivateServer(Path(name, "home"))):
            for check in sys.argv[1:] or checks:
                started = time.monotonic()
                (folder := Path(name, check)).mkdir()
                checks[check](folder, private)
                print(f"{check} passed in {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
