"""What training learns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.huffman import HuffmanTree, huffman_tree
from wordvane.corpus.vocabulary import Vocabulary
from wordvane.errors import SettingError
from wordvane.kernels.simd import aligned_zeros, padded
from wordvane.machine import usable_memory
from wordvane.train.config import Config

_VALUES_PER_DRAW = 1 << 18


@dataclass
class State:
    """One matrix holds every trained row, padded with zeros to whole cache lines.

    First come the words' input vectors, then the tree's nodes if there is a tree, then the words'
    output vectors if there is negative sampling.
    """

    config: Config
    vocabulary: Vocabulary
    tree: HuffmanTree | None
    weights: NDArray[np.float32]
    loss_history: list[float] = field(default_factory=list)  # each epoch's mean loss per prediction

    @classmethod
    def untrained(cls, config: Config, vocabulary: Vocabulary) -> "State":
        words = len(vocabulary)
        rows = words + (words - 1) * config.hs + words * (config.negative > 0)
        _check_memory(rows, config.size, words)
        tree = huffman_tree(vocabulary.counts) if config.hs else None
        state = cls(config, vocabulary, tree, aligned_zeros(rows, padded(config.size)))
        random = np.random.default_rng([config.seed, 0])
        for part in np.array_split(state.vectors, state.vectors.size // _VALUES_PER_DRAW + 1):
            part[:] = (2 * random.random(part.shape, np.float32) - 1) / config.size
        return state

    @property
    def vectors(self) -> NDArray[np.float32]:
        return self.weights[: len(self.vocabulary), : self.config.size]

    @property
    def first_node(self) -> int:
        return len(self.vocabulary)

    @property
    def first_output(self) -> int:
        return self.first_node + (len(self.tree.weights) if self.tree else 0)


def _check_memory(rows: int, size: int, words: int) -> None:
    needed, usable = 4 * rows * padded(size), usable_memory()
    if needed > usable:
        raise SettingError(
            f"`size` {size} with {words} words needs {needed // 10**6:,} MB of memory, and "
            f"{usable // 10**6:,} MB is free; lower `size` or raise `min_count`"
        )
