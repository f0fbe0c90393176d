"""What is done to the vectors after training, and undone before any more of it.

    vector = input vector + share * output vector - shift

The output vector is a second, partly independent estimate of the word. The shift is the mean, which
all words have in common and which makes every cosine high.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import SettingError

KINDS = (None, "none", "centre", "sum")
OUTPUT_SHARE = 0.5
_ROWS_AT_ONCE = 1 << 12


class Postprocessing(NamedTuple):
    share: float
    shift: NDArray[np.float32]

    @classmethod
    def of(
        cls, kind: str | None, vectors: NDArray[Any], outputs: Any, counts: NDArray[np.int64]
    ) -> "Postprocessing | None":
        if kind in (None, "none"):
            return None
        weights = (np.sqrt(counts) / np.sqrt(counts).sum()).astype(np.float32)
        if kind == "centre":
            return cls(0.0, weights @ vectors)
        return cls(OUTPUT_SHARE, weights @ vectors + OUTPUT_SHARE * (weights @ outputs))

    def apply(self, vectors: NDArray[Any], outputs: Any, sign: int = 1) -> None:
        """In place. A sign of -1 undoes it."""
        vectors -= sign * self.shift
        for start in range(0, len(vectors) if self.share else 0, _ROWS_AT_ONCE):
            part = slice(start, min(start + _ROWS_AT_ONCE, len(vectors)))
            vectors[part] += sign * self.share * outputs[part]


def check_kind(kind: str | None, has_outputs: bool) -> None:
    if kind not in KINDS:
        raise SettingError(f"`postprocess` must be none, centre or sum, not {kind!r}")
    if kind == "sum" and not has_outputs:
        raise SettingError(
            "`postprocess` sum needs the output vectors of negative sampling; use centre"
        )
