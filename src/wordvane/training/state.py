"""What training learns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.huffman import Tree
from wordvane.corpus.vocabulary import Vocabulary
from wordvane.errors import SettingError
from wordvane.kernels.simd import LINE, aligned_zeros, round_up
from wordvane.kernels.stand_ins import reconcile
from wordvane.machine import usable_memory, usable_threads
from wordvane.training.config import Config
from wordvane.training.subwords import Subwords
from wordvane.vectors.ngrams import NGrams, choose_lengths, tabulate

_VALUES_PER_DRAW = 1 << 18
_WORKING_ROWS = 48  # that a thread needs besides the weights; they matter only at enormous sizes


@dataclass
class State:
    """One matrix holds every trained row, padded with zeros to whole cache lines.

    First come the words' input vectors, then the tree's nodes if there is a tree, then the words'
    output vectors under negative sampling or the full softmax, and last the rows of `subwords`.
    """

    config: Config
    vocabulary: Vocabulary
    tree: Tree | None
    weights: NDArray[np.float32]
    locks: NDArray[np.float32] | None = None  # the share of each step that each word's vector takes
    loss_history: list[float] = field(default_factory=list)  # each epoch's mean loss per prediction
    fresh: bool = True  # no earlier run has trained these weights
    subwords: Subwords | None = None

    @classmethod
    def untrained(
        cls, config: Config, vocabulary: Vocabulary, tree: Tree | None, known: NGrams | None = None
    ) -> "State":
        """The n-grams that are `known` keep their vectors, and the others start at zero."""
        words = len(vocabulary)
        rows = first_own = words + _node_rows(tree) + words * config.has_outputs
        if config.subwords:
            lengths = choose_lengths(config.min_n, config.max_n)
            ngrams, recipes = tabulate(vocabulary.words, lengths, config.bucket, known)
            rows += words + len(ngrams.vectors)
        _check_memory(rows + _WORKING_ROWS * usable_threads(config.threads), config.size, words)
        state = cls(config, vocabulary, tree, aligned_zeros(rows, round_up(config.size, LINE)))
        if config.subwords:
            own, ngrams.vectors = np.split(state.weights[first_own:, : config.size], [words])
            state.subwords = Subwords(ngrams, recipes, first_own, own)
            if known:
                ngrams.take_vectors(known)
        random = np.random.default_rng([config.seed, 0])
        _scatter(state.vectors, 1 / config.size, random)
        # Starting these at zero, as other tools do, wastes the first part of a run on growing them.
        _scatter(state.outputs, config.size**-0.5, random)
        return state

    def reconcile(self, keep_vectors: bool) -> None:
        """Make the words' vectors agree with their subwords, by changing either side."""
        if self.subwords:
            makeup = self.subwords.makeup(self.config, self.locks)
            reconcile(makeup, self.weights, np.zeros_like(self.weights[:1]), keep_vectors)

    @property
    def vectors(self) -> NDArray[np.float32]:
        return self.weights[: self.first_node, : self.config.size]

    @property
    def nodes(self) -> NDArray[np.float32]:
        return self.weights[self.first_node : self.first_output, : self.config.size]

    @property
    def outputs(self) -> NDArray[np.float32]:
        end = self.subwords.first_row if self.subwords else None
        return self.weights[self.first_output : end, : self.config.size]

    @property
    def first_node(self) -> int:
        return len(self.vocabulary)

    @property
    def first_output(self) -> int:
        return self.first_node + _node_rows(self.tree)


def _node_rows(tree: Tree | None) -> int:
    """With one to spare there are as many as words, which is the shape of gensim's `syn1`."""
    return len(tree.into_nodes) + 1 if tree else 0


def _scatter(matrix: NDArray[np.float32], limit: float, random: np.random.Generator) -> None:
    """Fill evenly within +-limit, a part at a time to spare memory."""
    for part in np.array_split(matrix, matrix.size // _VALUES_PER_DRAW + 1):
        part[:] = (random.random(part.shape, np.float32) - 0.5) * (2 * limit)


def _check_memory(rows: int, size: int, words: int) -> None:
    needed, usable = 4 * rows * round_up(size, LINE), usable_memory()
    if needed > usable:
        raise SettingError(
            f"`size` {size} with {words} words needs {needed // 10**6:,} MB of memory, and "
            f"{usable // 10**6:,} MB is free; lower `size` or raise `min_count`"
        )
