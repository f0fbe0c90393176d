"""The Huffman tree of hierarchical softmax: common words get short paths."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.jit import kernel


class HuffmanTree(NamedTuple):
    """Inner nodes are numbered from the root, 0, in order of falling weight.

    Word w's path from the root is turns[starts[w] : starts[w + 1]]. A turn is 2 * node + bit,
    where bit 0 leads to the lighter child and bit 1 to the heavier.
    """

    starts: NDArray[np.int64]
    turns: NDArray[np.uint32]
    weights: NDArray[np.int64]  # for each node, the total count of the words below it


def huffman_tree(counts: NDArray[np.int64], first_seen: NDArray[np.int64]) -> HuffmanTree:
    """Words of equal count are paired in the order that the corpus brings them up.

    That tends to put rare words of one topic under one node, which gives better vectors.
    """
    words = len(counts)
    rarest_first = np.lexsort((first_seen, counts))
    weights = np.concatenate([np.zeros(words - 1, np.int64), counts])
    turn_into, depths = np.zeros_like(weights), np.zeros_like(weights)
    _merge_lightest(rarest_first + (words - 1), weights, turn_into, depths)
    starts = np.concatenate([[0], np.cumsum(depths[words - 1 :])])
    turns = np.empty(starts[-1], np.uint32)
    _trace_paths(turn_into, starts, turns)
    return HuffmanTree(starts, turns, weights[: words - 1].copy())


@kernel
def _merge_lightest(
    leaves: NDArray[np.int64],
    weights: NDArray[np.int64],
    turn_into: NDArray[np.int64],
    depths: NDArray[np.int64],
) -> None:
    """The arrays list the inner nodes, then the words.

    Nodes are made in order of rising weight, so the lightest thing not yet merged is always the
    next leaf or the oldest node.
    """
    leaf, oldest = 0, len(leaves) - 2
    for node in range(len(leaves) - 2, -1, -1):
        for bit in range(2):
            if oldest == node or (leaf < len(leaves) and weights[leaves[leaf]] <= weights[oldest]):
                child, leaf = leaves[leaf], leaf + 1
            else:
                child, oldest = oldest, oldest - 1
            weights[node] += weights[child]
            turn_into[child] = 2 * node + bit
    for child in range(1, len(depths)):
        depths[child] = depths[turn_into[child] >> 1] + 1


@kernel
def _trace_paths(
    turn_into: NDArray[np.int64], starts: NDArray[np.int64], turns: NDArray[np.uint32]
) -> None:
    words = len(starts) - 1
    for word in range(words):
        child = words - 1 + word
        for place in range(starts[word + 1] - 1, starts[word] - 1, -1):
            turns[place] = turn_into[child]
            child = turn_into[child] >> 1
