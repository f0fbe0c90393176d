"""Rows of numbers as text, digit for digit what C's printf("%f ") gives."""

import numpy as np
from numpy.typing import NDArray

from wordvane.jit import kernel

LIMIT = 1e12  # a million times this still fits in an int64
_LONGEST = len("-999999999999.999999 ")
_MINUS, _POINT, _SPACE, _ZERO = b"-. 0"
_THREE_DIGITS = np.frombuffer(
    b"".join(b"%03d" % number for number in range(1000)), np.uint8
).reshape(1000, 3)


def format_rows(vectors: NDArray[np.float32]) -> list[memoryview]:
    """Each row's values at six decimals, each followed by a space."""
    if not np.abs(vectors).max(initial=0) < LIMIT:
        raise ValueError(f"only finite values below {LIMIT:g} can be written as text")
    text, ends = np.empty(vectors.size * _LONGEST, np.uint8), np.empty(len(vectors), np.int64)
    _format(np.array(vectors, np.float32, order="C"), text, ends)
    stops = ends.tolist()
    return [text.data[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


@kernel
def _format(vectors: NDArray[np.float32], text: NDArray[np.uint8], ends: NDArray[np.int64]) -> None:
    at = 0
    for row in range(len(vectors)):
        for value in vectors[row]:
            text[np.uint64(at)] = _MINUS
            at += np.signbit(value)
            millionths = np.uint64(np.rint(abs(np.float64(value)) * 1e6))  # the product is exact
            whole, fraction = millionths // np.uint64(10**6), millionths % np.uint64(10**6)
            digits, rest = 1, whole
            while rest >= 10:
                digits, rest = digits + 1, rest // np.uint64(10)
            for place in range(digits - 1, 0, -1):
                text[at + place], whole = (
                    _ZERO + np.uint8(whole % np.uint64(10)),
                    whole // np.uint64(10),
                )
            text[np.uint64(at)] = _ZERO + np.uint8(whole)
            at += digits
            text[np.uint64(at)], text[np.uint64(at + 7)] = _POINT, _SPACE
            for place in range(3):
                text[np.uint64(at + 1 + place)] = _THREE_DIGITS[fraction // np.uint64(1000), place]
                text[np.uint64(at + 4 + place)] = _THREE_DIGITS[fraction % np.uint64(1000), place]
            at += 8
        ends[row] = at
