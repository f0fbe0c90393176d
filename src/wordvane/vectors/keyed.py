"""Vectors that are looked up and searched by word."""

import difflib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import UnknownWordError

_SUGGESTED_AMONG = 200_000  # the commonest words; difflib takes about a second over these


class KeyedVectors:
    def __init__(self, words: list[str], vectors: NDArray[np.float32]) -> None:
        self.index_to_key = words
        self.vectors = vectors
        self.key_to_index: dict[str, int] = {}
        for index, word in enumerate(words):
            self.key_to_index.setdefault(word, index)

    def get_index(self, word: str) -> int:
        if word in self.key_to_index:
            return self.key_to_index[word]
        close = self._spelt_like(word)
        advice = (
            f"did you mean {', '.join(close)}?"
            if close
            else "it may have been too rare in the corpus"
        )
        raise UnknownWordError(f"{word!r} is not in the vocabulary; {advice}")

    def most_similar(
        self, positive: Sequence[str], negative: Sequence[str] = (), topn: int = 10
    ) -> list[tuple[str, float]]:
        """Other words, by cosine with the positive words' unit vectors less the negative ones'."""
        given = [self.get_index(word) for word in (*positive, *negative)]
        lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors)), 1e-30)
        signs = np.repeat(np.array([1, -1], np.float32), [len(positive), len(negative)])
        query = signs / lengths[given] @ self.vectors[given]
        cosines = self.vectors @ (query / max(float(np.linalg.norm(query)), 1e-30)) / lengths
        ranked = np.argsort(-cosines, kind="stable")[: topn + len(given)].tolist()
        return [
            (self.index_to_key[index], float(cosines[index]))
            for index in ranked
            if index not in given
        ][:topn]

    def _spelt_like(self, word: str, count: int = 5) -> list[str]:
        """The closest spellings first, and among equals the commonest."""
        known = self.index_to_key[:_SUGGESTED_AMONG]
        folded = word.casefold()
        close = set(
            difflib.get_close_matches(
                folded, [key.casefold() for key in known], len(known), cutoff=0.5
            )
        )
        matches = [key for key in known if key.casefold() in close]
        return sorted(
            matches, key=lambda key: -difflib.SequenceMatcher(None, key.casefold(), folded).ratio()
        )[:count]
