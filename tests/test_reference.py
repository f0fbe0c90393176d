import numpy as np
import pytest

from wordvane.kernels.reference import Example, loss_and_gradient, step

REPEATS = Example(context=[0, 1, 1, 2], outputs=[3, 4, 5, 4], signs=[1, -1, -1, -1])


@pytest.mark.parametrize("cbow", [False, True])
def test_gradient_matches_finite_differences(cbow):
    weights = np.random.default_rng(0).normal(size=(7, 3))
    numeric = np.zeros_like(weights)
    for index in np.ndindex(weights.shape):
        nudge = np.zeros_like(weights)
        nudge[index] = 1e-6
        above, below = (loss_and_gradient(weights + d, REPEATS, cbow)[0] for d in (nudge, -nudge))
        numeric[index] = (above - below) / 2e-6
    np.testing.assert_allclose(loss_and_gradient(weights, REPEATS, cbow)[1], numeric, atol=1e-7)


def test_cbow_step_by_hand():
    weights = np.array([[1.0], [3.0], [0.5]])  # the mean is 2, so the score is 1
    loss, change = step(weights, Example([0, 1], [2], [1]), cbow=True, rate=0.1)
    g = 0.1 / (1 + np.e)
    assert loss == pytest.approx(np.log(1 + 1 / np.e))
    np.testing.assert_allclose(change[:, 0], [g * 0.5, g * 0.5, g * 2])
