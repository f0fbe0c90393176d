"""The epoch loop: it drives a backend, reports progress and watches the loss."""

import logging
import math
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import NamedTuple

from wordvane.errors import DivergenceError
from wordvane.train.backend import Backend, Tally
from wordvane.train.schedule import Schedule
from wordvane.train.state import State

logger = logging.getLogger(__name__)

# Untrained weights are a coin toss, and lose log 2 on each decision. Trained ones can be sure and
# wrong about a new text, and so can any weights about a handful of words.
_DIVERGED_LOSS = 1.5 * math.log(2)
_DIVERGED_LOSS_LATER = 10 * math.log(2)
_BAD_LUCK = 200


class Progress(NamedTuple):
    epoch: int  # from 1
    epochs: int
    done: float  # the share of the whole run
    rate: float
    tally: Tally  # of this epoch so far


class Hooks(NamedTuple):
    report: Callable[[Progress], None] = lambda _: None
    around_epoch: Callable[[], AbstractContextManager[object]] = nullcontext


def run_epochs(state: State, schedule: Schedule, backend: Backend, hooks: Hooks) -> Tally:
    total = Tally()
    for epoch in range(schedule.epochs):
        with hooks.around_epoch():
            so_far = Tally()
            with closing(backend.train(schedule.slices(epoch))) as tallies:
                for tally in tallies:
                    so_far += tally
                    _check_loss(state, so_far, epoch)
                    position = epoch * schedule.length + so_far.ids
                    done = position / (schedule.length * schedule.epochs)
                    rate = schedule.rate_at(position)
                    hooks.report(Progress(epoch + 1, schedule.epochs, done, rate, so_far))
            total += so_far
            state.loss_history.append(so_far.mean_loss)
            logger.debug(
                "Epoch %d of %d: mean loss %.6f", epoch + 1, schedule.epochs, so_far.mean_loss
            )
    return total


def _check_loss(state: State, tally: Tally, epoch: int) -> None:
    limit = _DIVERGED_LOSS if state.fresh else _DIVERGED_LOSS_LATER
    if not tally.loss <= limit * tally.decisions + _BAD_LUCK:  # NaN fails this too
        raise diverged(state, f"the loss reached {tally.mean_loss:.3g} in epoch {epoch + 1}")


def diverged(state: State, sign: str) -> DivergenceError:
    return DivergenceError(
        f"training diverged: {sign}; lower `alpha` from {state.config.start_rate:g}"
    )
