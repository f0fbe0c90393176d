"""The CPU kernel's entry point: one thread's pass over a range of ids."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.jit import kernel
from wordvane.kernels.block import TILE, Block
from wordvane.kernels.cbow import Contexts, train_cbow
from wordvane.kernels.outputs import Batch, Hierarchical, NegativeSampling, choose_outputs
from wordvane.kernels.rows import Rows, merge_due
from wordvane.kernels.skipgram import WIDEST, train_skip_gram
from wordvane.kernels.windows import STRETCH, Kept, Text, list_examples, subsample

GROUP = 16  # examples in one tick of the clock that merges hot rows; CBOW steps them together


class Job(NamedTuple):
    """What all threads share."""

    text: Text
    tree: Hierarchical
    sampling: NegativeSampling
    cancelled: NDArray[np.bool_]  # one flag, which ends every sweep at its next tick


class Scratch(NamedTuple):
    """One thread's working memory."""

    kept: Kept
    batch: Batch
    block: Block


def allocate_scratch(
    job: Job, cbow: bool, longest_sentence: int, width: int
) -> tuple[Scratch, Contexts | None]:
    deepest = int(np.diff(job.tree.starts).max(initial=0))
    most_tiles = (deepest + len(job.sampling.lags)) // TILE + 1
    kept = Kept.allocate(min(job.text.window, longest_sentence), width)
    batch = Batch.allocate(most_tiles, job.sampling.fresh, width)
    contexts = Contexts.allocate(GROUP, most_tiles, len(kept.words), width) if cbow else None
    return Scratch(kept, batch, Block.allocate(WIDEST * most_tiles, width)), contexts


@kernel
def sweep(
    job: Job,
    rows: Rows,
    scratch: Scratch,
    contexts: Contexts | None,
    start: int,
    stop: int,
    rate: float,
    slope: float,
    seed: int,
    clock: tuple[int, int],
) -> tuple[float, float, int, tuple[int, int]]:
    """Train on the centres in ids[start:stop], at `rate` plus `slope` for each id passed.

    Without `contexts` the model is skip-gram, and Numba compiles only the model in use. The clock
    counts examples and ticks. Return the loss, the decisions, the predictions and the new clock.
    """
    kept, batch, block = scratch
    examples, ticks = clock
    loss, decisions, predictions = 0.0, 0.0, 0
    for at in range(start, stop, STRETCH):
        centre, last = subsample(job.text, seed, at, min(at + STRETCH, stop), kept, rows)
        now = np.float32(rate + slope * (at - start))
        cursor = centre, 0, 0, -1
        while cursor[0] < last:
            count, cursor = list_examples(
                kept, cursor, last, WIDEST if contexts is None else len(kept.words), batch.examples
            )
            choose_outputs(batch, count, kept, job.tree, job.sampling, rows, ~seed, examples)
            examples += count
            for first in range(0, count, GROUP):
                if contexts is None:
                    predictions += train_skip_gram(
                        batch, first, min(first + GROUP, count), kept, block, now
                    )
                else:
                    predictions += train_cbow(
                        batch, first, min(first + GROUP, count), kept, block, contexts, now
                    )
                ticks += 1
                merge_due(rows, ticks, np.float64(now))
                if job.cancelled[0]:
                    return loss, decisions, predictions, (examples, ticks)
            for lane in range(block.sums.shape[1]):
                loss, decisions = loss + block.sums[0, lane], decisions + block.sums[1, lane]
                block.sums[0, lane] = block.sums[1, lane] = 0
    return loss, decisions, predictions, (examples, ticks)
