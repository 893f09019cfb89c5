"""A priority queue of cells for compiled kernels: a binary min-heap in an int64 array.

An entry holds its priority in the upper 32 bits and its cell in the lower 32.
"""

import numpy as np

from lsmdb.jit import inlined

CELL = 0xFFFFFFFF


@inlined
def push(heap: np.ndarray, size: int | np.int64, entry: int) -> None:
    """Add an entry to a heap that holds `size`."""
    while size > 0 and heap[(size - 1) >> 1] > entry:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = entry


@inlined
def pop(heap: np.ndarray, size: int) -> int:
    """Take the least entry, leaving `size`."""
    least, gap, child = heap[0], np.int64(0), np.int64(1)
    while child < size:
        child += heap[child + 1] < heap[child]
        heap[gap] = heap[child]
        gap, child = child, 2 * child + 1
    push(heap, gap, heap[size])
    return least


def heap_of(cells: np.ndarray, priorities: np.ndarray, capacity: int) -> np.ndarray:
    """A heap that starts with these cells. Room that is never used costs no memory."""
    heap = np.empty(capacity + 1, np.int64)
    heap[: len(cells)] = np.sort(priorities.astype(np.int64) << 32 | cells)
    return heap
