import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from lowvq.training.data.pool import UNLABELLED
from lowvq.training.losses.frames import NORMALISING, frame_loss
from lowvq.training.losses.sequence import frame_gradient

SCORES = np.random.default_rng(0).normal(0, 2, (3, 2, 5))
UNITS = np.array([[0, 3], [UNLABELLED, 1], [2, 2]], np.int16)


def slope(loss):
    return approx_fprime(SCORES.ravel(), lambda flat: loss(flat.reshape(SCORES.shape))).reshape(SCORES.shape)


def test_the_loss_of_units_and_its_gradient_equal_float64():
    def surprise(scores):
        said = np.take_along_axis(scores, UNITS[..., None], 2)[..., 0]
        return (logsumexp(scores[..., :4], 2) - said)[UNITS != UNLABELLED]

    loss, gradient = frame_loss(SCORES.astype(np.float32), UNITS, 4, weight=0.5)
    assert loss == pytest.approx(surprise(SCORES).mean(), abs=1e-5)
    expected = slope(lambda scores: surprise(scores).sum() + NORMALISING * (logsumexp(scores[..., :4], 2) ** 2).sum())
    np.testing.assert_allclose(gradient, 0.5 * expected, atol=1e-4)


def test_the_gradient_of_allowed_states_equals_float64():
    allowed = np.random.default_rng(1).random((3, 2, 6)) < 0.5
    allowed[..., 0] = True

    def loss(scores):
        with_background = np.pad(scores, ((0, 0), (0, 0), (0, 1)))
        return (logsumexp(with_background, 2) - logsumexp(with_background, 2, allowed)).sum()

    np.testing.assert_allclose(frame_gradient(SCORES, allowed), slope(loss), atol=1e-4)


@pytest.mark.parametrize("score", [-500, 500])
def test_wild_scores_give_a_finite_gradient(score):
    assert np.isfinite(frame_loss(np.full(SCORES.shape, score, np.float32), UNITS, 4)[1]).all()
