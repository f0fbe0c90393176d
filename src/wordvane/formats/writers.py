"""Writes vectors and classes in the C tool's layouts.

Rows come as a sequence of parts, so that a row can be put before a matrix without copying it.
"""

from collections.abc import Iterable, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.decimals import format_rows
from wordvane.parallel import map_in_order

_VALUES_PER_WRITE = 1 << 17
_MOST_THREADS = 4  # the disk sets the pace beyond this


class Part(NamedTuple):
    words: Sequence[str]
    vectors: NDArray[np.float32]


def write_vectors(file: BinaryIO, parts: Sequence[Part], binary: bool, threads: int = 1) -> None:
    size = parts[0].vectors.shape[1]
    file.write(b"%d %d\n" % (sum(len(part.words) for part in parts), size))
    step = max(1, _VALUES_PER_WRITE // size)
    pieces = (
        Part(words[start : start + step], vectors[start : start + step])
        for words, vectors in parts
        for start in range(0, len(words), step)
    )
    for data in map_in_order(
        lambda piece: _encode(piece, binary), pieces, min(threads, _MOST_THREADS)
    ):
        file.write(data)


def _encode(part: Part, binary: bool) -> bytes:
    rows = (
        [row.data for row in np.ascontiguousarray(part.vectors, "<f4")]
        if binary
        else format_rows(part.vectors)
    )
    fields: list[bytes | memoryview] = []
    for word, row in zip(part.words, rows, strict=True):
        fields += word.encode(), b" ", row, b"\n"
    return b"".join(fields)


def write_numbered(file: BinaryIO, entries: Iterable[tuple[str, int]]) -> None:
    """A line of "word number" for each entry: the layout of vocabulary and class files."""
    file.writelines(f"{word} {number}\n".encode() for word, number in entries)
