"""Millions of plain lines as cells, without a Python object for each."""

import re

import numpy as np

from lsmdb.jit import kernel

_FULL, _TOO_WIDE = -1, -2
_PLAIN = re.compile(r'[^"\r]*| *"[^"\r]*"')


def split_lines(
    data: bytes, lines: int, separator: str, width: int
) -> tuple[np.ndarray, list[str]] | None:
    """Each column's cells as positions in a list of texts, of which the first is empty.

    Every line ends in a line feed. None if a line is wider than `width`, or has quotes that do
    more than enclose a cell: those need a CSV reader.
    """
    cells = np.zeros((width, lines), np.int32)
    count, size = _FULL, 1 << 16
    while count == _FULL:
        size *= 8
        slots, spans = np.zeros(size, np.int32), np.zeros((size // 2, 2), np.int64)
        count = _number_cells(np.frombuffer(data, np.uint8), ord(separator), cells, slots, spans)
    if count == _TOO_WIDE:
        return None
    texts = [data[start:end].decode().removesuffix("\r") for start, end in spans[:count].tolist()]
    if not all(map(_PLAIN.fullmatch, texts)):
        return None
    return cells, [text.replace('"', "").strip() for text in texts]


@kernel
def _number_cells(
    data: np.ndarray, separator: int, cells: np.ndarray, slots: np.ndarray, spans: np.ndarray
) -> int:
    """Fill `cells`, and return the count of texts.

    `slots` is a hash table of the texts' numbers, and `spans` says where each first stands.
    """
    count, line, column, start, digest = 1, 0, 0, 0, 0
    mask = len(slots) - 1
    for end in range(len(data)):
        byte = data[end]
        if byte != separator and byte != 10:
            digest = digest * 131 + byte
            continue
        if end > start:
            if column >= len(cells):
                return _TOO_WIDE
            slot = (digest * 0x2545F4914F6CDD1D >> 32) & mask
            while slots[slot]:
                first = spans[slots[slot], 0]
                if spans[slots[slot], 1] - first == end - start:
                    differs = 0
                    for n in range(end - start):
                        differs |= data[np.uint64(first + n)] ^ data[np.uint64(start + n)]
                    if not differs:
                        break
                slot = (slot + 1) & mask
            if not slots[slot]:
                if count == len(spans):
                    return _FULL
                slots[slot], spans[count, 0], spans[count, 1] = count, start, end
                count += 1
            cells[column, line] = slots[slot]
        start, digest, column = end + 1, 0, column + 1
        if byte == 10:
            line, column = line + 1, 0
    return count
