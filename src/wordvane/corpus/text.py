"""Text files as a corpus: they are read in blocks, which are tokenised in parallel."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.tokenizer import SEPARATORS, WordTable
from wordvane.corpus.vocabulary import END_ID
from wordvane.errors import InputError
from wordvane.jit import kernel
from wordvane.parallel import map_in_order
from wordvane.reading import Source, cut_before, name_of, opened

LONGEST_WORD = 1 << 20  # bytes
_MOST_THREADS = 8  # one thread merges the blocks, and cannot keep up with more
_ENDLESS = 1 << 62


@dataclass(frozen=True)
class TextFiles:
    """Files, and the rules that divide them into sentences. A file's end always ends one."""

    sources: Sequence[Source]
    encoding: str | None = None
    errors: str = "strict"
    lines: int | None = None  # that are read from each file
    longest_sentence: int | None = None  # a longer one is split
    end_at_lines: bool = True
    end_at_end_word: bool = True

    @property
    def name(self) -> str:
        names = [name_of(source) for source in self.sources] or ["an empty list of files"]
        return names[0] + (f" and {len(names) - 1} more files" if len(names) > 1 else "")

    def blocks(self, threads: int) -> Iterator[tuple[WordTable, NDArray[np.int32]]]:
        """Stretches of the text, each with a table of its own words. No sentence is empty."""
        longest, current = min(self.longest_sentence or _ENDLESS, _ENDLESS), 0
        pieces = (piece for source in self.sources for piece in self._pieces(source))
        for table, ids, last in map_in_order(self._tokenize, pieces, min(threads, _MOST_THREADS)):
            ended = np.empty(len(ids) + len(ids) // longest + 2, np.int32)
            length, current = _end_sentences(ids, ended, current, longest, self.end_at_lines, last)
            yield table, ended[:length]

    def _pieces(self, source: Source) -> Iterator[tuple[str, bytes]]:
        """Pieces that are cut between words, and an empty one for the file's end."""
        with opened(source) as file:
            chunks = file.utf8(self.encoding, self.errors)
            pieces = cut_before(chunks, SEPARATORS, LONGEST_WORD, _too_long(file.name))
            for piece in pieces if self.lines is None else _first_lines(pieces, self.lines):
                yield file.name, piece
        yield file.name, b""

    def _tokenize(self, named: tuple[str, bytes]) -> tuple[WordTable, NDArray[np.int32], bool]:
        name, text = named
        table = WordTable(expected=len(text) // 32 + 1)
        ids = table.encode(np.frombuffer(text, np.uint8), self.end_at_end_word)
        if table.longest() > LONGEST_WORD:
            raise _too_long(name)
        return table, ids, not text


def number_words(table: WordTable, files: TextFiles, threads: int) -> Iterator[NDArray[np.int32]]:
    """The files' text in one table's ids. Only each block's distinct words go through it."""
    for own, ids in files.blocks(threads):
        # END_ID is -1, so it picks the last entry.
        yield np.append(table.encode(own.spelling()), np.int32(END_ID)).take(ids)


def _too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a word of over {LONGEST_WORD:,} bytes; put spaces between its words"
    )


def _first_lines(pieces: Iterable[bytes], count: int) -> Iterator[bytes]:
    for piece in pieces:
        if not count:
            return
        lines = piece.splitlines(keepends=True)[:count]
        count -= sum(line.endswith((b"\r", b"\n")) for line in lines)
        yield b"".join(lines)


@kernel
def _end_sentences(
    ids: NDArray[np.int32],
    out: NDArray[np.int32],
    current: int,
    longest: int,
    at_ends: bool,
    last: bool,
) -> tuple[int, int]:
    """Copy the words, and end their sentences. `current` counts the open sentence's words."""
    length = 0
    for id_ in ids:
        if id_ != END_ID:
            out[length] = id_
            length, current = length + 1, current + 1
        if current == longest or (id_ == END_ID and current and at_ends):
            out[length] = END_ID
            length, current = length + 1, 0
    if last and current:
        out[length] = END_ID
        length, current = length + 1, 0
    return length, current
