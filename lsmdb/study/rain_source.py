"""The files of a rain record, and how to read them."""

import re
from datetime import timedelta, timezone, tzinfo
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lsmdb.study.sources import Encoding, Paths, Source, as_list

DAY_S = 86_400
SHORTEST_STEP_S = 900

_OFFSET = re.compile(r"(?:z|utc|gmt)? ?(?:([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)?", re.IGNORECASE)
_MM_PER = {
    r"mm|millimet(er|re)s?|kg[/.]?m-?2": 1.0,
    r"0\.1mm": 0.1,
    r"cm": 10.0,
    r"m|met(er|re)s?": 1000.0,
    r"in|inch|inches": 25.4,
}
_SECONDS_PER = {"s|sec|second": 1, "min|minute": 60, "h|hr|hour": 3600, "d|day": DAY_S}


def offset_of(text: str) -> int | None:
    """Seconds east of Greenwich, from such as 'Z', '+0100' or 'UTC-3:30'."""
    if not text or not (match := _OFFSET.fullmatch(text)):
        return None
    return (int(match[2] or 0) * 3600 + int(match[3] or 0) * 60) * (-1 if match[1] == "-" else 1)


def zone_of(name: str) -> tzinfo:
    """The zone that a `timezone` setting names."""
    if (offset := offset_of(name)) is not None:
        return timezone(timedelta(seconds=offset))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"'{name}' is no known time zone; try one such as 'Europe/Rome', 'UTC' or '+01:00'"
        ) from None


def offset_name(seconds: int) -> str:
    hours, minutes = divmod(abs(seconds) // 60, 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}" if seconds else "UTC"


def millimetres_per(unit: str, step_s: int = DAY_S) -> float | None:
    """The rain in one interval that a reading of 1 stands for. None if `unit` is not one of rain."""
    text = re.sub(r"[\s*^]", "", unit.casefold().replace("²", "2"))
    for depth, mm in _MM_PER.items():
        if re.fullmatch(depth, text):
            return mm
        for time, seconds in _SECONDS_PER.items():
            if re.fullmatch(rf"({depth})((/|per)({time})|\.?({time})-1)", text):
                return mm * step_s / seconds
    return None


def _known_zone(name: str) -> str:
    zone_of(name)
    return name if (offset := offset_of(name)) is None else offset_name(offset)


def _known_unit(unit: str) -> str:
    if millimetres_per(unit) is None:
        raise ValueError(f"'{unit}' is no unit of rain; try 'mm', '0.1 mm', 'm', 'in' or 'mm/h'")
    return unit


Zone = Annotated[str, AfterValidator(_known_zone)]
Longitude = Annotated[float, Field(ge=-180, le=360)]
Latitude = Annotated[float, Field(ge=-90, le=90)]


class RainSource(Source):
    """Gauge tables or grids of rain."""

    path: Paths = Field(
        min_length=1, description="Files, folders or patterns such as 'rain/*.csv.gz'."
    )
    timezone: Zone | None = Field(
        None,
        description="The zone of times that carry none: 'Europe/Rome', 'UTC' or '+01:00'.",
    )
    stamp: Literal["start", "end"] | None = Field(
        None, description="Whether a time marks the start or the end of its interval."
    )
    unit: Annotated[str, AfterValidator(_known_unit)] | None = Field(
        None, description="'mm', '0.1 mm', 'cm', 'm', 'in', or a rate such as 'mm/h'."
    )
    step_minutes: int | None = Field(
        None, description="The length of an interval, where too few times show it."
    )
    gauges: Source | None = Field(None, description="A table of the gauges' ids and coordinates.")
    gauge_id: str | None = Field(None, description="The column of ids in the table of gauges.")
    x: str | None = Field(None, description="The column of the gauges' longitude or easting.")
    y: str | None = Field(None, description="The column of the gauges' latitude or northing.")
    location: tuple[Longitude, Latitude] | None = Field(
        None, description="Longitude and latitude of the only gauge."
    )
    time: Annotated[list[str], BeforeValidator(as_list)] | None = Field(
        None,
        min_length=1,
        max_length=5,
        description="The column of times; or those of date and time; or those of year, month, "
        "day, and perhaps hour and minute.",
    )
    column: str | None = Field(None, description="The column of rain.")
    gauge: str | None = Field(None, description="The column that names each row's gauge.")
    date_format: str | None = Field(
        None, description="How times are written, such as '%y-%m-%d %H:%M:%S'."
    )
    day_first: bool | None = Field(
        None, description="Whether 07/06/2008 is in June, where no row settles it."
    )
    layer: str | None = Field(None, description="The NetCDF variable, or the workbook's sheet.")
    crs: str | None = Field(None, description="The coordinate system of the grid or the gauges.")
    nodata: float | None = Field(None, description="A number that marks missing readings.")
    encoding: Encoding | None = Field(None, description="The encoding of text that is not UTF-8.")
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where no row settles it."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.gauges and self.location:
            raise ValueError("give `gauges` or `location`, not both")
        if self.band is not None or self.z_units:
            raise ValueError("rain has no `band` or `z_units`; see `layer` and `unit`")
        if self.step_minutes is not None and not is_step(self.step_minutes * 60):
            raise ValueError("`step_minutes` must be at least 15, and divide a day")
        return self


def is_step(seconds: int) -> bool:
    return seconds >= SHORTEST_STEP_S and DAY_S % seconds == 0
