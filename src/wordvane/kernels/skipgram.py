"""Skip-gram: each context word predicts the centre word, so they all share its outputs."""

import numpy as np

from wordvane.jit import inline
from wordvane.kernels.block import TILE, WHOLE_TILE, Block, logistic, score, update_inputs_and_tile
from wordvane.kernels.outputs import Batch
from wordvane.kernels.simd import address, prefetch_row, take
from wordvane.kernels.windows import SPAN, Kept, context_size

# The most words that step together. A wider window goes in pieces, each with its own negatives,
# so an output row never takes many steps from one stale score.
WIDEST = 16
_WORDS_AHEAD = 8
_TILES_AHEAD = 2


@inline
def train_skip_gram(
    batch: Batch, first: int, last: int, kept: Kept, block: Block, rate: float
) -> int:
    """Train on the batch's examples from first to last, and return the number of predictions."""
    zero, width = address(block.zero, 0), block.zero.shape[1]
    predictions = 0
    for example in range(first, last):
        low, high, centre = take(batch.examples, example, SPAN)
        start, stop = take(batch.starts, example, (0, 0))
        prefetch_row(kept.inputs[np.uint64(centre + _WORDS_AHEAD)], width)
        inputs = context_size(low, high, centre)
        skipped = centre if centre >= low else high
        for i in range(inputs):
            block.inputs[np.uint64(i)] = kept.inputs[np.uint64(low + i + (low + i >= skipped))]
        block.inputs[np.uint64(inputs)] = zero
        pairs = 0
        for at in range(start, stop, TILE):
            tile, signs = take(batch.rows, at, WHOLE_TILE), address(batch.signs, at)
            for i in range(0, inputs, 2):
                both_signs = signs, signs if i + 1 < inputs else zero
                score(block, pairs, take(block.inputs, i, (0, 0)), (tile, tile), both_signs, width)
                pairs += 2
        logistic(block, pairs, rate)
        pairs = 0
        for at in range(start, stop, TILE):
            tile, upcoming = (
                take(batch.rows, at, WHOLE_TILE),
                take(batch.rows, at + _TILES_AHEAD * TILE, WHOLE_TILE),
            )
            update_inputs_and_tile(block, inputs, pairs, tile, upcoming, width)
            pairs += inputs + (inputs & 1)
        predictions += inputs
    return predictions
