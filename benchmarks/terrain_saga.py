"""Run SAGA's command line on arrays, for the terrain benchmarks."""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import rasterio

_NODATA = -99999.0


class Saga:
    """A folder of SAGA grids that starts with one, "dem". Grids already there are kept."""

    def __init__(self, folder: Path, dem: np.ndarray, cell_m: float) -> None:
        if not shutil.which("saga_cmd"):
            raise SystemExit("saga_cmd was not found. Install SAGA GIS (Debian: apt install saga).")
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        height, width = dem.shape
        transform = rasterio.Affine(cell_m, 0, 0, 0, -cell_m, height * cell_m)
        profile = {"count": 1, "dtype": "float32", "transform": transform, "nodata": _NODATA}
        with rasterio.open(folder / "dem.sdat", "w", "SAGA", width, height, **profile) as file:
            file.write(np.nan_to_num(dem, nan=_NODATA), 1)

    def run(self, command: str) -> float:
        """Run `saga_cmd` with these arguments in the folder, and return the seconds it took."""
        start = time.perf_counter()
        done = subprocess.run(
            ["saga_cmd", "-f=q", *command.split()], cwd=self._folder, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(f"saga_cmd {command} failed:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - start

    def has(self, name: str) -> bool:
        return (self._folder / f"{name}.sdat").exists()

    def read(self, name: str) -> np.ndarray:
        with rasterio.open(self._folder / f"{name}.sdat") as file:
            return file.read(1, masked=True).astype(float).filled(np.nan)


def morphometry() -> str:
    return (
        "ta_morphometry 0 -ELEVATION dem.sgrd -SLOPE slope -ASPECT aspect -C_PLAN plan "
        "-C_PROF profile -C_TOTA total -C_LONG long -C_CROS cross"
    )


def compound() -> str:
    return (
        "ta_compound 0 -ELEVATION dem.sgrd -SHADE basic_shade -CONVERGENCE basic_convergence "
        "-WETNESS twi -LSFACTOR ls -CHNL_BASE base -CHNL_DIST above -VALL_DEPTH depth -RSP rsp"
    )


def tpi(radius_m: float) -> str:
    return f"ta_morphometry 18 -DEM dem.sgrd -TPI tpi -RADIUS_MIN 0 -RADIUS_MAX {radius_m}"


def convergence(radius_m: int, cell_m: float) -> str:
    return (
        f"ta_morphometry 2 -ELEVATION dem.sgrd -CONVERGENCE convergence_{radius_m} "
        f"-RADIUS {radius_m / cell_m} -DW_WEIGHTING 0"
    )


def wetness(dem: str) -> str:
    return f"ta_hydrology 15 -DEM {dem}.sgrd -TWI swi_{dem} -SLOPE catchment_slope_{dem}"


def relative_heights() -> str:
    return "ta_morphometry 14 -DEM dem.sgrd -NH normalized -W 5 -T 2 -E 2"
