"""The graph while it is being built."""

from typing import Any

from lsmdb.db.ledger import Step
from lsmdb.load.checksum import checksum
from lsmdb.study.rain import FileRain, RainRule
from lsmdb.study.schema import Study
from lsmdb.study.sources import Source

Parents = dict[str, str]
DEM: Parents = {"dem": "dem"}
# Settings of a file's table that only later steps read.
_NOT_FOR_LOADING = {"path", "reference", "unit", "along", "filter", "counts_as", "timezone"}


class Graph:
    """The steps of a study, parents first."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.steps: dict[str, Step] = {}
        self.sources: dict[str, Source] = {}  # the file that a step reads
        self.places: dict[str, str] = {}  # how an error names a step
        # What SQL looks up in a run, such as layer:slope, and the step that stands for it.
        self.aliases: dict[str, str] = {}
        self.layer_facts: dict[str, dict[str, str]] = {}
        self.inputs: dict[str, dict[str, str]] = {}

    @property
    def ground(self) -> Parents:
        return DEM | ({"boundary": "boundary"} if self.study.grid.boundary else {})

    def add(
        self, name: str, stage: str, settings: dict[str, Any], parents: Parents, place: str = ""
    ) -> str:
        self.steps[name] = Step(name, stage, settings, parents)
        if place:
            self.places[name] = place
        return name

    def load(
        self, name: str, stage: str, place: str, source: Source, more: dict[str, Any] | None = None
    ) -> str:
        sha256 = checksum(source)
        self.sources[name] = source
        self.inputs[place] = {
            "file": ", ".join(path.name for path in source.path),
            "sha256": sha256,
        }
        unread = (
            {"path", *RainRule.model_fields} if isinstance(source, FileRain) else _NOT_FOR_LOADING
        )
        settings = without_paths(dump(source, exclude=unread, exclude_none=True)) | (more or {})
        return self.add(
            name,
            stage,
            settings | {"sha256": sha256},
            {} if stage in ("load_dem", "load_rain") else DEM,
        )


def dump(section: Any, **options: Any) -> dict[str, Any]:
    return dict(section.model_dump(mode="json", **options))


def by_name(kind: str, names: list[str]) -> Parents:
    """The steps 'kind:NAME', each in the role of its own name."""
    return {f"{kind}:{name}": f"{kind}:{name}" for name in names}


def without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        key: without_paths(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if not (key == "path" and isinstance(value, list))
    }
