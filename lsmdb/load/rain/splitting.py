"""Millions of plain lines as cells, without a Python object for each."""

import re

import numpy as np

from lsmdb.jit import kernel

_FULL, _NOT_PLAIN = -1, -2
_LINE_FEED = 10
_ODD = re.compile(rb'^(?!(?:[^"\r\n]*| *"[^"\r\n]*")\r?$)', re.MULTILINE)


class Lexicon:
    """Numbers the distinct texts of cells, over any number of files. Number 0 is the empty text."""

    def __init__(self) -> None:
        self._make_room(1 << 12)

    def _make_room(self, texts: int) -> None:
        self._slots = np.zeros(2 * texts, np.int32)  # a hash table of numbers
        self._store = np.zeros(32 * texts, np.uint8)  # the texts, a line each
        self._starts = np.zeros(texts + 1, np.int64)
        self._store[0], self._starts[1], self._count = _LINE_FEED, 1, 1

    def _since(self, number: int) -> bytes:
        return self._store[self._starts[number] : self._starts[self._count]].tobytes()

    def split(self, data: bytes | memoryview, separator: str, width: int) -> np.ndarray | None:
        """The cells' numbers, by column and line. Every line ends in a line feed.

        None if a line is wider than `width`, or has quotes that do more than enclose a cell. Such
        a file needs a CSV reader, and the lexicon is then of no use for further files.
        """
        text, before = np.frombuffer(data, np.uint8), self._count
        cells = np.zeros((width, np.count_nonzero(text == _LINE_FEED)), np.int32)
        while True:
            table = self._slots, self._store, self._starts
            count = _number_cells(text, ord(separator), cells, *table, self._count)
            if count != _FULL:
                break
            known = self._since(0)
            self._make_room(8 * (len(self._starts) - 1))
            self.split(known, "\n", 1)
        if count == _NOT_PLAIN:
            return None
        self._count = count
        new = self._since(before)
        return None if (b'"' in new or b"\r" in new) and _ODD.search(new) else cells

    def texts(self) -> list[str]:
        lines = self._since(0).decode().replace('"', "").split("\n")
        return [line.strip() for line in lines[:-1]]


@kernel
def _number_cells(
    data: np.ndarray,
    separator: int,
    cells: np.ndarray,
    slots: np.ndarray,
    store: np.ndarray,
    starts: np.ndarray,
    count: int,
) -> int:
    """Fill `cells`, add new texts to the table, and return the count of texts."""
    line, column, start, digest = 0, 0, 0, 0
    mask = len(slots) - 1
    for end in range(len(data)):
        byte = data[end]
        if byte != separator and byte != _LINE_FEED:
            digest = digest * 257 + byte
            continue
        length = end - start
        if length:
            if column >= len(cells):
                return _NOT_PLAIN
            slot = (digest * 0x2545F4914F6CDD1D >> 32) & mask
            while slots[slot]:
                number = slots[slot]
                first = starts[number]
                if starts[number + 1] - first - 1 == length:
                    differs = 0
                    for n in range(length):  # unsigned, which spares a test for negative indexes
                        differs |= store[np.uint64(first + n)] ^ data[np.uint64(start + n)]
                    if not differs:
                        break
                slot = (slot + 1) & mask
            if not slots[slot]:
                first = starts[count]
                if count + 1 == len(starts) or first + length >= len(store):
                    return _FULL
                for n in range(length):
                    store[first + n] = data[start + n]
                store[first + length] = _LINE_FEED
                slots[slot], starts[count + 1] = count, first + length + 1
                count += 1
            cells[column, line] = slots[slot]
        start, digest, column = end + 1, 0, column + 1
        if byte == _LINE_FEED:
            line, column = line + 1, 0
    return count
