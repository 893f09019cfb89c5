"""Numbers typed as text, with either decimal mark, and distances with their units."""

import re

import numpy as np
import pandas as pd

from lsmdb.errors import InputError
from lsmdb.load.text import as_text, distinct_texts, is_blank

_FORMS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group}\s'’]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?",
        re.IGNORECASE,
    )
    for mark, group in [(".", ","), (",", ".")]
}
_DISTANCE = re.compile(r"(?:[±~<≤]|\+/?-)?\s*(.*?)\s*(km|m|ft|(?:kilo)?met(?:er|re)s?)?")
_METRES_PER = {"k": 1000.0, "m": 1.0, "f": 0.3048}


def to_number(text: str, mark: str) -> float:
    """NaN unless the text is a number with this decimal mark."""
    text = text.replace("−", "-")
    if not _FORMS[mark].fullmatch(text):
        return np.nan
    return float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))


def parse_numbers(values: pd.Series, mark: str | None, name: str) -> tuple[np.ndarray, str]:
    """Floats, NaN where there is no number; and the decimal mark, decided once for all rows."""
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float, na_value=np.nan, copy=True), "."
    plain = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    others = values[np.isnan(plain)].map(as_text)
    if mark != "," and not any(re.search(r"\d", text) for text in others.unique()):
        return plain, "."
    positions, texts = distinct_texts(values)
    read = {m: np.array([to_number(text, m) for text in texts])[positions] for m in mark or ".,"}
    if mark is None:
        point, comma = (np.isfinite(read[m]).sum() for m in ".,")
        doubtful = values[np.abs(read["."]) > np.abs(read[","])]
        if point == comma and len(doubtful):
            raise InputError(
                f"{name}, row {doubtful.index[0]}: the comma in '{doubtful.iloc[0]}' may mark "
                'decimals or thousands. Set `decimal` to "," or ".".'
            )
        mark = "," if comma > point else "."
    return read[mark], mark


def with_points(cells: list) -> list:
    """A column of numbers with decimal commas, respelled with points. Any other stays as it is."""
    texts = {cell for cell in cells if isinstance(cell, str) and not is_blank(cell)}
    parsed = {text: to_number(text, ",") for text in texts}
    if not any("," in text for text in texts) or np.isnan(list(parsed.values())).any():
        return cells
    return [
        as_text(parsed[cell]) if isinstance(cell, str) and cell in parsed else cell
        for cell in cells
    ]


def unread(values: pd.Series, parsed: np.ndarray) -> pd.Series:
    """The rows that hold something, but gave no number."""
    rest = values[~np.isfinite(parsed)]
    return rest[np.array([not is_blank(as_text(value)) for value in rest], bool)]


def metres(values: pd.Series, mark: str | None, name: str) -> np.ndarray:
    """Distances such as 25, '5km' and 'exact', which is 0. NaN for anything else."""
    positions, texts = distinct_texts(values)
    matches = [_DISTANCE.fullmatch(text.casefold().replace("exact", "0")) for text in texts]
    amounts = np.array([match[1] if match else "" for match in matches], object)
    factors = np.array([_METRES_PER[((m and m[2]) or "m")[0]] for m in matches])
    parsed, _ = parse_numbers(pd.Series(amounts[positions], values.index), mark, name)
    return np.where(np.isfinite(parsed) & (parsed >= 0), parsed * factors[positions], np.nan)
