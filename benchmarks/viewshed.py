"""Viewsheds beside GDAL and GRASS: python -m benchmarks.viewshed

Times are wall seconds for the union of 1,000 viewsheds of 1,000 m on a million cells of 10 m.
Two versions of GDAL are looped in one process: the system's, and the one in pyogrio's wheel.
The first and lsmdb count the least of three runs.
GRASS starts a program for each viewpoint, so it is timed on a few and scaled up.

GDAL 3.6 lifts the three cells to the north and the three to the south of the viewpoint to the
height of its ground, which hides the slope below. GDAL 3.12 does not, and nor does lsmdb.
"""

import subprocess
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio

from benchmarks.terrain import CELL_M, hills
from lsmdb.grid import Grid
from lsmdb.survey import visible_area
from tests.survey.gdal_peer import agreement, bundled_gdal, write_dem

VIEWPOINTS, COMPARED, GRASS_VIEWPOINTS = 1000, 100, 10
SYSTEM_PYTHON = "/usr/bin/python3"  # the one that has Debian's python3-gdal
GDAL = """
import sys, timeit
import numpy as np
from osgeo import gdal
gdal.UseExceptions()
folder, compared = sys.argv[1], int(sys.argv[2])
dem = gdal.Translate("", f"{folder}/dem.tif", format="MEM")
west, cell, _, north, _, _ = dem.GetGeoTransform()
points = np.load(f"{folder}/points.npy")

def union(points):
    seen = np.zeros((dem.RasterYSize, dem.RasterXSize), np.uint8)
    for x, y in points:
        view = gdal.ViewshedGenerate(
            dem.GetRasterBand(1), "MEM", "", [], x, y,
            1.75, 0, 1, 0, 0, -1, 6 / 7, gdal.GVM_Edge, 1000
        )
        left, _, _, top, _, _ = view.GetGeoTransform()
        row, column = round((north - top) / cell), round((left - west) / cell)
        seen[row : row + view.RasterYSize, column : column + view.RasterXSize] |= view.ReadAsArray()
    return seen

print(min(timeit.repeat(lambda: union(points), number=1, repeat=3)))
np.save(f"{folder}/gdal.npy", [np.packbits(union([point])) for point in points[:compared]])
"""
GRASS = """
import sys, time
import numpy as np
import grass.script as grass
folder, count = sys.argv[1], int(sys.argv[2])
grass.run_command("r.in.gdal", input=f"{folder}/dem.tif", output="dem")
start = time.perf_counter()
for x, y in np.load(f"{folder}/points.npy")[:count]:
    grass.run_command("g.region", n=y + 1005, s=y - 1005, e=x + 1005, w=x - 1005, align="dem")
    grass.run_command(
        "r.viewshed", flags="bcr", input="dem", output="seen", coordinates=(x, y),
        observer_elevation=1.75, max_distance=1000, overwrite=True,
    )
print((time.perf_counter() - start) / count)
"""


def run_peer(*command: Any) -> float:
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return float(done.stdout.split()[-1])


def run_system_gdal(
    dem: np.ndarray, grid: Grid, points: np.ndarray, folder: Path
) -> tuple[float, list[np.ndarray]]:
    """The time for all viewpoints, and the first few viewsheds."""
    write_dem(dem, grid, folder / "dem.tif")
    np.save(folder / "points.npy", points)
    seconds = run_peer(SYSTEM_PYTHON, "-c", GDAL, folder, COMPARED)
    packed = np.load(folder / "gdal.npy")
    return seconds, [np.unpackbits(bits, count=dem.size).reshape(dem.shape) > 0 for bits in packed]


def random_centres(grid: Grid, count: int) -> np.ndarray:
    cells = np.random.default_rng(0).integers((grid.width, grid.height), size=(count, 2))
    return (cells + 0.5) * (grid.cell_m, -grid.cell_m) + (grid.west, grid.north)


def measure() -> list[dict[str, Any]]:
    """One row, against the fastest peer."""
    dem = hills()
    grid = Grid(32633, 500_000, 5_200_000, CELL_M, *dem.shape[::-1])
    points = random_centres(grid, VIEWPOINTS)
    system = "GDAL " + subprocess.check_output(["gdalinfo", "--version"], text=True).split()[1][:-1]
    bundled = f"GDAL {pyogrio.__gdal_version_string__} (pyogrio's)"
    peers, views = {}, {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peers[system], views[system] = run_system_gdal(dem, grid, points, folder)
        session = "grass", "--tmp-location", f"EPSG:{grid.srid}", "--exec"
        grass_s = run_peer(*session, SYSTEM_PYTHON, "-c", GRASS, folder, GRASS_VIEWPOINTS)
        peers["GRASS r.viewshed"] = grass_s * VIEWPOINTS
        with bundled_gdal(folder / "dem.tif", grid) as view:
            peers[bundled] = timeit.timeit(lambda: view(points), number=1)
            views[bundled] = [view([point]) for point in points[:COMPARED]]
    fastest, *slower = sorted(peers, key=peers.__getitem__)
    notes = [f"{peer} takes {peers[peer]:.3g} s." for peer in slower]
    for peer, theirs in views.items():
        shares = [agreement(dem, grid, *each) for each in zip(points, theirs, strict=False)]
        notes.append(
            f"Without the view angle, {COMPARED} single viewsheds agree with {peer} on "
            f"{np.mean(shares):.2%} of the cells in range, the worst on {min(shares):.2%}."
        )
    ours = timeit.repeat(lambda: visible_area(dem, grid, points), number=1, repeat=4)
    return [
        {
            "work": "Viewsheds of 1,000 viewpoints",
            "peer": fastest,
            "peer_s": peers[fastest],
            "lsmdb_s": min(ours[1:]),
            "target": 10,
            "note": " ".join(notes),
        }
    ]


if __name__ == "__main__":
    print(*measure(), sep="\n")
