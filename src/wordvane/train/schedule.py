"""How many passes a run makes, and the slices of the corpus that make up each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

USUAL_EPOCHS = 5
MOST_EPOCHS = 50
WORDS_WANTED = 10_000_000

LAST_RATE = 1e-4  # as a share of the first
_SHORTEST_SLICE, _LONGEST_SLICE = 1 << 10, 1 << 19
_SLICES_PER_THREAD = 16  # in an epoch, so that little time is lost waiting for the last one


def default_epochs(words: int) -> int:
    """Enough passes to see WORDS_WANTED words, between the usual number and a ceiling."""
    return min(max(round(WORDS_WANTED / words), USUAL_EPOCHS), MOST_EPOCHS)


class Slice(NamedTuple):
    """A range of ids, with all that a backend needs to train on it."""

    start: int
    stop: int
    rate: float  # at `start`
    slope: float  # the rate's change for each id
    seed: int  # the same for a whole epoch
    done: int  # ids that come before it in the run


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
        seed = int(np.random.default_rng([self.seed, 1 + epoch]).integers(1 << 63))
        for start in range(0, self.length, self.slice_length):
            stop = min(start + self.slice_length, self.length)
            done = epoch * self.length + start
            yield Slice(start, stop, self.rate_at(done), self.slope, seed, done)
