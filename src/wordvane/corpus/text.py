"""Reads a text file in blocks and tokenises them in parallel."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.tokenizer import SEPARATORS, WordTable
from wordvane.errors import InputError
from wordvane.parallel import map_in_order

BLOCK_BYTES = 1 << 21
_MOST_THREADS = 8  # one thread merges the blocks, and cannot keep up with more


class Block(NamedTuple):
    """A stretch of a corpus, whose words are numbered on their own."""

    spelling: NDArray[np.uint8]  # its distinct words, separated by spaces
    ids: NDArray[np.int32]
    counts: NDArray[np.int64]


def read_blocks(path: Path, threads: int) -> Iterator[Block]:
    with path.open("rb") as file:
        yield from map_in_order(
            lambda piece: _tokenize(path, *piece),
            _cut_between_words(file),
            min(threads, _MOST_THREADS),
        )


def _cut_between_words(file: BinaryIO) -> Iterator[tuple[NDArray[np.uint8], int]]:
    """Yield pieces of the file, each with the number of the line that it starts on."""
    text, line = bytearray(), 1
    while data := file.read(BLOCK_BYTES):
        searched = max(0, len(text) - 2)  # a separator may straddle two reads
        text += data
        cuts = (text.rfind(separator, searched) for separator in SEPARATORS)
        if cut := next((cut for cut in cuts if cut > 0), 0):
            piece, text = np.frombuffer(text, np.uint8, cut), text[cut:]
            yield piece, line
            line += _count_lines(piece)
    yield np.frombuffer(text + b"\n", np.uint8), line


def _tokenize(path: Path, text: NDArray[np.uint8], line: int) -> Block:
    table = WordTable(expected=len(text) // 32)
    ids = table.encode(text)
    if _first_bad_byte(table.spelling()) is not None:  # the distinct words are much the shorter
        line += _count_lines(text[: _first_bad_byte(text)])
        raise InputError(
            f"{path}, line {line}, is not UTF-8 text or has a NUL byte; "
            "unpack the file or convert it to UTF-8"
        )
    return Block(table.spelling(), ids, np.bincount(ids + 1, minlength=1)[1:])


def _count_lines(text: NDArray[np.uint8]) -> int:
    """Line feeds or, in text that has none, carriage returns."""
    return int(np.count_nonzero(text == ord("\n")) or np.count_nonzero(text == ord("\r")))


def _first_bad_byte(text: NDArray[np.uint8]) -> int | None:
    try:
        str(text.data, "utf-8")
    except UnicodeDecodeError as error:
        return error.start
    return None if text.all() else int(text.argmin())  # NUL marks UTF-16 and binary files
