"""A region's layers, and landslides drawn from the true model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.synthetic.landscape import make_dem, noise
from lsmdb.synthetic.truth import CLASS_EFFECTS, CURVES, GEOLOGY, LAND_COVER, true_logit
from lsmdb.terrain import Terrain

CELL_M = 20.0
MIN_SIZE = 64
# With more landslides than this per cell, the likeliest cells fill up and the curves flatten.
MAX_DENSITY = 0.02
STORMS = np.array(["2016-10-14", "2018-11-02", "2019-05-27", "2021-09-19"], "datetime64[D]")


@dataclass(frozen=True)
class Region:
    grid: Grid
    elevation: np.ndarray
    # Each predictor of the true model. Class layers hold positions in `CLASS_EFFECTS[name]`.
    layers: dict[str, np.ndarray]
    # Where landslides were looked for. None is recorded elsewhere.
    searched: np.ndarray
    # The score that a perfect model would give, fitted to equally many landslides and absences.
    true_score: np.ndarray
    # id, date, row, column, x, y: where each landslide started
    landslides: pd.DataFrame

    def features(self, rows: np.ndarray, columns: np.ndarray) -> pd.DataFrame:
        """The true predictors at these cells, with classes by name, as a learner takes them."""
        table = pd.DataFrame({name: layer[rows, columns] for name, layer in self.layers.items()})
        for name, effects in CLASS_EFFECTS.items():
            table[name] = pd.Categorical.from_codes(table[name].astype(int), list(effects))
        return table


def make_region(seed: int = 0, size: int = 448, landslides: int = 1200) -> Region:
    """A square of `size` cells a side. The same arguments give the same region."""
    check_settings(seed, size, landslides)
    rng = np.random.default_rng(seed)
    grid = Grid(32632, west=500_000, north=5_150_000, cell_m=CELL_M, width=size, height=size)
    elevation = make_dem(rng, size, CELL_M)
    terrain = Terrain(elevation, CELL_M)
    layers = {name: terrain.factor(name) for name in CURVES}
    layers["geology"] = _geology(rng, elevation)
    layers["land_cover"] = _land_cover(rng, elevation, layers["slope"])

    logit = true_logit(layers)
    searched = _searched(rng, size)
    cells = np.flatnonzero(searched & np.isfinite(logit))
    log_total = logsumexp(logit.flat[cells])
    drawn = rng.choice(cells, landslides, replace=False, p=np.exp(logit.flat[cells] - log_total))
    true_score = expit(logit - log_total + np.log(len(cells))).astype(np.float32)
    inventory = place_landslides(rng, grid, drawn)
    inventory.insert(1, "date", np.sort(rng.choice(STORMS, landslides)))
    return Region(grid, elevation, layers, searched, true_score, inventory)


def check_settings(seed: int, size: int, landslides: int) -> None:
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    if size < MIN_SIZE:
        raise InputError(f"A region needs a size of at least {MIN_SIZE} cells, not {size}.")
    most = int(MAX_DENSITY * size**2)
    if not 0 < landslides <= most:
        raise InputError(
            f"A region of size {size} holds from 1 to {most} landslides, not {landslides}."
        )


def _geology(rng: np.random.Generator, elevation: np.ndarray) -> np.ndarray:
    """Dipping, folded beds that crop out more than once, and one small intrusion."""
    size = len(elevation)
    south, east = np.indices(elevation.shape) / size
    depth = 5 * east + 3 * south + elevation / 400 + 0.45 * noise(rng, size, size / 14)
    codes = np.floor(depth) % (len(GEOLOGY) - 1)
    distance = np.hypot(south - 0.4, east - 0.62) * (1 + 0.2 * noise(rng, size, size / 100))
    codes[distance < 0.016] = list(GEOLOGY).index("serpentinite")
    return codes.astype(np.float32)


def _land_cover(rng: np.random.Generator, elevation: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Fields on gentle low ground, pasture high up, and patches of forest and scrub."""
    size = len(elevation)
    height = (elevation - elevation.mean()) / elevation.std()
    liking = {
        "forest": 0.7,
        "grassland": 0.7 * height,
        "cropland": (14 - np.nan_to_num(slope)) / 7 - 0.5 * height,
        "scrub": 0.0,
    }
    patchy = [liking[name] + noise(rng, size, 7) for name in LAND_COVER]
    return np.argmax(patchy, axis=0).astype(np.float32)


def _searched(rng: np.random.Generator, size: int) -> np.ndarray:
    """A rounded square with a wavy edge."""
    south, east = np.indices((size, size)) / size - 0.5
    return (south**4 + east**4) ** 0.25 < 0.45 + 0.012 * noise(rng, size, size / 20)


def place_landslides(rng: np.random.Generator, grid: Grid, cells: np.ndarray) -> pd.DataFrame:
    """id, row, column, x, y: a point somewhere inside each of these cells."""
    rows, columns = np.unravel_index(cells, grid.shape)
    east, south = rng.uniform(0.1, 0.9, (2, len(cells)))
    return pd.DataFrame(
        {
            "id": np.arange(1, len(cells) + 1),
            "row": rows,
            "column": columns,
            "x": grid.west + (columns + east) * grid.cell_m,
            "y": grid.north - (rows + south) * grid.cell_m,
        }
    )
