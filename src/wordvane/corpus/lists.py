"""Python's lists of tokens as a corpus. Tokens are kept exactly as they are given."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.vocabulary import END_ID, Key, as_keys
from wordvane.errors import ArgumentError

_END = object()
_TOKENS_AT_ONCE = 1 << 13  # few enough that they are still in the cache when they are looked up


class KeyTable:
    """The distinct tokens seen so far."""

    def __init__(self) -> None:
        self._start([])

    def __len__(self) -> int:
        return len(self._ids) - 1

    def words(self) -> list[Key]:
        return as_keys(itertools.islice(self._ids, 1, None))

    def is_large(self, words: int) -> bool:
        return len(self) > words

    def keep(self, kept: NDArray[np.bool_]) -> None:
        self._start(list(itertools.compress(self.words(), kept.tolist())))

    def number(self, sentences: Iterable[Any]) -> Iterator[NDArray[np.int32]]:
        """The ids of some whole sentences at a time, with END_ID after each."""
        tokens: list[object] = []
        for place, sentence in enumerate(sentences):
            tokens += sentence if type(sentence) is list else as_tokens(sentence, place)
            tokens.append(_END)
            if len(tokens) > _TOKENS_AT_ONCE:
                yield self._look_up(tokens)
                tokens = []
        yield self._look_up(tokens)

    def _look_up(self, tokens: list[object]) -> NDArray[np.int32]:
        try:
            return np.fromiter(map(self._ids.__getitem__, tokens), np.int32, len(tokens))
        except TypeError:
            as_keys(token for token in tokens if token is not _END)  # names the unhashable one
            raise

    def _start(self, words: list[Key]) -> None:
        self._ids: dict[object, int] = defaultdict(itertools.count(len(words)).__next__)
        self._ids.update(zip([_END, *words], itertools.count(END_ID)))


def as_tokens(sentence: Any, place: int) -> Iterable[Any]:
    if isinstance(sentence, str | bytes):
        raise ArgumentError(
            f"sentence {place} is a string, {sentence!r:.40}, whose characters would be trained; "
            "give each sentence as a list of words, such as text.split()"
        )
    if not isinstance(sentence, Iterable) and not hasattr(sentence, "__len__"):
        raise ArgumentError(
            f"sentence {place} is {sentence!r:.40}; give each sentence as a list of words, "
            "and drop the missing ones"
        )
    return sentence.tolist() if hasattr(sentence, "tolist") else sentence  # NumPy's and pandas'
