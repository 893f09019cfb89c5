"""The cells of rain tables. Files with one header share a sheet, so each text is parsed once."""

from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd

from lsmdb.errors import InputError, suggest
from lsmdb.load import limits, tables
from lsmdb.load.formats import WORKBOOKS
from lsmdb.load.rain.splitting import split_lines
from lsmdb.load.tables import IsHeader, Row
from lsmdb.study.rain_source import RainSource

MANY_LINES = 200_000  # fewer are not worth compiling a loop for
_THREADS = 4


@dataclass(frozen=True)
class Sheet:
    """All lines below the header, empty ones and footers too, of one file after another."""

    header: Row
    cells: np.ndarray  # by column and line: positions in `texts`
    texts: np.ndarray
    paths: list[Path]
    starts: list[int]  # each file's first line, and then the count of lines
    tops: list[int]  # the position of each file's header

    def column(self, name: str) -> np.ndarray:
        return self.cells[self.header.index(name)]

    def _place(self, line: int) -> tuple[int, int]:
        """The file's position, and the row that a spreadsheet shows."""
        file = bisect_right(self.starts, line) - 1
        return file, line - self.starts[file] + self.tops[file] + 2

    def where(self, line: int) -> str:
        file, row = self._place(int(line))
        return f"{self.paths[file]}, row {row}"

    def labels(self, lines: np.ndarray) -> list[str]:
        """Rows as a message on the first file names them."""
        names = ["", *(f" of {path.name}" for path in self.paths[1:])]
        return [f"{row}{names[file]}" for file, row in map(self._place, lines.tolist())]


@dataclass(frozen=True)
class _File:
    path: Path
    header: Row
    top: int
    separator: str  # empty for a workbook
    data: bytes
    lines: int  # below the header, if `data` is plain
    rows: list[Row] | None


def read_sheets(paths: list[Path], source: RainSource, is_header: IsHeader) -> list[Sheet]:
    groups: dict[tuple[Row, str], list[_File]] = {}
    size = 0
    with ThreadPoolExecutor(_THREADS) as pool:
        for file in pool.map(lambda path: _open(path, source, is_header), paths):
            size += len(file.data)
            subject = f"The rain in {paths[0]} and the files after it"
            fix = "Import them a few at a time."
            limits.refuse_beyond(limits.RAIN_TEXT_BYTES, size, "bytes or more", subject, fix)
            groups.setdefault((file.header, file.separator), []).append(file)
    return [_plain_sheet(files) or _sheet(files, is_header) for files in groups.values()]


def _open(path: Path, source: RainSource, is_header: IsHeader) -> _File:
    separator, data, rows = "", b"", None
    if path.suffix.lower() in WORKBOOKS:
        head = rows = tables.sheet_rows(path, source.layer, is_header)
    else:
        text = tables.read_text(path, source.encoding)
        separator, head = tables.csv_head(text, is_header)
        data = (text if text.endswith("\n") else text + "\n").encode()
    top = tables.header_position(head, is_header)
    if top is None:
        widest = max(head[: tables.TITLE_ROWS], key=len, default=())
        if not any(widest):
            raise InputError(f"{path} is empty. Remove it, or check that it is the right file.")
        if source.time:
            cause = f"with `time` = {source.time} beside a column of rain"
        else:
            cause = "that plainly names a column of times and one of rain. Add one, or set `time`"
        raise InputError(f"{path} has no header {cause}. {suggest('', widest)}")
    header = tuple(name or f"column {n}" for n, name in enumerate(head[top], 1))
    lines = np.count_nonzero(np.frombuffer(data, np.uint8) == 10) - top - 1
    return _File(path, header, top, separator, data, int(lines), rows)


def _plain_sheet(files: list[_File]) -> Sheet | None:
    counts = [file.lines for file in files]
    if sum(counts) < MANY_LINES or min(counts) < 0:
        return None
    bodies = []
    for file in files:
        start = 0
        for _ in range(file.top + 1):
            end = file.data.index(b"\n", start) + 1
            if file.data.count(b'"', start, end) % 2 or b"\r" in file.data[start:end].rstrip():
                return None  # the titles have more lines than rows, or fewer
            start = end
        bodies.append(memoryview(file.data)[start:])
    split = split_lines(b"".join(bodies), sum(counts), files[0].separator, len(files[0].header))
    return _joined(files, counts, *split) if split else None


def _sheet(files: list[_File], is_header: IsHeader) -> Sheet:
    width = len(files[0].header)
    cells: list[str] = []
    counts = []
    for file in files:
        rows = file.rows or tables.csv_rows(file.path, file.data.decode(), is_header)
        body = dict(enumerate(rows[file.top + 1 :], file.top + 2))
        # A line that starts with words and has no figures beyond the header is a footer.
        records = {n: row for n, row in body.items() if not _is_remark(row, width)}
        tables.require_width(file.path, records, width)
        for row in body.values():
            cells += row[:width] + ("",) * (width - len(row))
        counts.append(len(body))
    positions, texts = pd.factorize(np.array(cells, object))
    return _joined(files, counts, positions.reshape(-1, width).T, list(texts))


def _is_remark(row: Row, width: int) -> bool:
    return len(row) > width and not any(cell[:1].isdigit() for cell in row[:width])


def _joined(files: list[_File], counts: list[int], cells: np.ndarray, texts: list[str]) -> Sheet:
    paths, tops = [file.path for file in files], [file.top for file in files]
    starts = [0, *accumulate(counts)]
    return Sheet(files[0].header, cells, np.array(texts, object), paths, starts, tops)


def distinct(columns: list[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Which of the distinct rows each row is, and where each first stands.

    The columns hold whole numbers below `count`.
    """
    keys = columns[0]
    for column in columns[1:]:
        keys, found = pd.factorize(keys.astype(np.int64) * count + column)
    size = len(found) if len(columns) > 1 else count
    first = np.full(size, len(keys))
    np.minimum.at(first, keys, np.arange(len(keys)))
    first = np.sort(first[first < len(keys)])
    numbers = np.zeros(size, np.int32)
    numbers[keys[first]] = np.arange(len(first))
    return numbers[keys], first
