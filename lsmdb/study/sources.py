"""The parts of a study file that name a file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)


class Section(BaseModel):
    """A table of the study file. Unknown keys are errors."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        populate_by_name=True,
    )


def refuse(faults: dict[str, Any]) -> None:
    """Raise the first message whose condition holds."""
    for message, is_fault in faults.items():
        if is_fault:
            raise ValueError(message)


def file_or_shared(value: Any) -> str:
    """Tells a table that names a shared inventory or rain record from one that names a file."""
    is_shared = "shared" in value if isinstance(value, dict) else hasattr(value, "shared")
    return "<shared>" if is_shared else "<file>"


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


def _anchor(paths: list[Path], info: ValidationInfo) -> list[Path]:
    folder = (info.context or {}).get("folder", Path())
    return [folder / path.expanduser() for path in paths]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is no known encoding; try one such as 'cp1252'") from None
    return name


Encoding = Annotated[str, AfterValidator(_known_encoding)]
Paths = Annotated[list[Path], BeforeValidator(as_list), AfterValidator(_anchor)]


class Source(Section):
    """A file, or a raster's tiles. What is set here overrules what the file says."""

    path: Paths = Field(min_length=1)
    crs: str | None = None
    nodata: float | None = None
    encoding: Encoding | None = None
    layer: str | None = None  # of a GeoPackage or geodatabase; the sheet of a workbook
    band: int | str | None = None  # a number or a description, where a raster has several
    z_units: Literal["m", "ft", "us-ft", "dm", "cm", "mm"] | None = None  # of a DEM's heights
    decimal: Literal[".", ","] | None = None  # for numbers such as 1,234, where no row settles it

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, value: Any) -> Any:
        """Take a bare path, and a table in place of the path."""
        if isinstance(value, str | Path | list):
            return {"path": value}
        if isinstance(value, dict) and isinstance(value.get("path"), dict):
            return {key: item for key, item in value.items() if key != "path"} | value["path"]
        return value


class InventorySource(Source):
    """A file of landslides. Each other setting names one of its columns."""

    id: str | None = None
    x: str | None = None
    y: str | None = None
    date: str | None = None  # when it happened
    after: str | None = None  # it happened no earlier than this
    observed: str | None = None  # it happened no later than this
    accuracy: str | None = None  # of the position: metres, or text such as 5km
    day_first: bool | None = None  # for dates such as 07/06/2008, where no row settles it
    type: str | None = None
    activity: str | None = None
    trigger: str | None = None
    event: str | None = None
    source: str | None = None  # who or what mapped each record
    reliability: str | None = None
