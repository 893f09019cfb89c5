"""Checks that every name in a study file stands for something that fits."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from typing import Any

from lsmdb.errors import InputError, suggest
from lsmdb.study.inventories import SharedInventory
from lsmdb.study.layers import BUILT_IN, DatedLayer, RecodedLayer
from lsmdb.study.rain import is_rain
from lsmdb.study.schema import Study
from lsmdb.terrain import catalogue


def check_references(study: Study) -> None:
    needs_dem = study.models or study.layers or study.masks or study.grid.model_fields_set
    if not study.grid.dem and (needs_dem or not study.thresholds):
        raise InputError("'dem' is missing in [grid]. Add it; only thresholds need none.")
    for name in study.grid.factors:
        _require_layer(study, name, "grid.factors")
    _check_recodings(study)
    _check_masks(study)
    _check_models(study)
    _check_designs(study)
    _check_rain(study)
    _check_scenarios(study)
    _check_validation(study)


def _check_models(study: Study) -> None:
    for model, settings in study.models.items():
        for name in settings.predictors or []:
            if not is_rain(name):
                _require_layer(study, name, f"models.{model}.predictors")
        for name in settings.inventories or []:
            _require(name, study.inventories, "inventory", f"models.{model}.inventories")
        if settings.sample:
            _require(settings.sample, study.samples, "sample design", f"models.{model}.sample")
        _require_distinct(settings.predictors or [], f"models.{model}.predictors")
        _require_distinct(settings.models, f"models.{model}.models")
        for name in settings.models:
            _require(name, study.models, "model", f"models.{model}.models")
            if study.models[name].models:
                raise InputError(f"models.{model}.models: '{name}' has models itself. Name those.")
        _check_terms(study, model)
        if (
            settings.training == "natural"
            and settings.sample
            and study.samples[settings.sample].draws
        ):
            raise InputError(
                f"models.{model}: samples.{settings.sample} has 'draws', which are balanced, so "
                'validation would not test its training = "natural". Remove one of the two.'
            )
        if study.layer(model) or catalogue.find(model) or model in study.masks:
            raise InputError(f"models.{model}: a layer, factor or mask has this name. Rename one.")
    _require_distinct([name.casefold() for name in study.models], "models")


def _check_terms(study: Study, model: str) -> None:
    settings, predictors = study.models[model], study.predictors(model)
    for name in settings.random or []:
        where = f"models.{model}.random"
        _require_layer(study, name, where)
        if study.kind(name) != "categorical" or isinstance(study.layer(name), DatedLayer):
            raise InputError(f"{where}: '{name}' must be a categorical layer without versions.")
        if name in predictors:
            raise InputError(f"{where}: '{name}' is also among the predictors. Remove one.")
    named = {
        "polynomial": settings.polynomial or {},
        "interactions": [name for pair in settings.interactions or [] for name in pair],
        "increments": settings.increments,
    }
    for key, names in named.items():
        where = f"models.{model}.{key}"
        for name in names:
            _require(name, predictors, "predictor of this model named", where)
            if key != "interactions" and study.kind(name) == "categorical":
                raise InputError(f"{where}: '{name}' has classes, and only numbers can have this.")
            if key != "increments" and name in study.rain_predictors(model):
                raise InputError(f"{where}: rain enters as a term of its own. Remove '{name}'.")


def _check_recodings(study: Study) -> None:
    recoded = {name: each for name, each in study.layers.items() if isinstance(each, RecodedLayer)}
    sources = {name: study.sources_of(name) for name in study.layers}
    for name, made_from in sources.items():
        for source in made_from:
            _require_layer(study, source, f"layers.{name}")
            if isinstance(study.layer(source), DatedLayer):
                raise InputError(
                    f"layers.{name}: '{source}' has versions. Use each of them instead."
                )
    _refuse_cycles(sources, "layers", "recoded")
    for name, made_from in sources.items():
        if len({study.kind(source) for source in made_from}) > 1:
            raise InputError(f"layers.{name}: its versions must be of one kind.")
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
    used = [study.design(model) for model in study.models]
    used += [name for each in study.experiments.values() for name in each.values("sample")]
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


def _check_rain(study: Study) -> None:
    users: dict[str, tuple[Any, bool]] = {
        f"thresholds.{name}": (each, True) for name, each in study.thresholds.items()
    }
    dated = {name: each for name, each in study.models.items() if study.is_dated(name)}
    for where, (settings, needs_rain) in [
        *users.items(),
        *((f"models.{name}", (each, _needs_rain(study, name))) for name, each in dated.items()),
    ]:
        for name in settings.inventories or []:
            _require(name, study.inventories, "inventory", f"{where}.inventories")
        if settings.rainfall:
            _require(settings.rainfall, study.rainfall, "rain record", f"{where}.rainfall")
        elif len(study.rainfall) > 1 or (needs_rain and not study.rainfall):
            fix = "Name one as its 'rainfall'" if study.rainfall else "Add a [rainfall.NAME] table"
            raise InputError(f"{where} needs one rain record. {fix}.")
    zones = {name: each.timezone for name, each in study.inventories.items()}
    if study.rainfall and (unknown := [name for name, zone in zones.items() if not zone]):
        raise InputError(
            f"inventories.{unknown[0]}: its dates meet rain, so give its 'timezone', such as "
            '"Europe/Rome", "UTC" or "+08:00".'
        )
    if study.rainfall and len(set(zones.values())) > 1:
        raise InputError(
            "With rain, all inventories need one 'timezone', so that their days are the same."
        )


def _needs_rain(study: Study, model: str) -> bool:
    design = study.design(model)
    return bool(study.rain_predictors(model) or (design and study.samples[design].least_rain_mm))


def _check_scenarios(study: Study) -> None:
    for name, scenario in study.scenarios.items():
        where = f"scenarios.{name}"
        if scenario.model:
            _require(scenario.model, study.models, "model", f"{where}.model")
        for old, new in scenario.layers.items():
            _require_layer(study, new, f"{where}.layers")
            if study.kind(old) != study.kind(new):
                raise InputError(f"{where}.layers: '{old}' and '{new}' must be of one kind.")
        if wrong := [each for each in scenario.rain if not is_rain(each)]:
            raise InputError(f"{where}.rain: '{wrong[0]}' is no rain predictor, such as rain_5d.")
        if not any(name in study.scenarios_of(model) for model in study.models):
            raise InputError(
                f"{where}: no model has all the predictors that it changes. Check their names."
            )
        if name in ("searched", "landslide_free", "lacks_evidence"):
            raise InputError(f"{where}: each model has a mask of this name. Rename it.")


def _check_validation(study: Study) -> None:
    if areas := study.validation.areas:
        layers = [name for name in study.layers if study.kind(name) != "continuous"]
        _require(areas, layers, "layer of classes", "validation.areas")
        if isinstance(study.layer(areas), DatedLayer):
            raise InputError(f"validation.areas: '{areas}' has versions. Name one of them.")
    tests, where = study.validation.test_inventories, "validation.test_inventories"
    for name in tests:
        _require(name, study.inventories, "inventory", where)
        for model, settings in study.models.items():
            if name in (settings.inventories or []):
                raise InputError(
                    f"{where}: models.{model} learns from '{name}'. Remove it from one of the two."
                )
    if tests and not study.training_inventories:
        raise InputError(f"{where}: no inventory is left to learn from. Add one, or list fewer.")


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
