"""A layer's column as class codes or as numbers."""

from collections import Counter

import numpy as np
import pandas as pd

from lsmdb.errors import InputError, suggest
from lsmdb.load.numerals import parse_numbers, unread
from lsmdb.load.text import distinct_texts, is_blank, label_key

__all__ = ["class_codes", "find_class", "label_key", "numbers"]

LARGEST_CODE = 2**24 - 1  # float32 holds every whole number up to here
# Numbers that programs write for nodata, often without declaring them.
FILLERS = (-999, -9999, -9999.9, -32767, -32768, -99999, -999999)


def class_codes(values: pd.Series) -> tuple[np.ndarray, dict[int, str]]:
    """Each row's code (float32, NaN for missing), and each code's label.

    Whole numbers are their own codes. Other labels are numbered from 1 in sorted order, and each
    is spelled as it most often is in the column.
    """
    positions, texts = distinct_texts(pd.Series(values))
    missing = {str(filler) for filler in FILLERS}
    keys = [None if is_blank(text) or text in missing else label_key(text) for text in texts]
    spellings: Counter[tuple[str, str]] = Counter()
    for key, text, count in zip(keys, texts, np.bincount(positions), strict=True):
        if key is not None:
            spellings[key, " ".join(text.split())] += count
    labels: dict[str, str] = {}
    for key, label in sorted(spellings, key=lambda pair: (-spellings[pair], pair)):
        labels.setdefault(key, label)

    amounts = pd.to_numeric(pd.Series(list(labels), list(labels), object), errors="coerce")
    numeric = np.isfinite(amounts).all()
    if (
        numeric
        and amounts.is_unique
        and ((amounts % 1 == 0) & (amounts.abs() <= LARGEST_CODE)).all()
    ):
        code_of = {key: int(amount) for key, amount in amounts.items()}
    else:
        order = sorted(labels, key=lambda key: (amounts[key] if numeric else 0, key))
        code_of = {key: code for code, key in enumerate(order, 1)}
    codes = np.array([code_of.get(key, np.nan) for key in keys], np.float32)[positions]
    return codes, dict(sorted((code, labels[key]) for key, code in code_of.items()))


def find_class(typed: str, labels: dict[int, str], where: str) -> int:
    """The code of a class that a study file names."""
    for code, label in labels.items():
        if label_key(label) == label_key(typed):
            return code
    raise InputError(f"{where}: there is no class '{typed}'. {suggest(typed, labels.values())}")


def numbers(values: pd.Series, name: str = "The layer", decimal: str | None = None) -> np.ndarray:
    """A continuous column as float32, NaN for missing. Messages call its file `name`."""
    values = pd.Series(values)
    parsed, _ = parse_numbers(values, decimal, name)
    parsed[np.abs(parsed) > 1e30] = np.nan
    if not pd.api.types.is_numeric_dtype(values) and len(wrong := unread(values, parsed)):
        raise InputError(
            f"{name}, row {wrong.index[0]}: '{wrong.iloc[0]}' in column '{values.name}' is no "
            'number. Correct it, or use kind = "categorical" if the column holds classes.'
        )
    return np.where(np.isin(parsed, FILLERS), np.nan, parsed).astype(np.float32)
