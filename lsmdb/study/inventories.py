"""The `[inventories.NAME]` and `[duplicates]` tables of a study file."""

import calendar
import datetime as dt
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, FiniteFloat, StrictBool, StrictStr, Tag, model_validator

from lsmdb.study.rain_source import Zone
from lsmdb.study.sources import InventorySource, Section, file_or_shared

# What a filter can name beside a file's own columns.
FIELDS = (
    *("id", "type", "activity", "trigger", "event", "source", "reliability"),
    *("accuracy_m", "area_m2", "length_m", "date"),
)
Value = StrictBool | StrictStr | int | FiniteFloat | dt.date


class Filter(Section):
    column: str
    op: Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in"]
    value: Value | list[Value]
    keep_unknown: bool | None = None

    @model_validator(mode="after")
    def _value_fits(self) -> Self:
        if isinstance(self.value, list) != self.op.endswith("in") or self.value == []:
            raise ValueError("'in' and 'not in' take a list of values, and other operators one")
        is_ordered = self.op[0] in "<>"
        if self._field == "date":
            self._period()
            if not is_ordered and self.op != "=":
                raise ValueError("a date is filtered with =, <, <=, > or >=")
        elif is_ordered and isinstance(self.value, str):
            raise ValueError(f"'{self.op}' needs a number, without quotes")
        return self

    @property
    def _field(self) -> str:
        return self.column.strip().lower()

    def _period(self) -> tuple[str, str]:
        """The first and last second of a year, month or day."""
        try:
            match = re.fullmatch(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?", str(self.value))
            year, month, day = (int(part or 0) for part in (match.groups() if match else "000"))
            first = dt.date(year, month or 1, day or 1)
            last = dt.date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
        except ValueError:
            raise ValueError('write a date as 2009, "2009-06" or 2009-06-24') from None
        return f"{first} 00:00:00", f"{last} 23:59:59"

    def rules(self) -> list[dict[str, Any]]:
        """As dbt reads it. A date passes only if its whole range does."""
        value = self.model_dump(mode="json")["value"]
        tests: list[tuple[str, str, Any]] = [(self.column, self.op, value)]
        if self._field == "date":
            first, last = self._period()
            tests = {
                ">=": [("earliest", ">=", first)],
                ">": [("earliest", ">", last)],
                "<=": [("latest", "<=", last)],
                "<": [("latest", "<", first)],
                "=": [("earliest", ">=", first), ("latest", "<=", last)],
            }[self.op]
        keep = self.op in ("!=", "not in") if self.keep_unknown is None else self.keep_unknown
        shown = ", ".join(map(str, value)) if isinstance(value, list) else value
        common = {
            "text": f"{self.column} {self.op} {shown}",
            "keep_unknown": keep,
            "is_field": self._field in FIELDS,
        }
        return [common | {"column": column, "op": op, "value": each} for column, op, each in tests]


class Selection(Section):
    """How to read an inventory's times, and which of its records are presences."""

    timezone: Zone | None = None
    filter: list[Filter] = Field(default_factory=list)
    counts_as: dict[str, Literal["presence", "absence", "neither"]] = Field(default_factory=dict)


class FileInventory(InventorySource, Selection):
    @model_validator(mode="after")
    def _has_activity(self) -> Self:
        if self.counts_as and not self.activity:
            raise ValueError("'counts_as' needs the name of the 'activity' column")
        return self


class SharedInventory(Selection):
    shared: str


Inventory = Annotated[
    Annotated[FileInventory, Tag("<file>")] | Annotated[SharedInventory, Tag("<shared>")],
    Discriminator(file_or_shared),
]


class DuplicateSettings(Section):
    find: bool = True
    distance_m: float = Field(default=30, ge=0, le=10_000)
    overlap: float = Field(default=0.5, gt=0, le=1)
    days: float = Field(default=1, ge=0, le=36_500)
    sources: list[str] = Field(default_factory=list)
    geometries: list[Literal["point", "line", "polygon"]] = Field(
        default=["point", "line", "polygon"]
    )
    within_source: bool = False
