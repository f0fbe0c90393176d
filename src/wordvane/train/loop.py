"""The epoch loop: it drives a backend, reports progress and watches the loss."""

import logging
import math
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from wordvane.errors import DivergenceError, InputError
from wordvane.train.backend import Backend, Tally
from wordvane.train.schedule import Schedule
from wordvane.train.state import State

logger = logging.getLogger(__name__)

# Untrained weights are a coin toss, and lose log 2 on each decision.
_DIVERGED_LOSS = 1.5 * math.log(2)
_DIVERGED_WEIGHT = 1e3


class Progress(NamedTuple):
    epoch: int  # from 1
    epochs: int
    done: float  # the share of the whole run
    rate: float
    loss: float  # the mean of this epoch so far


def run_epochs(
    state: State, schedule: Schedule, backend: Backend, report: Callable[[Progress], None]
) -> None:
    predictions = 0
    for epoch in range(schedule.epochs):
        so_far = Tally()
        with closing(backend.train(schedule.slices(epoch))) as tallies:
            for tally in tallies:
                so_far += tally
                if not so_far.loss <= _DIVERGED_LOSS * so_far.decisions:  # NaN fails this too
                    raise _diverged(
                        state, f"the loss reached {so_far.mean_loss:.3g} in epoch {epoch + 1}"
                    )
                position = epoch * schedule.length + so_far.ids
                done = position / (schedule.length * schedule.epochs)
                report(
                    Progress(
                        epoch + 1,
                        schedule.epochs,
                        done,
                        schedule.rate_at(position),
                        so_far.mean_loss,
                    )
                )
        predictions += so_far.predictions
        state.loss_history.append(so_far.mean_loss)
        logger.debug("Epoch %d of %d: mean loss %.6f", epoch + 1, schedule.epochs, so_far.mean_loss)
    if not predictions:
        raise InputError(
            "nothing was trained, as no sentence kept two words; put a whole sentence on each line "
            "with spaces between its words (segment Chinese first); a tiny corpus may also need "
            "`min_count` 1 and `sample` 0"
        )
    largest = max(state.vectors.max(), -state.vectors.min())
    if not largest < _DIVERGED_WEIGHT:
        raise _diverged(state, f"a weight reached {largest:.3g}")


def _diverged(state: State, sign: str) -> DivergenceError:
    return DivergenceError(
        f"training diverged: {sign}; lower `alpha` from {state.config.start_rate:g}"
    )
