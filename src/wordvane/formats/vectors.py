"""Reads word2vec's text and binary vector files, and tells them apart by their content."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import InputError
from wordvane.formats.words import decode_word

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*([1-9]\d{0,17})[ \t]+([1-9]\d{0,17})[ \t]*(?:\r\n?|\n)")
_NOT_IN_TEXT = re.compile("[\0-\b\x0e-\x1f\ufffd]")
_HEAD_BYTES = 1 << 16
_Row = tuple[bytes, NDArray[np.float32]]


def read_vectors(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file; give a vector file that training wrote")
    with path.open("rb") as file:
        count, size, header_lines = _read_header(path, file)
        rows = (
            _text_rows(path, file, size, header_lines)
            if _is_text(file, size)
            else _binary_rows(file, size)
        )
        words: list[str] = []
        vectors = np.empty((count, size), np.float32)
        for word, vector in rows:
            if len(words) == count:
                raise InputError(
                    f"{path} has more than the {count} vectors that its first line states; "
                    "correct that line"
                )
            vectors[len(words)] = vector
            words.append(decode_word(path, word))
    if len(words) < count:
        raise InputError(
            f"{path} ends after {len(words)} of its {count} vectors; copy or write it again"
        )
    if len(bad := np.flatnonzero(~np.isfinite(vectors.sum(axis=1)))):
        raise InputError(f"{path}: the vector of {words[bad[0]]!r} is not finite; train it again")
    return words, vectors


def _read_header(path: Path, file: io.BufferedReader) -> tuple[int, int, int]:
    """The number of words, their size, and the lines read."""
    header = _HEADER.match(file.read(_HEAD_BYTES))
    if not header:
        raise InputError(
            f"{path} does not start with its number of words and their size; give a word2vec "
            "text (UTF-8) or binary file, unpacked"
        )
    file.seek(header.end())
    count, size = int(header[1]), int(header[2])
    if 2 * count * size > path.stat().st_size:
        raise InputError(
            f"{path} is too short for its {count} vectors of size {size}; copy or write it again"
        )
    return count, size, len(header[0].splitlines())


def _is_text(file: io.BufferedReader, size: int) -> bool:
    """Text has a good first row or, if that is damaged, none of the bytes that floats have."""
    start = file.tell()
    head = file.read(_HEAD_BYTES + 32 * size)
    file.seek(start)
    try:
        _parse(re.split(b"[\r\n]", head.lstrip())[0], size)
    except ValueError:
        return not _NOT_IN_TEXT.search(
            codecs.getincrementaldecoder("utf-8")("replace").decode(head)
        )
    return True


def _parse(line: bytes, size: int) -> _Row:
    word, *values = line.split()
    if len(values) != size:
        raise ValueError(f"{len(values)} values")
    with np.errstate(over="ignore"):
        return word, np.array(values, np.float32)


def _text_rows(path: Path, file: io.BufferedReader, size: int, lines_read: int) -> Iterator[_Row]:
    for number, line in enumerate(
        (line for lines in file for line in lines.splitlines()), lines_read + 1
    ):
        if line.strip():
            try:
                yield _parse(line, size)
            except ValueError as error:
                raise InputError(
                    f"{path}, line {number}: expected a word and {size} numbers; correct that line"
                ) from error


def _binary_rows(file: io.BufferedReader, size: int) -> Iterator[_Row]:
    """The C tool ends each row with a line feed, and gensim does not."""
    data, at = b"", 0
    while more := file.read(1 << 22):
        data, at = data[at:] + more, 0
        while (space := data.find(b" ", at)) >= 0 and space + 1 + 4 * size <= len(data):
            yield data[at:space].lstrip(b"\n"), np.frombuffer(data, "<f4", size, space + 1)
            at = space + 1 + 4 * size
