"""Words whose vectors take only a share of each step, or none.

Such a word trains a stand-in for its row, and the share of the stand-in's change is passed on when
the stretch ends. So the inner loops know nothing of locks.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from wordvane.corpus.vocabulary import END_ID
from wordvane.jit import inline
from wordvane.kernels.rows import Rows, locate
from wordvane.kernels.simd import add_to, address, aligned_zeros, load, next_column, store
from wordvane.kernels.windows import Kept


class Locks(NamedTuple):
    shares: NDArray[np.float32]  # for each word of the vocabulary
    stand_ins: NDArray[np.float32]  # a row for each word of a stretch
    before: NDArray[np.float32]

    @classmethod
    def allocate(cls, shares: NDArray[np.float32], kept: Kept) -> "Locks":
        shape = len(kept.words), kept.spare.shape[1]
        return cls(shares, aligned_zeros(*shape), aligned_zeros(*shape))


@inline
def stand_in(locks: Locks, kept: Kept, length: int) -> None:
    for at in range(length):
        word = kept.words[uint64(at)]
        if word != END_ID and locks.shares[word] != 1:
            copies = address(locks.stand_ins, at), address(locks.before, at)
            column = 0
            while column < locks.before.shape[1]:
                store(copies, column, load(kept.inputs[uint64(at)], column))
                column = next_column(column)
            kept.inputs[uint64(at)] = copies[0]


@inline
def pass_on(locks: Locks, kept: Kept, length: int, rows: Rows) -> None:
    for at in range(length):
        word = kept.words[uint64(at)]
        if word != END_ID and locks.shares[word] != 1 and locks.shares[word] != 0:
            now, before = address(locks.stand_ins, at), address(locks.before, at)
            column = 0
            while column < locks.before.shape[1]:
                change = load(now, column) - load(before, column)
                add_to(locate(rows, word), column, locks.shares[word], change)
                column = next_column(column)
