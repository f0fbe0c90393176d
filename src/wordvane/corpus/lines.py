"""Reads a file so that it can be written again line for line, with every word."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.segmenter import UnsegmentedGuard, without_segmenter
from wordvane.corpus.stream import Tokens
from wordvane.corpus.text import TextFiles, number_words
from wordvane.corpus.tokenizer import WordTable
from wordvane.parallel import map_in_order
from wordvane.reading import Source


def read_every_line(source: Source, encoding: str | None, errors: str, threads: int) -> Tokens:
    """A blank line is an empty sentence, and no word is forgotten however many there are."""
    files = _Lines([source], encoding, errors)
    tokens, words = Tokens(files.name), WordTable()
    with without_segmenter():
        blocks = UnsegmentedGuard(files.name).watch(files.blocks(threads))
        tokens.read(words, number_words(words, blocks), most=None)
    return tokens


class _Lines(TextFiles):
    def blocks(self, threads: int) -> Iterator[tuple[WordTable, NDArray[np.int32]]]:
        for table, ids, _ in map_in_order(self._tokenize, self._with_plain_ends(), threads):
            yield table, ids

    def _with_plain_ends(self) -> Iterator[tuple[str, bytes]]:
        """One byte ends each line, the last one too."""
        last = b"\n"
        for name, piece in self._pieces(self.sources[0], threads=1):
            text = piece.removeprefix(b"\n") if last == b"\r" else piece
            if not piece and last not in b"\r\n":
                text = b"\n"
            yield name, text.replace(b"\r\n", b"\n") if b"\r" in text else text
            last = piece[-1:]
