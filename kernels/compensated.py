"""Codebook compensation: add the noise to each centroid, taking both as log-normal (parallel model combination)."""

from typing import Any, NamedTuple

from lowvq.kernels.language import Float, Floats, Int, kernel, sqrt
from lowvq.kernels.logarithm import to_decibels, to_power
from lowvq.kernels.missing_data import Gaussians, Observation, quantise
from lowvq.kernels.passthrough import Nothing
from lowvq.kernels.reliability import NATS_PER_DB, Noise
from lowvq.kernels.vq import search

DRIFT = 1.0  # dB that the level may move before the codebook is adapted again


class Compensated(NamedTuple):
    """The centroids as powers, relative to the speech level."""

    mean: Floats  # [block, band, lane]
    variance: Floats
    floor: float  # the power of the bands' floor, which the centroids hold already


class Adapted(NamedTuple):
    codebook: Gaussians
    weights: Nothing
    level: Float  # that the codebook was adapted to
    noise_age: Int  # the noise's `span_age` at the time


@kernel
def adapt(method: Compensated, noise: Noise, level: float, block: int, codebook: Gaussians) -> None:
    """Means and variances add as powers. The sum returns to dB as the log-normal with the same two moments."""
    for band in range(len(noise.mean)):
        spread = NATS_PER_DB * noise.variance[band]
        noise_mean = max(to_power(noise.mean[band] - level + 0.5 * spread) - method.floor, 0.0)
        noise_variance = noise_mean * noise_mean * (to_power(min(spread, 40.0)) - 1.0)
        for lane in range(method.mean.shape[2]):
            mean = method.mean[block, band, lane] + noise_mean
            variance = method.variance[block, band, lane] + noise_variance
            combined = to_decibels(1.0 + variance / (mean * mean))
            codebook.mean[block, band, lane] = to_decibels(mean) - 0.5 * combined
            codebook.scale[block, band, lane] = sqrt(NATS_PER_DB / max(combined, 0.01))


@quantise.kernel
def quantise_compensated(method: Compensated, state: Adapted, mask: Any, seen: Observation, level: float) -> int:
    """Bring the codebook up to date with the noise and the level, then search it by eq. 5."""
    new_noise = state.noise_age[0] != seen.noise.span_age[0]
    state.noise_age[0] = seen.noise.span_age[0]
    if new_noise or abs(state.level[0] - level) > DRIFT:
        state.level[0] = level
        for block in range(len(method.mean)):
            adapt(method, seen.noise, level, block, state.codebook)
    return search(state.codebook, state.weights, seen.query, 0, len(method.mean), seen.code[0])
