"""What a study's remaining work needs in memory and on disk, told or refused before it starts.

Each need is an estimate, which is told, and a least amount, which alone can refuse. The figures are
measured; docs/scaling.md lists them.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from psycopg import Connection

from lsmdb.db import server
from lsmdb.db.connect import Say, external_url
from lsmdb.db.ledger import Job
from lsmdb.db.tiles import SIDE
from lsmdb.errors import InputError
from lsmdb.terrain import catalogue
from lsmdb.terrain.limits import takes_whole_grid

TOLD_FROM_BYTES = 2 * 10**9
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_FEWEST_TILES = 32  # a smaller grid needs too little to ask
_PROCESS_BYTES = 400 * 10**6
_SURE_SHARE = 0.6  # of an estimate of memory
# Bytes for each cell, or for each row of a sample.
_GRID, _FLOW_SCRATCH, _FLOW_LINKS, _WHOLE_GRID = 4, 85, 3, 65
_ROW, _PREDICTOR, _SPLINE = 250, 32, 15
_ROW_ON_DISK, _PREDICTOR_ON_DISK = 200, 8
_COARSER = "set a larger `resolution_m` under [grid]"


@dataclass(frozen=True)
class Need:
    what: str
    about: float
    least: float
    fix: str


class Room:
    """Asked between jobs, since the land's size is known once it is loaded, and a sample's later."""

    def __init__(self, connection: Connection, places: dict[str, str], say: Say) -> None:
        self._connection, self._places, self._say = connection, places, say
        self._known: set[object] = set()

    def check(self, jobs: list[Job]) -> None:
        """`jobs` are all that are unfinished."""
        waiting = {str(job.key): job for job in jobs}
        dem = next((job.parents["dem"] for job in jobs if "dem" in job.parents), None)
        if dem and dem not in waiting and dem not in self._known:
            self._known.add(dem)
            self._check_grid(dem, jobs)
        for job in jobs:
            is_new = job.stage == "fit" and job.key not in self._known
            if is_new and (rows := self._rows(job.parents["samples"], waiting)):
                self._known.add(job.key)
                self._check_fit(job, rows, waiting)

    def _check_grid(self, dem: str, jobs: list[Job]) -> None:
        [(tiles, dem_bytes, extent)] = self._connection.execute(
            "select count(*), sum(pg_column_size(rast)), max(width::bigint * height) "
            "from lsm_core.tiles inner join lsm_core.grids using (key) where key = %s",
            [dem],
        )
        if tiles < _FEWEST_TILES:
            return
        self._require_disk(_grids_need(tiles * SIDE**2, dem_bytes, jobs))
        if _routes_flow(jobs):  # steep ground has hardly any links, so this never refuses
            about = _PROCESS_BYTES + tiles * SIDE**2 * _FLOW_LINKS
            fix = f"Leave out the flow factors, or {_COARSER}."
            self._require_memory(Need("Joining the flow between blocks", about, 0, fix))
        for name in _on_whole_grid(jobs):
            about, fix = extent * _WHOLE_GRID, f"Leave it out, or {_COARSER}."
            what = f"'{name}', which takes the whole grid,"
            self._require_memory(Need(what, _PROCESS_BYTES + about, about * _SURE_SHARE / 2, fix))

    def _rows(self, samples: str, waiting: dict[str, Job]) -> int:
        """The rows of a sample, or its absences while it is not drawn. 0 while neither is known."""
        if (job := waiting.get(samples)) is None:
            query, key = "select max(sample_id) from lsm_core.samples where key = %s", samples
        elif job.settings["every_cell"] and not (
            job.settings["spacing_m"] or "strata" in job.parents
        ):
            key = job.parents["sample_masks"]
            query = (
                "select sum(bit_count(landslide_free)) from lsm_core.sample_masks where key = %s"
            )
        else:
            return int(job.settings["count"] or 0)
        [(rows,)] = self._connection.execute(query, [key])
        return int(rows or 0)

    def _check_fit(self, job: Job, rows: int, waiting: dict[str, Job]) -> None:
        what = f"{self._places.get(job.step, job.step).split(',')[0]}, on {rows:,} rows,"
        fewer = "Draw fewer rows, with `ratio` or a number of `absences` under [samples]"
        if job.parents["samples"] in waiting:
            about = rows * (_ROW_ON_DISK + _PREDICTOR_ON_DISK * len(job.settings["predictors"]))
            self._require_disk(Need(f"The sample of {what}", about, about / 3, f"{fewer}."))
        splines, sure_splines = _splines(job.settings, set(job.group("classes")))
        table = _ROW + _PREDICTOR * len(job.settings["predictors"])
        # A dated fit leaves out the rows that found no rain.
        sure = rows * _SURE_SHARE / (2 if "times" in job.parents else 1)
        about = _PROCESS_BYTES + rows * (table + _SPLINE * splines)
        fix = f'{fewer}, or use learner = "glm".' if splines else f"{fewer}."
        self._require_memory(Need(what, about, sure * (table + _SPLINE * sure_splines), fix))

    def _require_memory(self, need: Need) -> None:
        self._require(need, "of memory", memory_bytes(), "this process can have")

    def _require_disk(self, need: Need) -> None:
        if external_url():
            self._require(need, "on the database server's disk", None, "")
            return
        # Deleted tiles and scratch leave room inside their files, which is used again.
        [(inside,)] = self._connection.execute(
            "select pg_total_relation_size('lsm_core.tiles') + pg_total_relation_size('lsm_core.scratch') "
            "- coalesce(sum(pg_column_size(rast)), 0) from lsm_core.tiles"
        )
        free = shutil.disk_usage(home := server.home()).free + inside
        self._require(need, "of disk", free, f"{home} has room for")

    def _require(self, need: Need, kind: str, there: int | None, whose: str) -> None:
        text = f"{need.what} needs about {need.about / 1e9:,.1f} GB {kind}"
        if there is not None and need.about > there:
            text += f", and {whose} {there / 1e9:,.1f} GB"
            if need.least > there:
                raise InputError(f"{text}. {need.fix}")
            self._say(f"{text}. It may not fit. {need.fix}")
        elif need.about >= TOLD_FROM_BYTES:
            self._say(text)


def memory_bytes() -> int:
    """The machine's memory, or less in a container."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # there is none, or it says "max"
            limits.append(int(Path(file).read_text()))
    return min(limits)


