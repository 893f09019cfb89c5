"""Loading rain beside COPY, rain predictors beside pandas, and a day's map beside a full one."""

import gzip
import sys
import tempfile
import timeit
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from psycopg import Connection
from scipy.spatial import KDTree

import lsmdb
from benchmarks.inventory import wall_s
from lsmdb.db import frames, ledger, rain
from lsmdb.db.connect import connect, database_url
from lsmdb.db.runs import find_run
from lsmdb.pipeline.days import map_on
from lsmdb.pipeline.predicting import predict
from tests.databases import scratch_database
from tests.sites import EXAMPLES

DATA = Path(__file__).parents[2] / "shared" / "data"
SAMPLES = 100_000


def loading(db: Connection, folder: Path) -> dict[str, Any]:
    """COPY gets the rows unpacked and cleaned, and a table without an index."""
    liguria = DATA / "liguria_rainfall"
    with (folder / "rows.txt").open("w") as rows:
        for gauge, path in enumerate(sorted((liguria / "rainfall").iterdir())):
            lines = gzip.decompress(path.read_bytes()).decode().replace('"', "").splitlines()[1:]
            rows.writelines(
                f"{gauge}|20{line}\n" for line in lines if "NA" not in line and line[-1] != "|"
            )
    db.execute("create table peer (gauge int, time timestamptz, mm real)")
    options: list[str | Path] = [
        "--gauges",
        liguria / "table_of_raingauges.csv",
        "--gauge-id",
        "ID_rain_gauge",
        "--unit",
        "mm",
    ]
    options += ["--stamp", "end", "--date-format", "%y-%m-%d %H:%M:%S%z"]
    command = Path(sys.executable).with_name("lsmdb")
    return {
        "work": "Load Liguria's 13.7 million readings",
        "peer": "a bare COPY",
        "peer_s": wall_s(
            "psql", database_url(), "-c", f"\\copy peer from '{rows.name}' delimiter '|'"
        ),
        "lsmdb_s": wall_s(command, "rainfall", "import", "liguria", liguria / "rainfall", *options),
        "target": 0.5,
        "note": "",
    }


def predictors(db: Connection) -> dict[str, Any]:
    """One- and five-day sums at the nearest gauge. The script does not look further where it has a gap."""
    source = rain.shared(db, "liguria")
    assert source
    sites = frames.read_frame(db, "select site_no, lon, lat from lsm_core.rain_sites order by 1")
    series = [rain.read_series(db, source, int(site)) for site in sites["site_no"]]
    table = pd.DataFrame(
        {
            n: pd.Series(mm, first // 3600 + np.arange(len(mm)))
            for n, (mm, first) in enumerate(series)
        }
    )
    random = np.random.default_rng(0)
    places = sites[["lon", "lat"]].to_numpy()[random.integers(len(sites), size=SAMPLES)]
    places += random.normal(0, 0.02, places.shape)
    hours = random.integers(table.index[-40_000], table.index[-1_000], SAMPLES)

    def script() -> list[np.ndarray]:
        scale = [np.cos(np.radians(44)), 1]
        nearest = KDTree(sites[["lon", "lat"]] * scale).query(places * scale)[1]
        return [
            table.rolling(n).sum().to_numpy()[hours - 1 - table.index[0], nearest]
            for n in (24, 120)
        ]

    def ours() -> None:
        db.execute(
            "select rain.mm from lsm_core.rain_query(%s, '{}', '{rain_1d,rain_5d}') as query, ("
            "  select array_agg(ST_Point(x, y, 4326)), array_agg(to_timestamp(s)) "
            "  from unnest(%b::float8[], %b::float8[], %b::float8[]) as place (x, y, s)"
            ") as asked (places, untils), lsm_core.rain_of(query, places, untils, false) as rain",
            [source.source_id, *places.T.tolist(), (hours * 3600.0).tolist()],
        )

    return {
        "work": f"Two rain predictors for {SAMPLES:,} dated samples",
        "peer": "pandas, in memory",
        "peer_s": min(timeit.repeat(script, repeat=3, number=1)),
        "lsmdb_s": timeit.timeit(ours, number=1),
        "target": 2,
        "note": "",
    }


def a_days_map(db: Connection, folder: Path) -> dict[str, Any]:
    """Hong Kong at 20 m. Both start from stored tiles, and the full one stores its map."""
    text = (EXAMPLES / "hong_kong.toml").read_text().replace("[grid]", "[grid]\nresolution_m = 20")
    (folder / "study.toml").write_text(text)
    run = find_run(db, lsmdb.run(folder / "study.toml", DATA / "hong_kong", folder / "out").study)
    db.execute("delete from lsm_core.products where key = %s", [run.keys["map:rain"]])
    [job] = [each for each in ledger.unfinished_jobs(db, run.study) if each.step == "map:rain"]

    def full() -> None:
        with db.transaction(force_rollback=True):
            ledger.claim(db, job)
            predict(db, job)

    return {
        "work": "A day's map of 7.6 million cells",
        "peer": "lsmdb's full prediction",
        "peer_s": min(timeit.repeat(full, repeat=3, number=1)),
        "lsmdb_s": min(
            timeit.repeat(
                lambda: list(map_on(db, run, "rain", date(2008, 6, 7))[0]), repeat=3, number=1
            )
        ),
        "target": 5,
        "note": "",
    }


def measure() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name, scratch_database(), connect() as db:
        return [loading(db, Path(name)), predictors(db), a_days_map(db, Path(name))]
