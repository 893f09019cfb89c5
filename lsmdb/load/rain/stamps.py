"""Times as written, read as the clock showed them."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from lsmdb.errors import InputError
from lsmdb.load.dates import DAY, FIRST_SERIAL, SECOND, SERIAL_ZERO, TIME, parse_span, settle_order
from lsmdb.load.text import distinct_texts
from lsmdb.study.rain_source import DAY_S, RainSource, offset_of

EPOCH = datetime(1970, 1, 1)
_ZONE = r" ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)$"
_COMPACT = re.compile(r"(\d{8})[t _]?(\d\d)(\d\d)?(?:00)?(z?)")
_LATE = re.compile(r"(?<=[ T])24:00")
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_SHORT_YEAR = re.compile(r"\d\d?[-/. ]+\d\d?[-/. ]+\d\d?")


@dataclass(frozen=True)
class Stamps:
    wall: np.ndarray  # seconds since 1970 on the writer's clock; NaN where unreadable
    offset: np.ndarray  # of that clock from UTC; NaN where it is not given
    is_date: np.ndarray  # where there is no time of day

    @staticmethod
    def joined(parts: list["Stamps"]) -> "Stamps":
        return Stamps(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


def join_cells(cells: list[str]) -> str:
    """One text from a date and a time, or from year, month, day, hour and minute."""
    if not any(cells):
        return ""
    if len(cells) == 2:
        day, clock = re.sub(r"[T ]00:00(:00)?$", "", cells[0]), cells[1:]
    else:
        day, clock = "-".join(cell.zfill(2) for cell in cells[:3]), cells[3:]
    if len(clock) == 1 and clock[0].isdecimal():
        clock = [clock[0], "0"] if len(clock[0]) < 3 else [clock[0][:-2], clock[0][-2:]]
    # A row whose time of day is empty stays unreadable: it is not known to be midnight.
    return f"{day} {':'.join(part.zfill(2) if part else '?' for part in clock)}".strip()


def read_stamps(texts: pd.Series, source: RainSource, name: str) -> Stamps:
    """`texts` is named after its column, and indexed by row."""
    if source.date_format:
        wall, zones, is_date = _by_format(texts.tolist(), source.date_format, name)
    else:
        wall, zones, is_date = _by_sight(texts, source.day_first, name)
    offsets = {zone: offset_of(zone) for zone in set(zones)}
    wall[np.array([bool(zone) and offsets[zone] is None for zone in zones], bool)] = np.nan
    offset = np.array([offsets[zone] for zone in zones], float)
    return Stamps(to_minute(wall), offset, is_date)


def to_minute(seconds: np.ndarray) -> np.ndarray:
    """Spreadsheets and floats leave times a moment short of the hour."""
    return np.round(seconds / 60) * 60


def _by_format(texts: list[str], form: str, name: str) -> tuple[np.ndarray, list[str], np.ndarray]:
    zone = re.compile(_ZONE if "%z" in form.lower() else rf"(?<=:\d\d){_ZONE}", re.IGNORECASE)
    plain = re.sub(r" ?(%[zZ]|(?<=%[MS])Z)$", "", form)
    ends = {end: zone.search(end) for end in {text[-12:] for text in texts}}
    found = [ends[text[-12:]] for text in texts]
    clean = [
        t.removesuffix(match[0]) if match else t for t, match in zip(texts, found, strict=True)
    ]
    is_late = np.array(["24:00" in text and bool(_LATE.search(text)) for text in clean], bool)
    for n in np.flatnonzero(is_late):
        clean[n] = _LATE.sub("00:00", clean[n])
    try:
        if not (re.search("%[yY]", form) and re.search("%[dj]", form)):
            raise ValueError("it needs a year and a day")
        times = pd.to_datetime(clean, format=plain, errors="coerce")
        wall = np.array((times.as_unit("s") - EPOCH).total_seconds()) + is_late * DAY_S
    except (ValueError, TypeError, re.error) as error:
        raise InputError(
            f"{name}: `date_format` = '{form}' cannot be used: {error}. "
            "Write it such as '%d/%m/%Y %H:%M'."
        ) from None
    if "%y" in form and (ahead := times[times.year > datetime.now().year + 1]).size:
        raise InputError(
            f"{name}: with `date_format` = '{form}', a reading falls in {ahead[0].year}. "
            "Check the order of year, month and day, or write the years with four digits."
        )
    zones = [match[1] if match else "" for match in found]
    return wall, zones, np.full(len(texts), not re.search("%[HI]", form))


def _by_sight(
    texts: pd.Series, day_first: bool | None, name: str
) -> tuple[np.ndarray, list[str], np.ndarray]:
    parts = [_date_and_clock(" ".join(text.casefold().split())) for text in texts]
    dates = pd.Series([part[0] for part in parts], texts.index, object, texts.name)
    positions, days = distinct_texts(dates)
    short = np.array([bool(_SHORT_YEAR.fullmatch(day)) for day in days], bool)[positions]
    if short.any():
        raise InputError(
            f"{name}, row {texts.index[short][0]}: '{texts[short].iloc[0]}' does not show which "
            "number is the year. Set `date_format`, such as '%y-%m-%d %H:%M:%S' or '%d/%m/%y'."
        )
    if day_first is None:
        day_first = settle_order(days, positions, texts, name)
    midnight = np.array([_midnight(day, day_first) for day in days], float)[positions]
    clock = np.array([part[1] for part in parts], float)
    return midnight + np.nan_to_num(clock), [part[2] for part in parts], np.isnan(clock)


def _date_and_clock(text: str) -> tuple[str, float | None, str]:
    """The date as written, the second of that day if there is one, and the zone."""
    if match := _COMPACT.fullmatch(text):
        text = f"{match[1]} {match[2]}:{match[3] or '00'}{match[4]}"
    if _SERIAL.fullmatch(text) and int(text[:5]) >= FIRST_SERIAL:
        fraction = float(f"0.{text[6:]}") * DAY_S if text[5:] else None
        return f"{SERIAL_ZERO + int(text[:5]) * DAY:%Y-%m-%d}", fraction, ""
    if not (time := TIME.search(text)):
        return text, None, ""
    hour = int(time[1]) % 12 + 12 * (time[4] == "p") if time[4] else int(time[1])
    second = hour * 3600 + int(time[2]) * 60 + int(time[3] or 0)
    if second > DAY_S or (time[4] and int(time[1]) > 12):
        return "", None, ""
    return text[: time.start()], second, time[5] or ""


def _midnight(day: str, day_first: bool) -> float:
    # Forecasts lie ahead, but a year of two digits is the latest such year that has begun.
    now = datetime.max if re.search(r"\d{4}", day) else datetime.now() + 366 * DAY
    start, end = parse_span(day, day_first, now) or (None, None)
    if not start or end != start + (DAY - SECOND):
        return np.nan
    return (start - EPOCH).total_seconds()
