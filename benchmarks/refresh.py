"""A night with only new rain, beside a full run of the same study."""

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from lsmdb.db.connect import connect
from tests.agency import MODEL, Agency
from tests.databases import scratch_database
from tests.faults import LSMDB

SIDE, LANDSLIDES = 1_000, 1_500


def command_s(*arguments: Any) -> float:
    started = time.monotonic()
    subprocess.run([LSMDB, *arguments], check=True, capture_output=True)
    return time.monotonic() - started


def measure() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name, scratch_database(), connect() as db:
        agency = Agency(db, Path(name), SIDE, LANDSLIDES)
        full_s = command_s("run", agency.study(more=MODEL), "--out", Path(name, "out"))
        nights = []
        for _ in range(3):
            agency.rain(12)
            nights.append(command_s("refresh"))
        agency.rain(12)
        target = Path(name, "target")
        command_s("dbt", "run", "--target-path", target)
        dbt_s = json.loads((target / "run_results.json").read_text())["elapsed_time"]
        [(run_id, day)] = db.execute("select run_id, rain_day from lsm.latest_rain")
        assert (run_id, day) == (1, agency.day)
    shared = {"peer": "a full `lsmdb run`", "peer_s": full_s, "target": 10}
    work = f"A night with only new rain, {SIDE:,} × {SIDE:,} cells"
    return [
        shared
        | {"work": f"{work}: `lsmdb refresh`", "lsmdb_s": min(nights), "note": "the whole command"},
        shared
        | {"work": f"{work}: dbt's models", "lsmdb_s": dbt_s, "note": "without start-up and tests"},
    ]
