"""How the words of an evaluation file are matched to the rows of the vectors."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from wordvane.corpus.vocabulary import Key


class Lookup:
    """The first `most` words. Without regard to case, a word stands for its commonest spelling."""

    def __init__(
        self, keys: Sequence[Key], vectors: NDArray[Any], most: int | None, ignore_case: bool
    ) -> None:
        self.fold = str.upper if ignore_case else str
        self.words = [self.fold(str(key)) for key in keys[: most or None]]
        self.vectors = vectors[: len(self.words)]
        self.rows = dict(zip(reversed(self.words), reversed(range(len(self.words))), strict=True))
