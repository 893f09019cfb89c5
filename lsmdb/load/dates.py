"""Dates as typed, read as ranges from earliest to latest."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from lsmdb.errors import InputError
from lsmdb.load.text import counted, distinct_texts, is_blank

Span = tuple[datetime | None, datetime | None]  # both ends inclusive; None is an open end

SECOND, HOUR, DAY = timedelta(seconds=1), timedelta(hours=1), timedelta(days=1)
SERIAL_ZERO = datetime(1899, 12, 30)
FIRST_SERIAL = 21_000  # mid-1957. Lower ones, such as 20123, are more likely mistyped years.

_MONTHS = {
    name.casefold(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if name
} | {"sept": 9}
_WEEKDAY = "|".join([*calendar.day_name, *calendar.day_abbr]).casefold()
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ t]\d\d:\d\d(:\d\d)?)?")
TIME = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
_OPEN = re.compile(r"(before|pre|prior to|after|post|since|by|until|[<>]=?|[≤≥])[ -]?(.+)")
_THROUGH = re.compile(r" (?:to|and|until) | ?[-–—/] ?")
_NUMERIC = re.compile(r"(?<![\d/.])(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)(?![\d:])")
_SHORT_YEAR = re.compile(r"\d\d?(st|nd|rd|th)?[-/. ]+(\d\d?|[a-z]+)[-/. ]+\d\d( .*)?")


@dataclass(frozen=True)
class Dates:
    """One column. The arrays hold objects, with None where nothing is known."""

    earliest: np.ndarray
    latest: np.ndarray
    text: np.ndarray
    notes: list[str]


def read_dates(values: pd.Series, day_first: bool | None, name: str) -> Dates:
    positions, typed = distinct_texts(values)
    texts = [" ".join(text.casefold().split()) for text in typed]
    now = datetime.now() + DAY  # it is already tomorrow somewhere
    if day_first is None:
        day_first = settle_order(texts, positions, values, name)
    spans = [parse_span(text, day_first, now) for text in texts]

    remarks = {
        "a date that is unreadable or in the future, and so counts as unknown": [
            not span and not is_blank(text) for text, span in zip(texts, spans, strict=True)
        ],
        "a two-digit year, taken as the latest such year that has begun": [
            bool(span and _SHORT_YEAR.fullmatch(t)) for t, span in zip(texts, spans, strict=True)
        ],
        "a time zone, which is not applied: the time is kept as written": [
            bool(span and (time := TIME.search(text)) and time[5])
            for text, span in zip(texts, spans, strict=True)
        ],
    }
    notes = [
        counted(rows, f"in '{values.name}' {what}")
        for what, flags in remarks.items()
        if len(rows := values[np.array(flags, bool)[positions]])
    ]
    earliest, latest = (_objects([span and span[end] for span in spans]) for end in (0, 1))
    text = _objects([text or None for text in typed])
    return Dates(earliest[positions], latest[positions], text[positions], notes)


def parse_span(text: str, day_first: bool, now: datetime) -> Span | None:
    """The range that a lower-case text stands for. None if unreadable, or after `now`."""
    if span := _period(text, day_first, now):
        return span
    if (match := _OPEN.fullmatch(text)) and (span := _period(match[2], day_first, now)):
        start, end = span
        if match[1] in {"after", "post", ">"}:
            return (end + SECOND, None) if end < now else None
        if match[1] in {"since", ">=", "≥"}:
            return start, None
        return None, end if match[1] in {"by", "until", "<=", "≤"} else start - SECOND
    text = re.sub(r"^(from|between) ", "", text[:100])
    for cut in _THROUGH.finditer(text):
        first = _period(text[: cut.start()], day_first, now)
        last = first and _period(text[cut.end() :], day_first, now)
        if first and last and first[0] <= last[1]:
            return first[0], last[1]
    return None


def _objects(items: list) -> np.ndarray:
    return np.fromiter(items, object, len(items))


def settle_order(texts: list[str], positions: np.ndarray, values: pd.Series, name: str) -> bool:
    """Whether days come before months, by the rows that can be read in only one way."""

    def example(position: int) -> str:
        row = int((positions == position).argmax())
        return f"'{values.iloc[row]}' (row {values.index[row]})"

    proof: dict[bool, int] = {}
    doubt = None
    tried = set()
    for position, text in enumerate(texts):
        if not (found := tuple(_NUMERIC.findall(text))) or found in tried:
            continue
        # A reading that lies in the future is as likely a slip as a proof of the other.
        by_day, by_month = (parse_span(text, order, datetime.max) for order in (True, False))
        if by_day or by_month:
            tried.add(found)
        short_year = bool(_SHORT_YEAR.fullmatch(text))  # might as well be year, month, day
        if bool(by_day) != bool(by_month) and not short_year:
            proof.setdefault(bool(by_day), position)
        elif doubt is None and (by_day != by_month or (by_day and short_year)):
            doubt = position
    if len(proof) == 2:
        cause = f"has the day first in {example(proof[True])}, but last in {example(proof[False])}"
    elif not proof and doubt is not None:
        cause = f"has dates such as {example(doubt)}, and no row shows which number is the day"
    else:
        return False not in proof
    raise InputError(
        f"{name}: column '{values.name}' {cause}. Set day_first = true for day/month/year, "
        "or day_first = false for month/day/year."
    )


def _period(text: str, day_first: bool, now: datetime) -> tuple[datetime, datetime] | None:
    """One year, month, day or hour. Midnight is how programs write a whole day."""
    try:
        if _ISO.fullmatch(text):
            start, length = _hour_or_day(datetime.fromisoformat(text))
        elif re.fullmatch(r"\d{5}([.,]\d+)?", text) and int(text[:5]) >= FIRST_SERIAL:
            seconds = round(float(text.replace(",", ".")) * 86_400)
            start, length = _hour_or_day(SERIAL_ZERO + seconds * SECOND)
        elif time := TIME.search(text):
            start, length = _calendar_period(text[: time.start()], day_first, now)
            hour = int(time[1])
            if length != DAY or (time[4] and hour > 12):
                return None
            if time[4]:
                hour = hour % 12 + 12 * (time[4] == "p")
            clock = {"hour": hour, "minute": int(time[2]), "second": int(time[3] or 0)}
            if hour == 24 and not clock["minute"]:  # the end of that day
                clock["hour"] = 23
            start, length = _hour_or_day(start.replace(**clock))  # type: ignore[arg-type]
        else:
            start, length = _calendar_period(text, day_first, now)
    except (ValueError, OverflowError):
        return None
    return (start, start + (length - SECOND)) if start.year >= 1000 and start <= now else None


def _hour_or_day(moment: datetime) -> tuple[datetime, timedelta]:
    if moment.hour == moment.minute == moment.second == 0:
        return moment, DAY
    return moment.replace(minute=0, second=0), HOUR


def _calendar_period(text: str, day_first: bool, now: datetime) -> tuple[datetime, timedelta]:
    """The start and length of a year, month or day. Raises ValueError for anything else."""
    text = re.sub(rf"^({_WEEKDAY})\b[,. ]*|(?<=\d)(st|nd|rd|th)\b|\bof |\.0$", "", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    if re.fullmatch(r"\d{4}\.\d", text) or not re.fullmatch(r"[\w?][\w?/., -]*", text):
        raise ValueError(text)  # as a number, 2014.1 may have been October
    parts = re.findall(r"\d+|[^\W\d]+|\?+", text)
    if len(parts) > 3:
        raise ValueError(text)
    if len(parts[0]) == 4 and parts[0].isdecimal():
        year, rest = int(parts[0]), parts[1:]
    elif len(parts[-1]) == 4 or (len(parts) == 3 and len(parts[-1]) == 2):
        year, rest = int(parts[-1]), parts[:-1]
        if len(parts[-1]) == 2:
            year = now.year - (now.year - year) % 100
        if rest and rest[0] not in _MONTHS and (day_first or rest[-1] in _MONTHS):
            rest.reverse()
    else:
        raise ValueError(text)
    while rest and re.fullmatch(r"x+|\?+|00", rest[-1]):
        rest.pop()
    if not rest:
        return datetime(year, 1, 1), (365 + calendar.isleap(year)) * DAY
    month = _MONTHS.get(rest[0]) or int(rest[0])
    if len(rest) == 1:
        return datetime(year, month, 1), calendar.monthrange(year, month)[1] * DAY
    return datetime(year, month, int(rest[1])), DAY