def _grids_need(cells: int, dem_bytes: int, jobs: list[Job]) -> Need:
    """Only factors are sure to cover all land, and they pack hardly better than their DEM."""
    factors = [job.settings["factor"] for job in jobs if job.stage == "terrain"]
    stages = ("terrain", "distance", "load_raster", "tiles", "predict", "difference", "reach")
    grids = sum(job.stage in stages for job in jobs)
    return Need(
        f"The study, with {grids} layers and maps of {cells / 1e6:,.0f} million cells,",
        cells * (_GRID * grids + _FLOW_SCRATCH * _routes_flow(jobs)),
        0.7 * dem_bytes * len(factors),
        f"Free some space, move LSMDB_HOME to a larger disk, use fewer factors, or {_COARSER}.",
    )


def _routes_flow(jobs: list[Job]) -> bool:
    factors = (catalogue.find(job.settings["factor"]) for job in jobs if job.stage == "terrain")
    return any(each and each.group in (catalogue.FLOW, catalogue.POSITION) for each in factors)


def _on_whole_grid(jobs: list[Job]) -> Iterator[str]:
    for job in jobs:
        if job.stage in ("watersheds", "neighbours") or (
            job.stage == "terrain" and takes_whole_grid(job.settings["factor"])
        ):
            yield job.step.split(":", 1)[-1]


def _splines(settings: dict[str, Any], classes: set[str]) -> tuple[int, int]:
    """The basis functions of the largest gam in a model, and those that no screening can drop."""
    options = settings["options"]
    if settings["learner"] != "gam":
        return max(
            (_splines(each, classes) for each in settings["members"].values()), default=(0, 0)
        )
    curves = set(settings["predictors"]) - classes - set(options.get("polynomial", ()))
    count = len(curves) * options.get("n_splines", 10)
    return count, 0 if "screen" in options else count
