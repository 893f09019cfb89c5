"""All that a stored model says of one tile, from one reading of its layers."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from psycopg import Connection

from lsmdb.classes import raised
from lsmdb.db import frames, tiles
from lsmdb.db.ledger import by_role
from lsmdb.errors import InputError, suggest
from lsmdb.grid import Grid
from lsmdb.learn import from_dict
from lsmdb.learn.columns import decode_classes
from lsmdb.load.text import label_key
from lsmdb.pipeline import rasters
from lsmdb.pipeline.domains import read_domain
from lsmdb.pipeline.fold_regions import FoldRegions, read_fold_regions
from lsmdb.pipeline.weather import Weather, read_weather
from lsmdb.trust.applicability import Domain
from lsmdb.trust.jackknife import half_width

_TO_MAP = "select tile_id, to_map & scorable from lsm_core.masks where key = %s"
_NAN = np.float32("nan")
_FEWEST_BATCHES, _MOST_TILES_IN_A_BATCH = 64, 16


@dataclass(frozen=True)
class Scorer:
    """What is read once for all tiles. Parts that no wanted map needs stay empty."""

    grid: Grid
    mask: str
    layers: dict[str, str]
    labels: dict[str, dict[int, str]]
    weather: Weather
    model: Any
    starts: np.ndarray
    fold_models: dict[int, Any]
    regions: FoldRegions | None
    domain: Domain | None


def read_scorer(
    connection: Connection,
    keys: dict[str, str],
    settings: dict[str, Any],
    shown: Collection[str] = (),
) -> Scorer:
    """`keys` and `settings` are those of a step of stage predict."""
    fit, wants_folds = keys["fit"], not {"uncertainty", "out_of_fold"}.isdisjoint(shown)
    [(stored,)] = connection.execute("select model from lsm_core.fits where key = %s", [fit])
    folds = connection.execute(
        "select fold, model from lsm_core.fold_models where key = %s and %s order by fold",
        [fit, wants_folds],
    )
    return Scorer(
        grid=tiles.read_grid(connection, keys["dem"]),
        mask=keys["mask"],
        layers=by_role(keys, "layer"),
        labels=_labels(connection, keys, settings.get("learnt", {})),
        weather=read_weather(connection, keys, settings),
        model=from_dict(stored),
        starts=rasters.read_breaks(connection, keys["breaks"]) if "breaks" in keys else np.zeros(0),
        fold_models={fold: from_dict(each) for fold, each in folds},
        regions=read_fold_regions(connection, fit) if "out_of_fold" in shown else None,
        domain=read_domain(connection, keys["domain"]) if "domain" in keys else None,
    )


def _labels(
    connection: Connection, keys: dict[str, str], elsewhere: dict[str, list[str]]
) -> dict[str, dict[int, str]]:
    """Each factor's classes, spelled as the model learnt them.

    A class that it did not learn is a slip in a scenario, but to be expected in another region.
    """
    labels, learnt_here = (
        frames.read_labels_of(connection, by_role(keys, role)) for role in ("classes", "learnt")
    )
    here = {name: list(each.values()) for name, each in learnt_here.items()}
    for name, learnt in (elsewhere | here).items():
        known = {label_key(label): label for label in learnt}
        for code, label in labels[name].items():
            if name in here and label_key(label) not in known:
                raise InputError(
                    f"'{name}' has no class '{label}', so its effect is unknown. {suggest(label, learnt)}"
                )
            labels[name][code] = known.get(label_key(label), label)
    return labels


def batches(connection: Connection, keys: dict[str, str]) -> list[list[int]]:
    """The tiles that have ground to score, as items for workers."""
    query = f"select id from ({_TO_MAP}) as mask (id, cells) where bit_count(cells) > 0 order by id"
    ids = [each for (each,) in connection.execute(query.encode(), [keys["mask"]])]
    size = min(len(ids) // _FEWEST_BATCHES + 1, _MOST_TILES_IN_A_BATCH)
    return list(rasters.in_batches(ids, size))


class Tile:
    """Each map is the property of its name. Only ground that is mapped is scored."""

    def __init__(self, connection: Connection, scorer: Scorer, tile_id: int) -> None:
        self._scorer, self._window = scorer, tiles.window(tile_id)
        self._ground = rasters.mask_tile(connection, _TO_MAP, scorer.mask, tile_id)
        grids = {
            name: tiles.read_tile(connection, key, tile_id) for name, key in scorer.layers.items()
        }
        for grid in grids.values():
            self._ground &= np.isfinite(grid)
        self._cells = {name: grid[self._ground] for name, grid in grids.items()}

    def keep_every(self, step: int) -> None:
        """Leave all cells out but those of a lattice."""
        rows, columns = (np.arange(each.start, each.stop) % step == 0 for each in self._window)
        lattice = np.outer(rows, columns)
        self._cells = {name: cells[lattice[self._ground]] for name, cells in self._cells.items()}
        self._ground &= lattice

    @property
    def own_score(self) -> np.ndarray:
        """Whatever the evidence."""
        return self._spread(self._scorer.model.score_grid(self._with_rain, self._scorer.labels))

    @property
    def score(self) -> np.ndarray:
        return raised(self.own_score, self.lacks_evidence, self._scorer.starts)

    @property
    def logits(self) -> np.ndarray:
        """Of all of an additive model's terms but rain."""
        scorer = self._scorer
        return self._spread(scorer.model.logit_grid(self._cells, scorer.labels, self._cells))

    @cached_property
    def lacks_evidence(self) -> np.ndarray:
        lacks = np.zeros_like(self._ground)
        for name, labels in self._scorer.labels.items():
            doubtful = set(self._scorer.model.lacking_evidence(name, labels.values()))
            codes = [code for code, label in labels.items() if label in doubtful]
            lacks[self._ground] |= np.isin(self._cells[name], codes)
        return lacks

    @property
    def uncertainty(self) -> np.ndarray:
        """Without evidence all folds guess alike, and their agreement means nothing."""
        return np.where(self.lacks_evidence, 1, self._spread(half_width(self._fold_scores)))

    @property
    def out_of_fold(self) -> np.ndarray:
        scorer, grid = self._scorer, self._scorer.grid
        assert scorer.regions
        rows, columns = np.nonzero(self._ground)
        folds = scorer.regions.at(
            grid.west + (self._window[1].start + columns + 0.5) * grid.cell_m,
            grid.north - (self._window[0].start + rows + 0.5) * grid.cell_m,
        )
        scores = np.full(len(folds), _NAN)
        for fold, own in zip(scorer.fold_models, self._fold_scores, strict=True):
            np.copyto(scores, own, where=folds == fold)
        return raised(self._spread(scores), self.lacks_evidence, scorer.starts)

    @property
    def applicability(self) -> np.ndarray:
        labels, domain = self._scorer.labels, self._scorer.domain
        assert domain
        columns = {
            name: decode_classes(cells, labels[name]) if name in labels else cells
            for name, cells in self._cells.items()
        }
        return self._spread(domain.contains(columns))

    @cached_property
    def _with_rain(self) -> dict[str, np.ndarray]:
        weather = self._scorer.weather
        return self._cells | {
            name: weather.over(mm, *self._window)[self._ground] for name, mm in weather.rain.items()
        }

    @cached_property
    def _fold_scores(self) -> np.ndarray:
        models = self._scorer.fold_models.values()
        scores = np.empty((len(models), np.count_nonzero(self._ground)), np.float32)
        for row, model in enumerate(models):
            scores[row] = model.score_grid(self._with_rain, self._scorer.labels)
        return scores

    def _spread(self, values: np.ndarray) -> np.ndarray:
        grid = np.full(self._ground.shape, _NAN)
        grid[self._ground] = values
        return grid


def sample_scores(scorer: Scorer, step: int, connection: Connection, ids: list[int]) -> np.ndarray:
    """The model's own scores at every `step`-th row and column."""
    found = []
    for tile_id in ids:
        tile = Tile(connection, scorer, tile_id)
        tile.keep_every(step)
        scores = tile.own_score
        found.append(scores[np.isfinite(scores)])
    return np.concatenate(found)


def score_tiles(scorer: Scorer, connection: Connection, ids: list[int]) -> rasters.Tiles:
    return [(tile_id, Tile(connection, scorer, tile_id).score) for tile_id in ids]
