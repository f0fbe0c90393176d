"""gensim 3's spellings, which most tutorials still use. Each one leads to today's."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar

import numpy as np

from wordvane import search
from wordvane.errors import SettingError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def also_spelt(
    **names: str,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Let a function take older names, old="new", for its arguments."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @functools.wraps(function)
        def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            for old in names.keys() & kwargs.keys():
                value, new = kwargs.pop(old), names[old]
                given = inspect.signature(function).bind_partial(*args).arguments | kwargs
                if new not in given:
                    kwargs[new] = value
                elif given[new] is not value and given[new] != value:
                    raise SettingError(
                        f"`{old}` and `{new}` are one setting; give only one of them"
                    )
            return function(*args, **kwargs)

        return call

    return decorate


def _alias(name: str) -> Any:
    return property(lambda self: getattr(self, name), lambda self, new: setattr(self, name, new))


class Vocab:
    """A word's `index`, its `count`, and any other attributes."""

    def __init__(self, **attributes: Any) -> None:
        vars(self).update({"count": 0} | attributes)

    def __lt__(self, other: "Vocab") -> bool:
        return vars(self)["count"] < vars(other)["count"]

    def __repr__(self) -> str:
        return f"Vocab({', '.join(f'{name}:{value}' for name, value in vars(self).items())})"


class _Vocabs(Mapping[Any, Vocab]):
    def __init__(self, wv: Any) -> None:
        self._wv = wv

    def __getitem__(self, key: Any) -> Vocab:
        row = self._wv.key_to_index[key]
        self._wv.allocate_vecattrs()
        return Vocab(
            **{n: column.item(row) for n, column in self._wv.expandos.items()} | {"index": row}
        )

    def __contains__(self, key: Any) -> bool:
        return key in self._wv.key_to_index

    def __iter__(self) -> Iterator[Any]:
        return iter(self._wv.key_to_index)

    def __len__(self) -> int:
        return len(self._wv.key_to_index)

    def __repr__(self) -> str:
        return repr(dict(self))


class OlderVectors:
    index2word = index2entity = _alias("index_to_key")
    syn0 = _alias("vectors")
    syn0_lockf = _alias("vectors_lockf")
    words_closer_than = _alias("closer_than")

    @property
    def vocab(self) -> Mapping[Any, Vocab]:
        return _Vocabs(self)

    @vocab.setter
    def vocab(self: Any, entries: Mapping[Any, Any]) -> None:
        ranked = sorted(entries.items(), key=lambda item: item[1].index)
        self.index_to_key = [key for key, _ in ranked]
        self.expandos["count"] = np.array([entry.count for _, entry in ranked], np.int64)

    @property
    def vectors_norm(self: Any) -> Any:
        return self.get_normed_vectors()

    @vectors_norm.setter
    def vectors_norm(self: Any, directions: Any) -> None:
        """gensim 3 answered from these, so they give the vectors their directions."""
        if directions is not None:
            alike = np.shape(directions) == self.rows.shape and directions is not self.rows
            lengths = search.lengths(self.rows)[:, None]
            self.vectors = search.unit(np.asarray(directions)) * lengths if alike else directions

    syn0norm = _alias("vectors_norm")

    def word_vec(self: Any, word: Any, use_norm: bool = False) -> Any:
        return self.get_vector(word, use_norm)

    def add(self: Any, entities: Any, weights: Any, replace: bool = False) -> None:
        self.add_vectors(entities, weights, replace=replace)

    def init_sims(self: Any, replace: bool = False) -> None:
        if replace:
            self.unit_normalize_all()

    def accuracy(self: Any, questions: Any, restrict_vocab: int = 30000, **more: Any) -> Any:
        return self.evaluate_word_analogies(questions, restrict_vocab, **more)[1]


class OlderModel:
    """A model used to answer for its vectors, and to keep its settings in two parts."""

    iter = _alias("epochs")
    size = layer1_size = _alias("vector_size")
    trainables = vocabulary = property(lambda self: self)

    def __getitem__(self: Any, keys: Any) -> Any:
        return self.wv[keys]

    def __contains__(self: Any, key: Any) -> bool:
        return key in self.wv

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("a model is not iterable; its words are in model.wv.index_to_key")

    def delete_temporary_training_data(
        self: Any, replace_word_vectors_with_normalized: bool = False
    ) -> None:
        self.init_sims(replace_word_vectors_with_normalized)


def _of_vectors(name: str) -> property:
    return property(
        lambda self: getattr(self.wv, name), lambda self, new: setattr(self.wv, name, new)
    )


for _name in """
    accuracy doesnt_match evaluate_word_pairs index2word init_sims intersect_word2vec_format
    most_similar most_similar_cosmul n_similarity save_word2vec_format similar_by_vector
    similar_by_word similarity syn0 syn0_lockf syn0norm vectors_lockf vocab wmdistance
""".split():  # noqa: SIM905
    setattr(OlderModel, _name, _of_vectors(_name))
