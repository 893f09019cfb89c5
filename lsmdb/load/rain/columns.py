"""Which columns of a rain table hold the times, the gauge and the rain."""

import re
from collections.abc import Iterable
from functools import lru_cache

from lsmdb.errors import InputError, suggest
from lsmdb.load.tables import Row
from lsmdb.load.text import find_column, label_key
from lsmdb.study.rain_source import RainSource, millimetres_per

# Ordinary names, as `_words` leaves them.
_DATE = "date|datetime|dateandtime|timestamp|validtime|data|dataora|fecha|datum"
_CLOCK = "time|hour|hh|hr|ora|hora|heure|zeit|uhrzeit"
_YEAR, _MONTH = "year|yyyy|anno|año|ano|jahr", "month|mese|mes|monat"
_DAY, _MINUTE = "day|dd|giorno|dia|día|tag", "minute"
GAUGE = "(rain)?(gauge|gage|station|site|sensor)(id|code|no|number)?|id(rain)?(gauge|station)"
RAIN = (
    "(total|daily|hourly)?(rain(fall)?|precip(itation)?)(amount|rate|depth)?"
    "|prcp|prec|ppt|pr|tp|rr|value|mm|pioggia|lluvia|chuva|niederschlag"
)
_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")


def split_unit(name: str) -> tuple[str, str | None]:
    """'Rain (mm)' and 'rain_mm' as 'Rain' and 'mm'."""
    if (match := _BRACKETS.search(name)) and millimetres_per(match[1]):
        return _BRACKETS.sub("", name), match[1]
    if (match := re.fullmatch(r"([^\W\d_]+)[_ ]([^_ ]+)", name)) and millimetres_per(match[2]):
        return match[1], match[2]
    return name, name if name.casefold() == "mm" else None


@lru_cache(maxsize=4096)
def _words(name: str) -> list[str]:
    """A name without its trimmings; and its halves, if it is in two languages."""
    name = _BRACKETS.sub("", split_unit(name)[0]).casefold()
    return [re.sub(r"[\W_]|(?<=[_ ])(utc|gmt|local)$", "", n) for n in (name, *name.split("/"))]


def named(header: Iterable[str], names: str) -> list[str]:
    return [name for name in header if any(re.fullmatch(names, word) for word in _words(name))]


def is_header(row: Row, time: list[str] | None) -> bool:
    if len(row) < 2 or sum(map(bool, row)) < (1 if time else 2):
        return False
    if time:
        names = {label_key(name or f"column {n}") for n, name in enumerate(row, 1)}
        return len(row) > len(time) and all(label_key(name) in names for name in time)
    # 'Date:, 2024-05-01' above a table is a remark.
    is_remark = any(re.match(r"\d+[-/.:]\d+[-/.:]", name) for name in row)
    return not is_remark and bool(named(row, f"{_DATE}|{_CLOCK}|{_DAY}"))


def time_columns(header: Row, source: RainSource, name: str) -> list[str]:
    if source.time:
        return [find_column(header, column, "time", name) for column in source.time]
    dates = named(header, _DATE)
    clocks = [column for column in named(header, _CLOCK) if column not in dates]
    year, month, day, minute = (named(header, part) for part in (_YEAR, _MONTH, _DAY, _MINUTE))
    if not dates and len(year) == len(month) == len(day) == 1 and len(clocks) <= 1:
        return year + month + day + clocks + minute[: len(clocks)]
    dates = dates or day
    if len(dates) <= 1 and len(clocks) <= 1:
        return dates + clocks
    raise InputError(
        f"{name} has several columns of times: {', '.join(dates + clocks)}. Set `time` to the one "
        "to use, or to a list such as those of date and time."
    )


def gauge_column(header: Row, source: RainSource, ids: str | None, name: str) -> str | None:
    """The column that names each row's gauge, if any. `ids` is its name in the gauge table."""
    if source.gauge:
        return find_column(header, source.gauge, "gauge", name)
    found = [column for column in header if ids and label_key(column) == label_key(ids)]
    found = found or named(header, GAUGE)
    if len(found) > 1:
        raise InputError(f"{name} has several columns of gauges: {', '.join(found)}. Set `gauge`.")
    return found[0] if found else None


def rain_column(others: list[str], source: RainSource, name: str) -> str:
    if source.column:
        return find_column(others, source.column, "column", name)
    others = [column for column in others if not re.fullmatch(r"column \d+", column)] or others
    if len(found := named(others, RAIN) or others) == 1:
        return found[0]
    raise InputError(
        f"{name} has no single column that is plainly rain. Set `column`; or, if each column is a "
        f"gauge, list their names in the table of `gauges`. {suggest('', others)}"
    )
