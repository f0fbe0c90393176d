"""The CPU backend: threads that sweep slices of the corpus over one shared matrix."""

from collections.abc import Generator, Iterable
from queue import SimpleQueue

import numpy as np

from wordvane.corpus import sampling
from wordvane.corpus.stream import Corpus
from wordvane.kernels.outputs import Hierarchical, NegativeSampling
from wordvane.kernels.rows import HotRows, Rows, merge
from wordvane.kernels.sweep import Job, allocate_scratch, sweep
from wordvane.kernels.windows import Text
from wordvane.parallel import map_in_order
from wordvane.train.backend import Tally
from wordvane.train.hot import choose_hot_rows
from wordvane.train.schedule import Schedule, Slice
from wordvane.train.state import State

_WIDEST_WINDOW = 2**31 - 2  # radii are int32, and this already covers any sentence almost surely


class CpuBackend:
    def __init__(self, state: State, corpus: Corpus, schedule: Schedule) -> None:
        self._job = _make_job(state, corpus)
        hot = choose_hot_rows(state, schedule)
        self.workers = [
            Worker(self._job, state, hot, corpus.longest_sentence) for _ in range(schedule.threads)
        ]

    def train(self, slices: Iterable[Slice]) -> Generator[Tally, None, None]:
        idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self.workers:
            worker.stale = True
            idle.put(worker)

        def train_slice(piece: Slice) -> Tally:
            worker = idle.get()
            try:
                worker.begin(piece)
                tally = worker.advance(piece)
                worker.merge()
                return tally
            finally:
                idle.put(worker)

        return map_in_order(
            train_slice, slices, len(self.workers), abort=lambda: self._job.cancelled.fill(True)
        )


class Worker:
    """One thread's rows and working memory."""

    def __init__(self, job: Job, state: State, hot: HotRows, longest_sentence: int) -> None:
        self._job = job
        self._rows = Rows.allocate(state.weights, hot)
        self._scratch = allocate_scratch(
            job, state.config.cbow, longest_sentence, state.weights.shape[1]
        )
        self._clock = 0, 0
        self.stale = True  # the others have gone on since its last merge

    def begin(self, piece: Slice) -> None:
        if self.stale:
            self.merge()
        # Slices far apart on the clock draw different negatives, and merge at different moments.
        moment = piece.start * 0x9E3779B1 % (1 << 44)
        self._clock = moment, moment >> 16

    def advance(self, piece: Slice) -> Tally:
        loss, decisions, predictions, self._clock = sweep(
            self._job, self._rows, *self._scratch, *piece, self._clock
        )
        return Tally(piece.stop - piece.start, loss, round(decisions), predictions)

    def merge(self) -> None:
        merge(self._rows, len(self._rows.private))
        self.stale = False


def _make_job(state: State, corpus: Corpus) -> Job:
    config, counts = state.config, state.vocabulary.counts
    keep = sampling.thresholds(np.append(sampling.keep_probabilities(counts, config.sample), 1.0))
    paths = (
        (state.tree.starts, state.tree.turns)
        if state.tree
        else (np.zeros(0, np.int64), np.zeros(0, np.uint32))
    )
    noise = (
        sampling.alias_table(sampling.noise_probabilities(counts))
        if config.negative
        else np.zeros((0, 2), np.uint32)
    )
    return Job(
        Text(corpus.ids, keep, min(config.window, _WIDEST_WINDOW)),
        Hierarchical(state.first_node, *paths),
        NegativeSampling.of(state.first_output, noise, config.negative),
        cancelled=np.zeros(1, np.bool_),
    )
