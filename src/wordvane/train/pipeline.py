"""The two steps that every interface takes: read a corpus, then train on it."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

from wordvane.corpus.stream import Corpus, encode_corpus
from wordvane.corpus.text import read_blocks
from wordvane.errors import InputError
from wordvane.machine import usable_threads
from wordvane.train.config import Config
from wordvane.train.cpu import CpuBackend
from wordvane.train.loop import Progress, run_epochs
from wordvane.train.schedule import USUAL_EPOCHS, Schedule, default_epochs
from wordvane.train.state import State

logger = logging.getLogger(__name__)


def read_corpus(
    path: Path, config: Config, given_counts: Mapping[str, int] | None = None
) -> Corpus:
    return encode_corpus(
        read_blocks(path, usable_threads(config.threads)), str(path), config.min_count, given_counts
    )


def train(
    corpus: Corpus, config: Config, report: Callable[[Progress], None] = lambda _: None
) -> State:
    if len(corpus.vocabulary) < 2:
        raise InputError(
            f"the only word left is {corpus.vocabulary.words[0]!r}, so there is nothing to tell it "
            "from; lower `min_count` or use more text"
        )
    state = State.untrained(config, corpus)
    schedule = make_schedule(corpus, config, usable_threads(config.threads))
    run_epochs(state, schedule, CpuBackend(state, corpus, schedule), report)
    return state


def make_schedule(corpus: Corpus, config: Config, threads: int) -> Schedule:
    epochs = config.epochs or default_epochs(corpus.words)
    if config.epochs is None and epochs != USUAL_EPOCHS:
        logger.info(
            "Training %d epochs, as %d words is a small corpus; `epochs` sets the number",
            epochs,
            corpus.words,
        )
    return Schedule(len(corpus.ids), epochs, config.start_rate, config.seed, threads)
