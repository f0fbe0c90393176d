"""Which backend trains on one machine, and whether its hardware is there."""

from wordvane.corpus.stream import Corpus
from wordvane.training.backend import Backend
from wordvane.training.config import Config
from wordvane.training.cpu import CpuBackend
from wordvane.training.matrix import MatrixBackend
from wordvane.training.schedule import Schedule
from wordvane.training.state import State


def check_device(config: Config) -> None:
    """Called before the corpus is read, so that a missing card costs no time."""
    if config.device != "cpu":
        raise NotImplementedError


def make_backend(state: State, corpus: Corpus, schedule: Schedule) -> Backend:
    backend = MatrixBackend if state.config.loss == "softmax" else CpuBackend
    return backend(state, corpus, schedule)
