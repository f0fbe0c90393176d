"""The words that get vectors, and how often each occurs."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

END_WORD = "</s>"  # ends a sentence in text, and is never in a vocabulary
END_ID = -1  # ends a sentence in a stream of ids


@dataclass(frozen=True)
class Vocabulary:
    """A word's id is its place in `words`."""

    words: list[str]
    counts: NDArray[np.int64]

    @classmethod
    def from_counts(cls, counts: Iterable[tuple[str, int]]) -> "Vocabulary":
        """Commonest first. Ties go by spelling, so the order of counting does not matter."""
        ranked = sorted(sorted(counts), key=itemgetter(1), reverse=True)
        return cls([word for word, _ in ranked], np.array([count for _, count in ranked], np.int64))

    def __len__(self) -> int:
        return len(self.words)
