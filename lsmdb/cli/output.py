"""Printing rows and progress. Text from users' files stays text, in a terminal or a spreadsheet."""

import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from lsmdb.errors import InputError
from lsmdb.text import as_json, as_text, write_csv

Rows = Sequence[Sequence[Any]]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


FormatOption = Annotated[Format, typer.Option(help="How to print the rows.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace an existing file.")]


def refuse_overwrite(file: Path, force: bool) -> None:
    if file.exists() and not force:
        raise InputError(f"{file} exists already. Choose another name, or add --force.")


def printable(text: str, keep_lines: bool = False) -> str:
    """With control characters escaped, so that none acts on the terminal."""
    controls = r"[\x00-\x09\x0b-\x1f\x7f-\x9f]" if keep_lines else r"[\x00-\x1f\x7f-\x9f]"
    return re.sub(controls, lambda found: repr(found[0])[1:-1], text)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def print_rows(columns: list[str], rows: Rows, format: Format = Format.table) -> None:
    printers: dict[Format, Any] = {
        Format.table: _table,
        Format.csv: partial(write_csv, sys.stdout),
        Format.json: _json,
    }
    printers[format](columns, rows)


def print_cursor(cursor: Any, format: Format) -> None:
    print_rows([column.name for column in cursor.description], cursor.fetchall(), format)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _table(columns: list[str], rows: Rows) -> None:
    def shown(value: Any) -> str:
        if isinstance(value, float) and math.isfinite(value):
            return f"{value:.4f}".rstrip("0").rstrip(".") if abs(value) >= 0.1 else f"{value:.4g}"
        return printable(as_text(value))

    lines = [[shown(value) for value in row] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    to_right = [any(_is_number(row[index]) for row in rows) for index in range(len(columns))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = zip(line, widths, to_right, strict=True)
        print("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


def _json(columns: list[str], rows: Rows) -> None:
    # An object holds a name once, so a repeated column gets a number.
    names = [
        f"{name}_{columns[:index].count(name) + 1}" if name in columns[:index] else name
        for index, name in enumerate(columns)
    ]
    objects = [json.dumps(dict(zip(names, as_json(row), strict=True))) for row in rows]
    print("[" + ",\n ".join(objects) + "]")


@contextmanager
def as_options() -> Iterator[None]:
    """The readers name a study file's settings. Here each is an option."""
    try:
        yield
    except InputError as error:
        text = str(error).replace(" beside its `path`", "")
        text = text.replace("day_first = true", "--day-first").replace(
            "day_first = false", "--month-first"
        )
        raise InputError(
            re.sub(r"`(\w+)`", lambda m: f"--{m[1].replace('_', '-')}", text)
        ) from None
