"""A hash table from three ids to a number, which holds counts of pairs and edges of tries."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from wordvane.jit import inline, kernel

VALUE = 3  # a row's column after the three ids; a slot whose value is 0 is empty
LARGEST = (1 << 31) - 1  # a value stops growing here

_FULLEST = 0.7
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_ROWS_AHEAD = 64


class Triples:
    def __init__(self) -> None:
        self.slots = np.zeros((1, 4), np.int32)  # probed linearly
        self.used = 0

    def rows(self, least: int = 1) -> NDArray[np.int32]:
        """Those whose value is at least this, in no order."""
        return self.slots.take(np.flatnonzero(self.slots[:, VALUE] >= max(least, 1)), axis=0)

    def add(self, rows: NDArray[np.int32], most: int = LARGEST) -> None:
        """Add each row's value to that of its ids. The table will not hold many over `most`."""
        self.reserve(len(rows), most)
        self.used += _add(self.slots, rows)[0]

    def add_edges(self, edges: Mapping[tuple[int, int, int], int]) -> None:
        self.add(np.array([(*ids, value) for ids, value in edges.items()], np.int32).reshape(-1, 4))

    def reserve(self, more: int, most: int = LARGEST) -> None:
        if self.used + more > _FULLEST * len(self.slots):
            room = max(self.used, min(2 * self.used, most)) + more
            old, self.slots = self.slots, np.zeros((int(room / _FULLEST) + 2, 4), np.int32)
            _add(self.slots, old)


@inline
def find(slots: NDArray[np.int32], a: int, b: int, c: int) -> np.uint64:
    """The slot that holds the ids, or the empty one where they belong."""
    at = _home(slots, a, b, c)
    while slots[at, VALUE] and (slots[at, 0] ^ a) | (slots[at, 1] ^ b) | (slots[at, 2] ^ c):
        at = at + np.uint64(1) if at + np.uint64(1) < len(slots) else np.uint64(0)
    return at


@inline
def _home(slots: NDArray[np.int32], a: int, b: int, c: int) -> np.uint64:
    mixed = (np.uint64(a) << _HALF | np.uint64(c)) * _GOLDEN_RATIO
    mixed = (mixed ^ mixed >> _HALF ^ np.uint64(b)) * _GOLDEN_RATIO
    return (mixed >> _HALF) * np.uint64(len(slots)) >> _HALF


@kernel
def _add(slots: NDArray[np.int32], rows: NDArray[np.int32]) -> tuple[int, int]:
    """Return the number of new rows, and a sum that only keeps the early reads from being cut."""
    new = touched = 0
    for start in range(0, len(rows), _ROWS_AHEAD):
        some = rows[start : start + _ROWS_AHEAD]
        for n in range(len(some)):  # with no branch between them, these cache misses overlap
            home = _home(slots, some[n, 0], some[n, 1], some[n, 2])
            touched += slots[home, VALUE]
        for n in range(len(some)):
            a, b, c, value = some[n, 0], some[n, 1], some[n, 2], some[n, VALUE]
            if value:
                at = find(slots, a, b, c)
                new += slots[at, VALUE] == 0
                slots[at, 0], slots[at, 1], slots[at, 2] = a, b, c
                slots[at, VALUE] = min(slots[at, VALUE] + np.int64(value), LARGEST)
    return new, touched
