"""Checks that every name in a study file stands for something that fits."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from lsmdb.errors import InputError, suggest
from lsmdb.study.inventories import SharedInventory
from lsmdb.study.layers import BUILT_IN, RecodedLayer
from lsmdb.study.schema import Study
from lsmdb.terrain import catalogue


def check_references(study: Study) -> None:
    for name in study.grid.factors:
        _require_layer(study, name, "grid.factors")
    _check_recodings(study)
    _check_masks(study)
    _check_models(study)
    _check_designs(study)


def _check_models(study: Study) -> None:
    for model, settings in study.models.items():
        for name in settings.predictors or []:
            _require_layer(study, name, f"models.{model}.predictors")
        for name in settings.inventories or []:
            _require(name, study.inventories, "inventory", f"models.{model}.inventories")
        if settings.sample:
            _require(settings.sample, study.samples, "sample design", f"models.{model}.sample")
        _require_distinct(settings.predictors or [], f"models.{model}.predictors")
        if study.layer(model) or catalogue.find(model) or model in study.masks:
            raise InputError(f"models.{model}: a layer, factor or mask has this name. Rename one.")
    _require_distinct([name.casefold() for name in study.models], "models")


def _check_recodings(study: Study) -> None:
    recoded = {name: each for name, each in study.layers.items() if isinstance(each, RecodedLayer)}
    for name, layer in recoded.items():
        _require_layer(study, layer.source, f"layers.{name}.from")
    _refuse_cycles({name: [layer.source] for name, layer in recoded.items()}, "layers", "recoded")
    for name, layer in recoded.items():
        has_classes = layer.method in ("merge", "midpoints")
        _require_kind(study, layer.source, has_classes, f"layers.{name}: '{layer.method}'")


def _check_masks(study: Study) -> None:
    shared = [name for name, each in study.inventories.items() if isinstance(each, SharedInventory)]
    for name, mask in study.masks.items():
        where = f"masks.{name}"
        if study.layer(name) or catalogue.find(name):
            raise InputError(f"{where}: a layer or factor has this name. Rename one.")
        for operand in mask.operands:
            _require(operand, study.masks, "mask", f"{where}.{mask.kind}")
        for inventory in mask.inventories or []:
            _require(inventory, study.inventories, "inventory", f"{where}.inventories")
        if surveys := mask.surveyed or mask.tracks:
            _require(
                surveys, shared, "shared inventory in this study named", f"{where}.{mask.kind}"
            )
        if mask.layer:
            _require_layer(study, mask.layer, f"{where}.layer")
        if mask.layer and mask.classes:
            _require_kind(study, mask.layer, True, f"{where}: 'classes'")
    _refuse_cycles({name: mask.operands for name, mask in study.masks.items()}, "masks", "made")


def _check_designs(study: Study) -> None:
    used = {study.design(model) for model in study.models}
    for name, design in study.samples.items():
        where = f"samples.{name}"
        if name not in used:
            raise InputError(f'{where}: no model uses it. Add sample = "{name}" to a model.')
        for mask in filter(None, [*design.parts.values(), design.remove_in]):
            _require(mask, study.masks, "mask", where)
        _require_distinct([part.casefold() for part in design.parts], f"{where}.masks")
        if design.strata in study.masks and not study.masks[design.strata].watersheds:
            raise InputError(f"{where}.strata: name a layer with classes, or a mask of watersheds.")
        if design.strata and design.strata not in study.masks:
            _require_layer(study, design.strata, f"{where}.strata")
            _require_kind(study, design.strata, True, f"{where}: 'strata'")


def _require(name: str, known: Collection[str], what: str, where: str) -> None:
    if name not in known:
        raise InputError(f"{where}: there is no {what} '{name}'. {suggest(name, known)}")


def _require_layer(study: Study, name: str, where: str) -> None:
    if not study.layer(name) and not catalogue.find(name):
        factors = [factor.name.replace("<r>", "500") for factor in catalogue.FACTORS]
        _require(name, [*study.layers, *factors, *BUILT_IN], "layer or terrain factor", where)


def _require_kind(study: Study, name: str, has_classes: bool, subject: str) -> None:
    if has_classes == (study.kind(name) == "continuous"):
        wanted = "a categorical or ordinal" if has_classes else "a continuous"
        raise InputError(f"{subject} needs {wanted} layer, and '{name}' is {study.kind(name)}.")


def _require_distinct(names: list[str], where: str) -> None:
    if repeated := [name for index, name in enumerate(names) if name in names[:index]]:
        raise InputError(f"{where}: '{repeated[0]}' stands twice. Remove one.")


def _refuse_cycles(sources: dict[str, list[str]], table: str, verb: str) -> None:
    try:
        TopologicalSorter(sources).prepare()
    except CycleError as error:
        name = error.args[1][0]
        raise InputError(f"{table}.{name} is {verb} from itself. Give it a new name.") from None
