"""How a learner divides its own training rows, to tune or to choose. Landslides stay whole."""

from typing import Any

import numpy as np

from lsmdb.errors import InputError
from lsmdb.splits import StratifiedFolds
from lsmdb.splits.regions import centroids

# Tuning reads at most this many landslide rows, and as many absences.
_MAX_ROWS = 10_000
_HALVINGS = 2
PARTS = 2**_HALVINGS

Fold = tuple[np.ndarray, np.ndarray]


def read_places(places: Any, rows: int) -> np.ndarray | None:
    if places is None:
        return None
    places = np.ascontiguousarray(places, dtype=np.float64)
    if places.shape != (rows, 3) or not np.isfinite(places).all():
        raise InputError(f"places must hold x, y and a landslide's number for each of {rows} rows.")
    return places


def units_of(places: np.ndarray | None, rows: int) -> np.ndarray:
    """A number from 0 for each row, which only the rows of one landslide share."""
    if places is None:
        return np.arange(rows)
    groups = np.where(places[:, 2] < 0, -1 - np.arange(rows), places[:, 2])
    return np.unique(groups, return_inverse=True)[1]


def inner_folds(
    is_landslide: np.ndarray, places: np.ndarray | None, seed: int, repeats: int = 1
) -> list[Fold]:
    """Training and test rows, with both outcomes in each. A tiny sample may give no fold.

    With `places`, the folds are four areas with equal numbers of landslides. Without them, or
    where no area holds both outcomes, they are random.
    """
    random = np.random.default_rng(seed)
    rows = np.concatenate(
        [thinned(np.flatnonzero(is_landslide == kind), random) for kind in (0, 1)]
    )
    y = is_landslide[rows]
    units = units_of(None if places is None else places[rows], len(rows))

    def usable(partitions: list[np.ndarray]) -> list[Fold]:
        tests = [parts == part for parts in partitions for part in range(PARTS)]
        return [(rows[~test], rows[test]) for test in tests if has_both(y[test], y[~test])]

    folds = []
    if places is not None:
        centres = centroids(places[rows, :2], units)
        slid = np.bincount(units, y) > 0
        angles = (random.random() + np.arange(repeats)) * np.pi / 2 / repeats
        folds = usable([_areas(centres, slid, angle)[units] for angle in angles])
    return folds or usable([random_parts(y, units, seed + repeat) for repeat in range(repeats)])


def random_parts(is_landslide: np.ndarray, units: np.ndarray, seed: int) -> np.ndarray:
    """Each row's quarter of the sample, with equal shares of the landslides and the absences."""
    if units.max() + 1 < PARTS:
        return units
    splitter = StratifiedFolds(PARTS, n_repeats=1, random_state=seed)
    return splitter.partitions(units, is_landslide, units)[0]


def thinned(rows: np.ndarray, random: np.random.Generator, most: int = _MAX_ROWS) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(random.choice(rows, most, replace=False))


def has_both(*outcomes: np.ndarray) -> bool:
    return all(y.any() and not y.all() for y in outcomes)


def _areas(centres: np.ndarray, slid: np.ndarray, angle: float) -> np.ndarray:
    """Halve the landslides across their longer extent, on axes turned by `angle`; then again."""
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    turned = np.einsum("ij,jk->ik", centres, axes)
    areas = np.zeros(len(centres), dtype=int)
    for _ in range(_HALVINGS):
        areas *= 2
        for area in np.unique(areas[slid]):
            inside = areas == area
            along = turned[:, turned[inside & slid].std(axis=0).argmax()]
            areas[inside & (along > np.median(along[inside & slid]))] += 1
    return areas
