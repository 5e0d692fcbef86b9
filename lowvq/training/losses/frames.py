"""The frame loss: the cross-entropy of each frame's unit."""

import numpy as np

from lowvq.kernels.host import host_loop
from lowvq.kernels.language import Floats
from lowvq.training.data.pool import UNLABELLED

# A chip scores only its own words' units, so it cannot divide by the sum over all of them. Pulling the square of
# that sum's logarithm towards zero makes each score a log-probability by itself.
NORMALISING = 0.1
LARGEST_SCORE = np.float32(30)


@host_loop
def _to_gradient(odds: Floats, units: np.ndarray, count: int, weight: float) -> float:
    loss = 0.0
    for run, row in np.ndindex(units.shape):
        frame, unit, total = odds[run, row], units[run, row], np.float32(1e-30)
        for column in range(count):
            total += frame[column]
        labelled = unit != UNLABELLED
        loss -= np.log(frame[unit] / total + 1e-30) if labelled else 0
        scale = np.float32(weight * (labelled + 2 * NORMALISING * np.log(total)) / total)
        for column in range(count):
            frame[column] *= scale
        frame[count:] = 0
        if labelled:
            frame[unit] -= weight
    return loss / max((units != UNLABELLED).sum(), 1)


def frame_loss(scores: Floats, units: np.ndarray, count: int, weight: float = 1.0) -> tuple[float, Floats]:
    """The mean loss of [run, row, score], whose first `count` scores are the units', and the gradient of its sum."""
    gradient = np.minimum(scores, LARGEST_SCORE)
    np.exp(gradient, out=gradient)
    return _to_gradient(gradient, units, count, weight), gradient
