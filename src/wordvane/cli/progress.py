"""Notices and the progress bar, on stderr."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from wordvane.cli.shell import print_status, with_flags
from wordvane.train.loop import Progress

_LEVELS = [logging.WARNING, logging.INFO, logging.INFO, logging.DEBUG]


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with tqdm.external_write_mode(sys.stderr):
            print_status(with_flags(record.getMessage()), sys.stderr)


def show_notices(debug: int) -> None:
    logger = logging.getLogger("wordvane")
    logger.setLevel(_LEVELS[min(debug, len(_LEVELS) - 1)])
    logger.addHandler(_Notices())


@contextmanager
def progress_bar(words: int, wanted: bool) -> Iterator[Callable[[Progress], None]]:
    """A reporter for a corpus of this many words. It draws only on a terminal."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}"
    with tqdm(
        total=1,
        bar_format=layout,
        disable=None if wanted else True,
        leave=False,
        dynamic_ncols=True,
    ) as bar:
        first: tuple[float, float] | None = None  # time before the first report is not training

        def report(progress: Progress) -> None:
            nonlocal first
            if first is None:
                bar.reset()
                first = time.perf_counter(), progress.done
                return
            seconds = max(time.perf_counter() - first[0], 1e-9)
            speed = (progress.done - first[1]) * progress.epochs * words / seconds
            bar.set_description_str(f"epoch {progress.epoch}/{progress.epochs}", refresh=False)
            bar.set_postfix_str(
                f"{tqdm.format_sizeof(speed)} words/s, "
                f"rate {progress.rate:.4f}, loss {progress.loss:.3f}",
                refresh=False,
            )
            bar.update(min(progress.done - bar.n, 1 - bar.n))

        yield (lambda _: None) if bar.disable else report
