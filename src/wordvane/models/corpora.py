"""From anything that a caller may give as a corpus to counted tokens."""

import os
from collections.abc import Iterable
from typing import Any

from wordvane.corpus.lists import KeyTable
from wordvane.corpus.stream import Tokens
from wordvane.corpus.text import TextFiles, number_words
from wordvane.corpus.tokenizer import WordTable
from wordvane.errors import ArgumentError
from wordvane.models.sentences import FileSentences


def read_tokens(corpus: Any, threads: int) -> Tokens:
    if isinstance(corpus, FileSentences) and type(corpus).__iter__ is FileSentences.__iter__:
        corpus = corpus.text_files()
    elif isinstance(corpus, str | os.PathLike) or hasattr(corpus, "readline"):
        corpus = TextFiles([corpus])
    if isinstance(corpus, TextFiles):
        tokens, words = Tokens(corpus.name), WordTable()
        tokens.read(words, number_words(words, corpus, threads), bounded=True)
    elif isinstance(corpus, Iterable) or hasattr(corpus, "__getitem__"):
        tokens, keys = Tokens("the corpus"), KeyTable()
        tokens.read(keys, keys.number(corpus), bounded=True)
    else:
        raise ArgumentError(f"a corpus is a path or lists of words, not {corpus!r:.40}")
    return tokens
