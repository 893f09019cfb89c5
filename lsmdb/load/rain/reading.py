"""A source's files as a rain record."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lsmdb.errors import InputError
from lsmdb.load import limits
from lsmdb.load.checksum import RAIN_GRIDS, kind_of, name_of, rain_files, readable
from lsmdb.load.crs import wrapped
from lsmdb.load.rain.amounts import choose_unit, in_millimetres, require_plausible
from lsmdb.load.rain.grids import read_grids
from lsmdb.load.rain.record import Found, RainRecord, Remarks
from lsmdb.load.rain.series import regular
from lsmdb.load.rain.tables import read_tables
from lsmdb.load.rain.timeline import find_timeline
from lsmdb.load.rain.unpacking import unpack
from lsmdb.study.rain_source import RainSource


def read_rain(source: RainSource) -> RainRecord:
    with readable(source), TemporaryDirectory() as scratch:
        paths = rain_files(source)

        def as_packed(message: str) -> str:
            """Name an unpacked file by the archive that it came from."""
            folder = re.escape(str(Path(scratch, "_"))[:-1]) + r"(\d+)"
            return re.sub(folder, lambda match: str(paths[int(match[1])]), message)

        files = [f for n, path in enumerate(paths) for f in unpack(path, Path(scratch, str(n)))]
        remarks = Remarks()
        try:
            record = _record(_find(files, source, remarks), source, remarks)
        except InputError as error:
            raise InputError(as_packed(str(error))) from None
    notes = [as_packed(note) for note in record.notes]
    for path in paths:  # notes go into the report, whose readers need not see the user's folders
        notes = [note.replace(str(path), path.name) for note in notes]
    return replace(record, notes=notes)


def _find(files: list[Path], source: RainSource, remarks: Remarks) -> Found:
    grids = [file for file in files if kind_of(file) in RAIN_GRIDS]
    if not grids:
        return read_tables(files, source, remarks)
    if tables := [file for file in files if kind_of(file) not in RAIN_GRIDS]:
        raise InputError(
            f"{name_of(source)} has both grids ({grids[0].name}) and tables ({tables[0].name}). "
            f"Choose one kind in `path`, with a pattern such as '*{grids[0].suffix}'."
        )
    if source.gauges or source.location:
        raise InputError(f"{grids[0]} is a grid, and has no `gauges` or `location`. Remove that.")
    return read_grids(grids, source, remarks)


def _record(found: Found, source: RainSource, remarks: Remarks) -> RainRecord:
    if found.bounded_s:
        update = {"stamp": "start", "step_minutes": found.bounded_s // 60}
        source = source.model_copy(update=update)
    timeline = find_timeline(found.stamps, found.readings, source)
    unit = choose_unit(found, source)
    series, room = [], limits.RAIN_INTERVALS
    for readings in found.readings:
        readings = in_millimetres(readings, unit, timeline.step_s, remarks)
        first, table = regular(readings, timeline, room, remarks)
        room -= table.size
        series += [_trimmed(first, values) for values in np.ascontiguousarray(table.T)]
    notes = require_plausible([mm for _, mm in series], found, source, unit, timeline.step_s)
    sites = found.sites.assign(lon=wrapped(found.sites.lon.to_numpy(float)))
    return RainRecord(
        timeline.step_s,
        timeline.origin_s,
        timeline.timezone,
        sites,
        series,
        found.lattice,
        remarks.notes() + notes,
    )


def _trimmed(first: int, values: np.ndarray) -> tuple[int, np.ndarray]:
    """From the first reading to the last."""
    known = np.flatnonzero(~np.isnan(values))
    start, end = (int(known[0]), int(known[-1]) + 1) if len(known) else (0, 0)
    return first + start, values[start:end]
