"""Terrain factors beside SAGA and pyflwdir: python -m benchmarks.terrain

Times are wall seconds on a million cells of 10 m, with all cores. SAGA runs once, and its time
includes reading and writing its grids. lsmdb and pyflwdir get arrays, start from the bare DEM in
every run, and count the least of three runs.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyflwdir

from benchmarks import terrain_saga as tools
from lsmdb.terrain import Terrain

SIDE, CELL_M = 1000, 10.0
CURVATURES = [f"{kind}_curvature" for kind in ("plan", "profile", "total", "longitudinal", "cross")]
BASIC = [
    *("hillshade", "slope", "aspect", "longitudinal_curvature", "cross_curvature", "convergence"),
    *("catchment_area", "twi", "ls_factor", "channel_base_level", "height_above_channel"),
    *("valley_depth", "relative_slope_position"),
]
TOOLS = {
    "Slope, aspect and five curvatures": (tools.morphometry(), ["slope", "aspect", *CURVATURES]),
    "Basic terrain analysis": (tools.compound(), BASIC),
    "TPI, 500 m": (tools.tpi(500), ["tpi_500m"]),
    "Convergence, 100 m": (tools.convergence(100, CELL_M), ["convergence_100m"]),
    "Convergence, 500 m": (tools.convergence(500, CELL_M), ["convergence_500m"]),
    "SWI and catchment slope": (tools.wetness("dem"), ["swi", "catchment_slope"]),
    "Normalised height": (tools.relative_heights(), ["normalized_height"]),
}
FIRST_USE = """
import sys, time
import numpy as np
start = time.perf_counter()
from lsmdb.terrain import Terrain
dict(Terrain(np.random.default_rng(0).integers(1, 9, (32, 32)), 10).factors(sys.argv[1:]))
print(time.perf_counter() - start)
"""


def hills() -> np.ndarray:
    """Fractal hills with a mean slope near 25°, and thousands of pits to fill."""
    frequency = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE))
    noise = np.fft.rfft2(np.random.default_rng(0).normal(size=(SIDE, SIDE)))
    dem = np.fft.irfft2(noise / (frequency + 1 / SIDE) ** 2.2)
    dem *= 0.47 / np.hypot(*np.gradient(dem, CELL_M)).mean()
    return (dem - dem.min() + 200).astype(np.float32)


def seconds(work: Callable[[], object]) -> float:
    work()  # compiles
    return min(timeit.repeat(work, number=1, repeat=3))


def derive(dem: np.ndarray, names: list[str], flow: str = "mfd") -> float:
    """Multiple flow is what SAGA's tools use, and the slowest of the three methods."""
    return seconds(lambda: dict(Terrain(dem, CELL_M, flow=flow).factors(names)))


def first_use(names: list[str]) -> str:
    """Imports and compilation in a new process, with an empty cache and then with a full one."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_USE, *names]
        run = partial(subprocess.check_output, command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        cold, warm = float(run()), float(run())
    return f"Start-up, not counted: {cold:.1f} s the first time, which compiles, then {warm:.1f} s."


def row(work: str, peer: str, peer_s: float, lsmdb_s: float, target: float, note: str = "") -> dict:
    return dict(work=work, peer=peer, peer_s=peer_s, lsmdb_s=lsmdb_s, target=target, note=note)  # noqa: C408


def beside_saga(dem: np.ndarray) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        saga = tools.Saga(Path(folder), dem, CELL_M)
        rows = [
            row(work, f"SAGA {' '.join(tool.split()[:2])}", saga.run(tool), derive(dem, names), 3)
            for work, (tool, names) in TOOLS.items()
        ]
    every = list(dict.fromkeys(name for _, names in TOOLS.values() for name in names))
    total_s = sum(result["peer_s"] for result in rows)
    return [*rows, row("All of these", "SAGA", total_s, derive(dem, every), 40, first_use(every))]


def beside_pyflwdir(dem: np.ndarray) -> list[dict[str, Any]]:
    peer_s = seconds(lambda: pyflwdir.from_dem(dem).upstream_area())
    notes = {"d8": first_use(["catchment_area"]), "dinf": "pyflwdir has only D8."}
    return [
        row(
            f"Fill, route and accumulate, {flow}",
            "pyflwdir",
            peer_s,
            derive(dem, ["catchment_area"], flow),
            2,
            note,
        )
        for flow, note in notes.items()
    ]


def window_growth(dem: np.ndarray) -> list[dict[str, Any]]:
    return [
        row(
            f"{kind}_2000m",
            f"lsmdb's {kind}_200m",
            derive(dem, [f"{kind}_200m"]),
            derive(dem, [f"{kind}_2000m"]),
            0.25,
            "The window is 100 times as large, so a cost in proportion would give 0.01×.",
        )
        for kind in ("tpi", "convergence", "relief")
    ]


def measure() -> list[dict[str, Any]]:
    dem = hills()
    return beside_saga(dem) + beside_pyflwdir(dem) + window_growth(dem)


if __name__ == "__main__":
    for result in measure():
        print(
            "{work}: {lsmdb_s:.3f} s against {peer_s:.3f} s for {peer}, {ratio:.2f}× "
            "(target {target}×). {note}".format(
                **result, ratio=result["peer_s"] / result["lsmdb_s"]
            )
        )
