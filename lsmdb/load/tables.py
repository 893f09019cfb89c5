"""CSV files and workbooks as frames of text, without their titles, footers and empty rows."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from lsmdb.errors import InputError, suggest
from lsmdb.load import limits
from lsmdb.load.formats import WORKBOOKS, wrong_encoding
from lsmdb.load.text import as_text, label_key
from lsmdb.study.sources import Source

Row = tuple[str, ...]
IsHeader = Callable[[Row], bool]
TITLE_ROWS = 100  # how far down the header is looked for
TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_SENTENCE = re.compile(r"[^\W\d].*[\s:]|\s.*[^\W\d]|^[^\w]+$|^[#*]")
_WKT = re.compile(r"(multi)?(point|linestring|polygon)[ zm]*\(", re.IGNORECASE)


def read_table(path: Path, source: Source, is_header: IsHeader) -> tuple[pd.DataFrame, list[str]]:
    """The table, indexed by the row numbers that a spreadsheet shows, and notes on it.

    Where no row passes `is_header`, the fullest is taken, and the frame has only its columns.
    """
    if path.suffix.lower() in WORKBOOKS:
        rows = sheet_rows(path, source.layer, is_header)
    else:
        rows = csv_rows(path, read_text(path, source.encoding), is_header)
    top = header_position(rows, is_header)
    if top is None:
        fullest = max(rows[:TITLE_ROWS], key=_filled, default=())
        if not any(fullest):
            raise InputError(f"{path} is empty. Check that it is the right file.")
        return pd.DataFrame(columns=[cell for cell in fullest if cell]), []
    header = rows[top]
    body = {n: row for n, row in enumerate(rows[top + 1 :], top + 2) if any(row) and row != header}
    notes = []
    while body and _is_footer(last := body[next(reversed(body))], header):
        text = " ".join(filter(None, last))[:60]
        notes.append(f"Row {body.popitem()[0]} is a footer and no record: '{text}'.")
    if path.suffix.lower() not in WORKBOOKS:
        require_width(path, body, len(header))
    table = pd.DataFrame(list(body.values()), list(body), dtype=object)
    table = table.reindex(columns=range(len(header))).astype(object).fillna("")
    used = [n for n, name in enumerate(header) if name or table[n].any()]
    return table[used].set_axis([header[n] or f"column {n + 1}" for n in used], axis=1), notes[::-1]


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def header_position(rows: list[Row], is_header: IsHeader) -> int | None:
    return next((n for n, row in enumerate(rows[:TITLE_ROWS]) if is_header(row)), None)


def _is_footer(row: Row, header: Row) -> bool:
    """A total, or a sentence. A row with a bare id, or with coordinates, is a record."""
    first, *rest = filter(None, row)
    if TOTAL.fullmatch(first):
        return True
    if any(map(_WKT.match, row)) or not _SENTENCE.search(first):
        return False
    figures = sum(bool(re.search(r"\d", cell)) for cell in rest)
    return not rest or (figures < 2 and (len(row) < len(header) or first.endswith(":")))


def require_width(path: Path, body: dict[int, Row], width: int) -> None:
    for number, row in body.items():
        if len(row) > width and any(row[width:]):
            raise InputError(
                f"{path}, row {number} has {len(row)} cells, but the header has {width}. "
                "Put quotes around any cell that holds the separator."
            )


@contextmanager
def gunzipped(path: Path) -> Iterator[gzip.GzipFile]:
    try:
        with gzip.GzipFile(path) as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is damaged, or is no .gz file. Download it again.") from None


def read_text(path: Path, encoding: str | None) -> str:
    if path.suffix.lower() == ".gz":
        with gunzipped(path) as file:
            data = file.read(limits.TABLE_BYTES + 1)
    else:
        data = path.read_bytes()
    limits.refuse_beyond(limits.TABLE_BYTES, len(data), "bytes or more", str(path), "Split it.")
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff").replace("\0", "")
    except UnicodeError as error:
        raise wrong_encoding(path, encoding, error) from None


def _split(text: str, separator: str, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    cells = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return (tuple(map(str.strip, row)) for row in cells)


def csv_head(text: str, is_header: IsHeader) -> tuple[str, list[Row]]:
    """The separator that gives the widest header, and the first rows."""
    heads = {
        separator: list(islice(_split(text[:100_000], separator, strict=False), TITLE_ROWS))
        for separator in ",;\t|"
    }

    def fit(separator: str) -> tuple[bool, int]:
        top = header_position(head := heads[separator], is_header)
        return top is not None, sum(map(len, head)) if top is None else len(head[top])

    best = max(heads, key=fit)
    return best, heads[best]


def csv_rows(path: Path, text: str, is_header: IsHeader) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(_split(text, csv_head(text, is_header)[0], strict=True))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(rows) + 1} cannot be split into cells: {error}. "
            "Look for a quotation mark that is not closed."
        ) from None
    return rows


def _cells(book: CalamineWorkbook, sheet: str) -> list[list]:
    return book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)


def sheet_rows(path: Path, wanted: str | None, is_header: IsHeader) -> list[Row]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            sheets = {
                name: [tuple(map(as_text, row)) for row in _cells(book, name)]
                for name in names
                if not wanted or label_key(name) == label_key(wanted)
            }
    except (CalamineError, OSError) as error:
        raise InputError(
            f"{path} cannot be read as a workbook: {error}. Save it again, with no password."
        ) from None
    if not sheets:
        raise InputError(
            f"{path} has no sheet '{wanted}' (`layer`). {suggest(wanted or '', names)}"
        )
    tables = [name for name in sheets if header_position(sheets[name], is_header) is not None]
    if len(tables) > 1:
        raise InputError(
            f"{path} has several sheets of records. Set `layer`. {suggest('', tables)}"
        )
    return sheets[tables[0]] if tables else max(sheets.values(), key=len)
