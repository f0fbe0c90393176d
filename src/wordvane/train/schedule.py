"""How many passes a run makes, and the slices of the corpus that make up each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

USUAL_EPOCHS = 5
MOST_EPOCHS = 50
WORDS_WANTED = 10_000_000

LAST_RATE = 1e-4  # as a share of the first
_SHORTEST_SLICE, _LONGEST_SLICE = 1 << 10, 1 << 19
_PASSAGES = 1 << 14  # enough to mix the topics; few enough that a huge corpus is read in long runs
_SLICES_PER_THREAD = 16  # in an epoch, so that little time is lost waiting for the last one


def default_epochs(words: int) -> int:
    """Enough passes to see WORDS_WANTED words, between the usual number and a ceiling."""
    return min(max(round(WORDS_WANTED / words), USUAL_EPOCHS), MOST_EPOCHS)


class Slice(NamedTuple):
    """One thread's next piece of work, with all that a backend needs to train on it."""

    ranges: NDArray[np.int64]  # a start and a stop in the corpus's ids, for each passage
    rate: float  # at the first id
    slope: float  # the rate's change for each id
    seed: int  # the same for a whole epoch
    done: int  # ids that come before it in the run

    @property
    def length(self) -> int:
        return int((self.ranges[:, 1] - self.ranges[:, 0]).sum())


@dataclass(frozen=True)
class Schedule:
    """The rate falls in a straight line over all the ids of all the epochs."""

    length: int
    epochs: int
    start_rate: float
    seed: int
    threads: int

    @property
    def slice_length(self) -> int:
        return min(
            max(self.length // (_SLICES_PER_THREAD * self.threads), _SHORTEST_SLICE), _LONGEST_SLICE
        )

    @property
    def slope(self) -> float:
        return -self.start_rate * (1 - LAST_RATE) / (self.length * self.epochs)

    def rate_at(self, ids_done: int) -> float:
        return self.start_rate + self.slope * ids_done

    def slices(self, epoch: int) -> Iterator[Slice]:
        """Each epoch takes the corpus's passages in a new order, so that no topic has the last word."""
        random = np.random.default_rng([self.seed, 1 + epoch])
        seed = int(random.integers(1 << 63))
        passage = min(max(self.length // _PASSAGES, _SHORTEST_SLICE), self.slice_length)
        starts = random.permutation(np.arange(0, self.length, passage))
        ranges = np.column_stack([starts, np.minimum(starts + passage, self.length)])
        done, step = epoch * self.length, self.slice_length // passage
        for first in range(0, len(ranges), step):
            piece = Slice(ranges[first : first + step], self.rate_at(done), self.slope, seed, done)
            yield piece
            done += piece.length
