"""Random numbers as a function of a seed and a counter, so that no state passes between slices."""

import numpy as np
from numpy.typing import NDArray

from wordvane.jit import inline


@inline
def random_bits(seed: int, counter: int) -> np.uint64:
    """The SplitMix64 generator's output at this counter."""
    z = np.uint64(seed) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@inline
def below(limit: int, bits: np.uint64) -> int:
    """An even draw from range(limit), from the upper 32 bits."""
    return np.int64((bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))


@inline
def passes(threshold: np.uint32, bits: np.uint64) -> bool:
    """True with probability threshold / 2**32, from the lower 32 bits."""
    return np.uint32(bits) <= threshold


@inline
def draw(alias_table: NDArray[np.uint32], bits: np.uint64) -> int:
    row = np.uint64(below(len(alias_table), bits))
    alias = alias_table[row, 1]
    return np.uint32(row) if passes(alias_table[row, 0], bits) else alias
