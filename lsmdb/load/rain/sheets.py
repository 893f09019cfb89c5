"""The cells of rain tables. Files with one header share a sheet, so each text is parsed once."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd

from lsmdb.errors import InputError, suggest
from lsmdb.load import limits, tables
from lsmdb.load.formats import WORKBOOKS
from lsmdb.load.rain.splitting import Lexicon
from lsmdb.load.tables import IsHeader, Row
from lsmdb.study.rain_source import RainSource

MANY_BYTES = 4_000_000  # fewer are not worth compiling a loop for
_AHEAD = 2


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
    data: bytes  # UTF-8
    rows: list[Row] | None  # of a workbook


class _Pile:
    """Files with one header and separator, on their way to a sheet."""

    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self.paths: list[Path] = []
        self.tops: list[int] = []
        self.cells: list[np.ndarray] = []

    def add(self, file: _File, cells: np.ndarray) -> None:
        self.paths.append(file.path)
        self.tops.append(file.top)
        self.cells.append(cells)

    def sheet(self, header: Row, is_plain: bool) -> Sheet:
        """The cells are numbers in the lexicon if the files were plain, and otherwise texts."""
        starts = [0, *accumulate(part.shape[1] for part in self.cells)]
        cells = np.concatenate(self.cells, axis=1)
        if is_plain:
            texts = np.array(self.lexicon.texts(), object)
        else:
            positions, texts = pd.factorize(cells.ravel())
            cells = positions.reshape(cells.shape)
        return Sheet(header, cells, texts, self.paths, starts, self.tops)


def read_sheets(paths: list[Path], source: RainSource, is_header: IsHeader) -> list[Sheet]:
    on_disk = sum(p.stat().st_size * (5 if p.suffix.lower() == ".gz" else 1) for p in paths)
    piles: dict[tuple[Row, str, bool], _Pile] = defaultdict(_Pile)
    size = 0
    for file in _opened(paths, source, is_header):
        size += len(file.data)
        subject, fix = f"The rain up to {file.path}", "Import the files a few at a time."
        limits.refuse_beyond(limits.RAIN_TEXT_BYTES, size, "bytes or more", subject, fix)
        plain, other = (file.header, file.separator, True), (file.header, file.separator, False)
        may_be_plain = on_disk >= MANY_BYTES and not file.rows and other not in piles
        if may_be_plain and (cells := _plain_cells(file, piles[plain].lexicon)) is not None:
            piles[plain].add(file, cells)
        else:
            piles[other].add(file, _cells(file, is_header))
    return [pile.sheet(key[0], key[2]) for key, pile in piles.items() if pile.paths]


def _opened(paths: list[Path], source: RainSource, is_header: IsHeader) -> Iterator[_File]:
    """The files in order. The next few are unpacked while the caller works on one."""
    with ThreadPoolExecutor(_AHEAD) as pool:
        waiting: deque[Future[_File]] = deque()
        for path in paths:
            waiting.append(pool.submit(_open, path, source, is_header))
            if len(waiting) > _AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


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
    return _File(path, header, top, separator, data, rows)


def _plain_cells(file: _File, lexicon: Lexicon) -> np.ndarray | None:
    start = 0
    for _ in range(file.top + 1):
        end = file.data.index(b"\n", start) + 1
        if file.data.count(b'"', start, end) % 2 or b"\r" in file.data[start:end][:-2]:
            return None  # the titles have more lines than rows, or fewer
        start = end
    return lexicon.split(memoryview(file.data)[start:], file.separator, len(file.header))


def _cells(file: _File, is_header: IsHeader) -> np.ndarray:
    """Texts, by column and line."""
    width = len(file.header)
    rows = file.rows or tables.csv_rows(file.path, file.data.decode(), is_header)
    body = dict(enumerate(rows[file.top + 1 :], file.top + 2))
    # A footer's sentence may have any number of commas.
    wide = {n: row for n, row in body.items() if len(row) > width}
    records = {n: row for n, row in wide.items() if any(c[:1].isdigit() for c in row[:width])}
    tables.require_width(file.path, records, width)
    padded = [row[:width] + ("",) * (width - len(row)) for row in body.values()]
    return np.array(padded, object).reshape(-1, width).T


def distinct(columns: list[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Which of the distinct rows each row is, and where each first stands.

    The columns hold whole numbers below `count`.
    """
    keys = columns[0]
    for column in columns[1:]:
        keys, found = pd.factorize(keys.astype(np.int64) * count + column)
    size = len(found) if len(columns) > 1 else count
    first = np.full(size, len(keys), np.int32)
    np.minimum.at(first, keys, np.arange(len(keys), dtype=np.int32))
    first = np.sort(first[first < len(keys)])
    numbers = np.zeros(size, np.int32)
    numbers[keys[first]] = np.arange(len(first))
    return numbers[keys], first
