"""Database values as text. What came from users' files stays text, in a spreadsheet too."""

import csv
import json
import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any, TextIO

# What a spreadsheet would run. A plain signed number is no formula.
_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(as_json(value), ensure_ascii=False)
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def as_json(value: Any) -> Any:
    """As strict JSON holds it."""
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float | dict):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else as_text(value)


def write_csv(file: TextIO, columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    def cell(value: Any) -> str:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else as_text(value)

    # A carriage return in a cell is quoted only if the line ending has one.
    writer = csv.writer(file)
    writer.writerows([cell(value) for value in row] for row in chain([columns], rows))
