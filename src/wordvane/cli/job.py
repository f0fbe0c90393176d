"""The work behind both training commands. They import it late, since it imports Numba."""

import logging
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from wordvane.cli.options import Request
from wordvane.cli.progress import progress_bar, show_notices
from wordvane.cli.shell import print_status
from wordvane.corpus.stream import Corpus
from wordvane.corpus.vocabulary import END_WORD
from wordvane.files import check_outputs, write_atomically
from wordvane.formats.counts import read_counts
from wordvane.formats.writers import Part, write_numbered, write_vectors
from wordvane.machine import usable_threads
from wordvane.train import pipeline
from wordvane.train.schedule import LAST_RATE
from wordvane.train.state import State
from wordvane.vectors.clustering import cluster

logger = logging.getLogger(__name__)


def run_job(request: Request) -> None:
    show_notices(request.debug)
    check_outputs(
        filter(None, [request.output, request.save_vocab]),
        filter(None, [request.corpus, request.read_vocab]),
    )
    _summary(request, 0, f"Starting training using file {request.corpus}")
    given_counts = read_counts(request.read_vocab) if request.read_vocab else None
    corpus = pipeline.read_corpus(request.corpus, request.config, given_counts)
    _summary(request, 1, f"Vocab size: {len(corpus.vocabulary) + 1}")
    _summary(request, 1, f"Words in train file: {len(corpus.ids)}")
    writers: dict[Path, Callable[[BinaryIO], None]] = {}
    if request.save_vocab:
        writers[request.save_vocab] = partial(_write_vocabulary, request, corpus)
    if request.output:
        writers[request.output] = partial(_write_result, request, _train(request, corpus))
    elif not writers:
        logger.warning("Nothing was trained or written, since no `output` was given")
    write_atomically(writers)


def _summary(request: Request, debug: int, text: str) -> None:
    """Print one of the C tool's lines, which its wrappers read."""
    if request.as_c_tool and request.debug >= debug:
        print_status(text.encode("ascii", "backslashreplace").decode(), sys.stdout)


def _train(request: Request, corpus: Corpus) -> State:
    started = time.perf_counter()
    with progress_bar(corpus.words, request.debug >= 2) as report:
        state = pipeline.train(corpus, request.config, report)
    seconds, epochs = time.perf_counter() - started, len(state.loss_history)
    threads, rate = usable_threads(request.config.threads), request.config.start_rate * LAST_RATE
    speed = corpus.words * epochs / seconds / threads / 1000
    _summary(request, 2, f"Alpha: {rate:f}  Progress: 100.00%  Words/thread/sec: {speed:.2f}k")
    logger.info(
        f"Trained {len(state.vocabulary)} vectors on {corpus.words} words in {seconds:.1f} s "
        f"(epochs {epochs}, threads {threads}, last epoch's loss {state.loss_history[-1]:.4f})"
    )
    return state


def _write_vocabulary(request: Request, corpus: Corpus, file: BinaryIO) -> None:
    if request.as_c_tool:
        write_numbered(file, [(END_WORD, corpus.sentences)])
    write_numbered(
        file, zip(corpus.vocabulary.words, corpus.vocabulary.counts.tolist(), strict=True)
    )


def _write_result(request: Request, state: State, file: BinaryIO) -> None:
    parts = [Part(state.vocabulary.words, state.vectors)]
    if request.as_c_tool:
        parts.insert(0, Part([END_WORD], _end_vector(request.config.size)))
    if request.classes:
        labels = cluster([part.vectors for part in parts], request.classes)
        write_numbered(
            file, zip((word for part in parts for word in part.words), labels.tolist(), strict=True)
        )
    else:
        write_vectors(file, parts, request.binary, usable_threads(request.config.threads))


def _end_vector(size: int) -> NDArray[np.float32]:
    """Small, but never zero at six decimals, since readers divide by its length."""
    signs = np.random.default_rng(0).choice([-1, 1], (1, size))
    return (signs * max(0.25 / size, 1e-5)).astype(np.float32)
