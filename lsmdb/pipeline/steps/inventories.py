"""The steps that read and clean inventories."""

from typing import Any

from lsmdb.errors import InputError
from lsmdb.load.checksum import name_of
from lsmdb.pipeline.steps.graph import DEM, Graph, Parents, by_name, dump
from lsmdb.study.inventories import FileInventory, SharedInventory

# The fields that a file has only if one of these keys names a column.
_FILLED_BY = {
    "date": ("date", "after", "observed"),
    "accuracy_m": ("accuracy",),
    **{key: (key,) for key in ("type", "activity", "trigger", "event", "source", "reliability")},
}


def add_inventory(graph: Graph, name: str) -> None:
    inventory, place = graph.study.inventories[name], f"inventories.{name}"
    if isinstance(inventory, SharedInventory):
        records = _shared_records(graph, name, "landslide", "snapshot", "records")
    else:
        filtered = {"filtered_columns": sorted({each.column for each in inventory.filter})}
        records = graph.load(f"records:{name}", "load_inventory", place, inventory, filtered)
    settings = {"filter": _rules(inventory, place), "counts_as": inventory.counts_as}
    graph.add(
        f"landslides:{name}", "landslides", settings, graph.ground | {"records": records}, place
    )


def _rules(inventory: FileInventory | SharedInventory, place: str) -> list[dict[str, Any]]:
    """A filter on a field that the file never fills would test nothing, so it must name a column."""
    rules = []
    for each in inventory.filter:
        field = each.column.strip().lower()
        keys = _FILLED_BY.get(field, ()) if isinstance(inventory, FileInventory) else ()
        is_empty = bool(keys) and not any(getattr(inventory, key) for key in keys)
        if is_empty and field == "date":
            raise InputError(
                f'{place}: a filter on dates needs their column. Name it, as in date = "COLUMN".'
            )
        rules += [rule | {"is_field": False} if is_empty else rule for rule in each.rules()]
    return rules


def surveys(graph: Graph, name: str) -> str:
    """The step with a shared inventory's surveyed areas and tracks."""
    return _shared_records(graph, name, "survey", "survey_snapshot", "surveys")


def _shared_records(graph: Graph, name: str, kind: str, snapshot: str, records: str) -> str:
    inventory = graph.study.inventories[name]
    assert isinstance(inventory, SharedInventory)
    state = graph.add(
        f"{snapshot}:{name}", "snapshots", {"shared": inventory.shared, "kind": kind}, {}
    )
    return graph.add(f"{records}:{name}", "records", {}, DEM | {"snapshot": state})


def duplicates(graph: Graph, step: str, names: list[str]) -> Parents:
    """As a parent, or nothing where all records are of one source."""
    settings, inventories = graph.study.duplicates, graph.study.inventories
    if not names:
        return {}
    first = inventories[names[0]]
    is_one_source = len(names) == 1 and isinstance(first, FileInventory) and not first.source
    if not settings.find or (is_one_source and not settings.within_source):
        return {}
    order = {"inventories": [name for name in inventories if name in names]}
    parents = by_name("records", names) | by_name("landslides", names)
    return {"duplicates": graph.add(step, "duplicates", dump(settings) | order, parents)}


def landslides(graph: Graph, user: str, names: list[str] | None) -> Parents:
    """The parents through which a step reads the landslides of some inventories, or of all."""
    names = names or list(graph.study.inventories)
    merged = duplicates(graph, f"duplicates:{user}", names)
    return DEM | by_name("records", names) | by_name("landslides", names) | merged


def cells(graph: Graph, names: list[str]) -> Parents:
    return {
        f"cells:{name}": graph.add(
            f"landslide_cells:{name}",
            "landslide_cells",
            {},
            DEM | {"landslides": f"landslides:{name}"},
        )
        for name in names
    }


def origin(inventory: FileInventory | SharedInventory) -> str:
    if isinstance(inventory, SharedInventory):
        return f"the shared inventory '{inventory.shared}'"
    return name_of(inventory)
