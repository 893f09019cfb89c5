"""Rank correlation of each terrain factor with SAGA's on real DEMs, as a Markdown table.

python -m benchmarks.terrain_agreement DATA [--keep FOLDER]

Both programs get the sea as nodata: thousands of equal cells would raise every correlation.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
from scipy.ndimage import binary_erosion
from scipy.stats import spearmanr

from benchmarks import terrain_saga as tools
from lsmdb.terrain import Terrain

DEMS = {
    "Ecuador, 10 m": "ecuador_rbsf/dem.tif",
    "Balakot, 29 m": "pakistan_balakot/AW3D30.tif",
    "Lantau, 36 m": "hong_kong/dem_lantau_36m.tif",
    "Hong Kong, 70 m": "hong_kong/dem_70m.tif",
}


class Pair(NamedTuple):
    factor: str
    saga: np.ndarray
    target: float | None = None
    note: str = ""
    flow: str = "dinf"


def _run_tools(saga: tools.Saga, cell_m: float) -> None:
    """Each command, unless the grid that it writes is there already."""
    commands = {
        "slope": tools.morphometry(),
        "least": "ta_morphometry 0 -ELEVATION dem.sgrd -C_MINI least -C_MAXI most",
        "shade": "ta_lighting 0 -ELEVATION dem.sgrd -SHADE shade",
        "convergence": "ta_morphometry 1 -ELEVATION dem.sgrd -RESULT convergence",
        # SAGA compares this threshold with a slope in radians.
        "mbi": f"ta_morphometry 10 -DEM dem.sgrd -MBI mbi -TSLOPE {math.radians(15)}",
        "tpi": tools.tpi(500),
        "convergence_100": tools.convergence(100, cell_m),
        "convergence_500": tools.convergence(500, cell_m),
        "relief": "statistics_grid 1 -GRID dem.sgrd -RANGE relief -KERNEL_RADIUS 5",
        "filled": "ta_preprocessor 5 -ELEV dem.sgrd -FILLED filled -MINSLOPE 0.01",
        **{
            flow: f"ta_hydrology 0 -ELEVATION filled.sgrd -FLOW {flow} -METHOD {method}"
            for flow, method in {"d8": 0, "dinf": 3, "mfd": 4, "triangles": 5}.items()
        },
        "twi_dinf": "ta_hydrology 20 -SLOPE slope.sgrd -AREA dinf.sgrd -TWI twi_dinf -CONV 1",
        "ls_dinf": "ta_hydrology 22 -SLOPE slope.sgrd -AREA dinf.sgrd -LS ls_dinf -CONV 1",
        "swi_filled": tools.wetness("filled"),
        "swi_dem": tools.wetness("dem"),
        "normalized": tools.relative_heights(),
        "twi": tools.compound(),
    }
    for grid, command in commands.items():
        if not saga.has(grid):
            saga.run(command)


def _pairs(saga: tools.Saga, cell_m: float) -> Iterator[Pair]:
    read = saga.read
    slope = read("slope")
    yield Pair("slope", np.degrees(slope), 0.999)
    yield Pair("northness", np.cos(read("aspect")))
    yield Pair("eastness", np.sin(read("aspect")))
    yield Pair("longitudinal_curvature", read("long"), 0.999)
    yield Pair("cross_curvature", read("cross"), 0.999)
    # SAGA 8.5 halves zxx and zyy in its plan, profile and total curvatures. Its other outputs give
    # the true ones.
    plan = read("cross") / np.where(slope > 0, np.tan(slope), np.inf)
    least, most = read("least"), read("most")
    twist = read("total") - (least + most) ** 2 / 2 - (most - least) ** 2 / 4  # zxy²
    for name, true, note in (
        ("plan", plan, "cross-sectional / tan slope"),
        ("profile", read("long") * np.cos(slope) ** 3, "longitudinal × cos³ slope"),
        ("total", 4 * read("total") - 6 * twist, "solved from total, minimal and maximal"),
    ):
        yield Pair(f"{name}_curvature", true, 0.999, note)
        yield Pair(f"{name}_curvature", read(name), 0.999, "its output of that name")
    yield Pair("hillshade", np.cos(read("shade")).clip(0))
    yield Pair("convergence", read("convergence"), 0.99, "all cells")
    inner = binary_erosion(np.isfinite(slope), np.ones((3, 3)))
    yield Pair("convergence", np.where(inner, read("convergence"), np.nan), 0.99, "off the edges")
    yield Pair("mass_balance", read("mbi"))
    yield Pair("tpi_500m", read("tpi"), 0.999)
    yield Pair("convergence_100m", read("convergence_100"), 0.99)
    yield Pair("convergence_500m", read("convergence_500"), 0.99)
    yield Pair(f"relief_{5 * cell_m + 0.001:.3f}m", read("relief"), note="5 cells")
    for flow in ("dinf", "d8", "mfd"):
        yield Pair("catchment_area", read(flow), note=f"{flow}, filled DEM", flow=flow)
    # SAGA's D-infinity follows the aspect. Its triangular method has Tarboton's facets.
    yield Pair("catchment_area", read("triangles"), note="triangular, filled DEM; dinf here")
    for name, grid in {"twi": "twi", "ls_factor": "ls"}.items():
        yield Pair(name, read(f"{grid}_dinf"), 0.95, "dinf, filled DEM")
        yield Pair(name, read(grid), 0.95, "mfd, Basic Terrain Analysis", "mfd")
    for dem, target, note in (("filled", 0.95, "filled DEM"), ("dem", None, "pits left in")):
        yield Pair("swi", read(f"swi_{dem}"), target, note)
        yield Pair("catchment_slope", np.degrees(read(f"catchment_slope_{dem}")), target, note)
    yield Pair("normalized_height", read("normalized"), 0.95)
    yield Pair("channel_base_level", read("base"), 0.9)
    yield Pair("height_above_channel", read("above"), 0.9)
    yield Pair("valley_depth", read("depth"), 0.9)
    yield Pair("relative_slope_position", read("rsp"), 0.9)


def compare(path: Path, folder: Path) -> Iterator[tuple[Pair, float, float]]:
    """Each pair with its rank correlation and its largest difference, over all cells in both."""
    with rasterio.open(path) as file:
        dem, cell_m = file.read(1, masked=True).filled(np.nan), file.res[0]
    dem[dem == 0] = np.nan
    saga = tools.Saga(folder, dem, cell_m)
    _run_tools(saga, cell_m)
    terrains = {flow: Terrain(dem, cell_m, flow=flow) for flow in ("dinf", "d8", "mfd")}
    for pair in _pairs(saga, cell_m):
        ours = terrains[pair.flow].factor(pair.factor)
        both = np.isfinite(ours) & np.isfinite(pair.saga)
        ours, theirs = ours[both], pair.saga[both]
        yield pair, spearmanr(ours, theirs).statistic, np.abs(ours - theirs).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the DEMs")
    parser.add_argument("--keep", type=Path, help="keep SAGA's grids here, and use them again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        columns = [
            list(compare(arguments.data / path, folder / Path(path).stem)) for path in DEMS.values()
        ]
    print(f"| Factor | In SAGA | Target | {' | '.join(DEMS)} | Largest difference |")
    print("|---" * (len(DEMS) + 4) + "|")
    for row in zip(*columns, strict=True):
        pair = row[0][0]
        name = "relief" if pair.factor.startswith("relief") else pair.factor
        scores = (f"{rho:.4f}{' (below)' if rho < (pair.target or 0) else ''}" for _, rho, _ in row)
        largest = max(difference for _, _, difference in row)
        print("", f"`{name}`", pair.note, pair.target or "", *scores, f"{largest:.2g}", "", sep="|")


if __name__ == "__main__":
    main()
