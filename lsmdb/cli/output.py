"""Printing rows and progress. Text from users' files stays text, in a terminal or a spreadsheet."""

import csv
import json
import math
import re
import sys
from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from typing import Any

Rows = Sequence[Sequence[Any]]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def printable(text: str, keep_lines: bool = False) -> str:
    """With control characters escaped, so that none acts on the terminal."""
    controls = r"[\x00-\x09\x0b-\x1f\x7f-\x9f]" if keep_lines else r"[\x00-\x1f\x7f-\x9f]"
    return re.sub(controls, lambda found: repr(found[0])[1:-1], text)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def print_rows(columns: list[str], rows: Rows, format: Format = Format.table) -> None:
    {Format.table: _table, Format.csv: _csv, Format.json: _json}[format](columns, rows)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(_plain(value), ensure_ascii=False)
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def _table(columns: list[str], rows: Rows) -> None:
    def shown(value: Any) -> str:
        if isinstance(value, float) and math.isfinite(value):
            return f"{value:.4f}".rstrip("0").rstrip(".") if abs(value) >= 0.1 else f"{value:.4g}"
        return printable(_text(value))

    lines = [[shown(value) for value in row] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    to_right = [any(_is_number(row[index]) for row in rows) for index in range(len(columns))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = zip(line, widths, to_right, strict=True)
        print("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


def _csv(columns: list[str], rows: Rows) -> None:
    def cell(value: Any) -> str:
        is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
        return f"'{value}" if is_formula else _text(value)

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([cell(value) for value in row] for row in (columns, *rows))


def _plain(value: Any) -> Any:
    """As strict JSON holds it."""
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float | dict):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else _text(value)


def _json(columns: list[str], rows: Rows) -> None:
    # An object holds a name once, so a repeated column gets a number.
    names = [
        f"{name}_{columns[:index].count(name) + 1}" if name in columns[:index] else name
        for index, name in enumerate(columns)
    ]
    objects = [json.dumps(dict(zip(names, _plain(row), strict=True))) for row in rows]
    print("[" + ",\n ".join(objects) + "]")
