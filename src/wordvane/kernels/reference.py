"""One training step in plain float64: the definition that the fast kernels are tested against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Example:
    """Rows of the weights. Each output is a yes-or-no decision whose sign, +1 or -1, is its answer.

    Under hierarchical softmax the outputs are the nodes on the centre word's path, and the signs
    its turns. Under negative sampling they are the centre word, +1, and the negatives, -1.
    """

    context: Sequence[int]
    outputs: Sequence[int]
    signs: Sequence[float]


def loss_and_gradient(
    weights: NDArray[np.float64], example: Example, cbow: bool, mean: bool = True
) -> tuple[float, NDArray[np.float64]]:
    """The negative log-likelihood of the decisions, and its gradient by every weight."""
    inputs, outputs = weights[list(example.context)], weights[list(example.outputs)]
    signs = np.array(example.signs)
    divisor = len(inputs) if cbow and mean else 1
    hidden = inputs.sum(axis=0, keepdims=True) / divisor if cbow else inputs
    margins = hidden @ outputs.T * signs
    by_score = -signs * np.exp(-np.logaddexp(0, margins))  # -sign * sigmoid(-margin)
    gradient = np.zeros_like(weights)
    np.add.at(gradient, list(example.outputs), by_score.T @ hidden)
    np.add.at(gradient, list(example.context), by_score @ outputs / divisor)
    return float(np.logaddexp(0, -margins).sum()), gradient


def step(
    weights: NDArray[np.float64], example: Example, cbow: bool, rate: float, mean: bool = True
) -> tuple[float, NDArray[np.float64]]:
    """The loss, and the change that one step of word2vec makes to the weights."""
    loss, gradient = loss_and_gradient(weights, example, cbow, mean)
    if cbow and mean:  # word2vec gives each context word the mean's whole gradient, not its share
        gradient[np.unique(example.context)] *= len(example.context)
    return loss, -rate * gradient
