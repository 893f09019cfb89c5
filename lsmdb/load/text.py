"""Cells as people type them: text, labels, blanks and the names of columns."""

import unicodedata
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from lsmdb.errors import InputError, suggest

_BLANKS = {"", "-", "--", "–", "—", "?", "<null>", "null", "unknown", "n/a", "#n/a", "nan"}


def as_text(value: Any) -> str:
    """A cell as a spreadsheet would show it: 2006.0 is '2006', and nothing is ''."""
    if isinstance(value, str):
        return value.replace("\0", "").strip()
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value)


def distinct_texts(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position in a list of the column's texts, so that each is parsed only once."""
    positions, distinct = pd.factorize(values, use_na_sentinel=False)
    return positions, [as_text(value) for value in distinct.tolist()]


def label_key(text: Any) -> str:
    """What two spellings of one label share: no case, and no spaces between words."""
    words = unicodedata.normalize("NFKC", as_text(text)).casefold().split()
    # "1 2" and "12" are different labels, while "Unit 1" and "unit1" are not.
    return "".join(
        " " + word if before[-1:].isdigit() and word[0].isdigit() else word
        for before, word in zip(["", *words], words, strict=False)
    )


def is_blank(text: str) -> bool:
    return text.casefold() in _BLANKS


def find_column(columns: Iterable[str], wanted: str, setting: str, name: str) -> str:
    """The column that a setting names, whatever its case and padding."""
    columns = list(columns)
    found = [c for c in columns if c == wanted]
    found = found or [c for c in columns if label_key(c) == label_key(wanted)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{name} has {len(found)} columns named '{wanted}' (`{setting}`). Rename all but one."
        )
    raise InputError(f"{name} has no column '{wanted}' (`{setting}`). {suggest(wanted, columns)}")


def counted(rows: pd.Series, what: str) -> str:
    """A note for the report on some rows of a column, with the first as an example."""
    return (
        f"{len(rows):,} {'record has' if len(rows) == 1 else 'records have'} {what} "
        f"(row {rows.index[0]}: '{as_text(rows.iloc[0])[:60]}')."
    )
