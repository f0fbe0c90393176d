"""Chooses the rows that each CPU thread keeps a copy of, and how often each is merged.

A copy saves time while it is used often between merges, and costs quality as it falls behind the
other threads' work. Both limits below are on the work of all threads together, so they tighten by
themselves as threads are added.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.sampling import keep_probabilities, noise_probabilities
from wordvane.kernels.rows import COLD, HotRows
from wordvane.kernels.sweep import GROUP
from wordvane.train.schedule import Schedule
from wordvane.train.state import State

STALE_USES = 512  # of a row, between one thread's merges
STALE_SHARE = 1 / 100  # of the whole run, between one thread's merges
LEAST_USES = 8  # by one thread between merges, or a copy is not worth merging
INPUT_USES = 4  # a word's input row counts as this many uses, since it sits in several windows

_MOST_ROWS = 1 << 14
_MOST_BYTES = 64 << 20  # in all threads' copies


def choose_hot_rows(state: State, schedule: Schedule) -> HotRows:
    slots = np.full(len(state.weights), COLD, np.int16)
    if schedule.threads == 1:
        return HotRows(np.zeros(0, np.int64), slots, np.zeros(1, np.int64))
    counts = state.vocabulary.counts
    kept = counts * keep_probabilities(counts, state.config.sample)
    uses = _uses_per_example(state, kept / kept.sum())
    # Intervals are in one thread's examples. The end of a slice merges everything.
    longest_in_ids = min(
        schedule.slice_length, STALE_SHARE * schedule.length * schedule.epochs / schedule.threads
    )
    longest = max(GROUP, longest_in_ids * kept.sum() / counts.sum())
    worthwhile = np.flatnonzero(uses * longest >= LEAST_USES)
    most = min(_MOST_ROWS, _MOST_BYTES // (2 * state.weights[0].nbytes * schedule.threads))
    indices = worthwhile[np.argsort(-uses[worthwhile], kind="stable")[:most]]
    slots[indices] = np.arange(len(indices))
    intervals = np.clip(STALE_USES / schedule.threads / uses[indices], GROUP, longest)
    levels = np.round(np.log2(intervals / GROUP)).astype(np.int64)
    return HotRows(indices, slots, np.bincount(levels, minlength=1).cumsum())


def _uses_per_example(state: State, centres: NDArray[np.float64]) -> NDArray[np.float64]:
    """The expected uses of each row of the weights, given each word's chance of being the centre."""
    uses = [INPUT_USES * centres]
    if tree := state.tree:
        uses.append(tree.weights / state.vocabulary.counts.sum())
    if negative := state.config.negative:
        uses.append(centres + negative * noise_probabilities(state.vocabulary.counts))
    return np.concatenate(uses)
