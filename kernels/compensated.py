"""Codebook compensation: add the noise to each centroid, taking both as log-normal (parallel model combination)."""

from typing import NamedTuple

from lowvq.kernels.language import Float, Floats, Int, kernel, sqrt
from lowvq.kernels.logarithm import to_decibels, to_power
from lowvq.kernels.missing_data import LEVEL_DB, Gaussians, MissingData, Observation, nearest_code, quantise
from lowvq.kernels.passthrough import Nothing
from lowvq.kernels.reliability import NATS_PER_DB, Noise

DRIFT = 1.0  # dB that the level may move before the codebook is adapted again


class Compensated(NamedTuple):
    """The centroids as powers, or as the magnitudes that they are, relative to the speech level."""

    mean: Floats  # [block, band, lane]
    variance: Floats
    floor: float  # the bands' floor, which the centroids hold already


class Adapted(NamedTuple):
    codebook: Gaussians
    weights: Nothing
    level: Float  # that the codebook was adapted to
    noise_age: Int  # the noise's `span_age` at the time


@kernel
def adapt(method: Compensated, magnitudes: bool, noise: Noise, level: float, block: int, codebook: Gaussians) -> None:
    """Means and variances add. A sum of powers returns to dB as the log-normal with the same two moments."""
    law = 0.5 if magnitudes else 1.0
    unit = level - LEVEL_DB if magnitudes else level
    for band in range(len(noise.mean)):
        spread = NATS_PER_DB * law * law * noise.variance[band]
        noise_mean = max(to_power(law * (noise.mean[band] - unit) + 0.5 * spread) - method.floor, 0.0)
        noise_variance = noise_mean * noise_mean * (to_power(min(spread, 40.0)) - 1.0)
        for lane in range(method.mean.shape[2]):
            mean = method.mean[block, band, lane] + noise_mean
            variance = method.variance[block, band, lane] + noise_variance
            if magnitudes:
                codebook.mean[block, band, lane] = mean
                codebook.scale[block, band, lane] = 1.0 / sqrt(variance)
            else:
                combined = to_decibels(1.0 + variance / (mean * mean))
                codebook.mean[block, band, lane] = to_decibels(mean) - 0.5 * combined
                codebook.scale[block, band, lane] = sqrt(NATS_PER_DB / max(combined, 0.01))


@quantise.kernel
def quantise_compensated(
    method: Compensated, state: Adapted, scorer: MissingData, seen: Observation, level: float
) -> int:
    """Bring the codebook up to date with the noise and the level, then search it by eq. 5."""
    new_noise = state.noise_age[0] != seen.noise.span_age[0]
    state.noise_age[0] = seen.noise.span_age[0]
    if new_noise or abs(state.level[0] - level) > DRIFT:
        state.level[0] = level
        for block in range(len(method.mean)):
            adapt(method, scorer.magnitudes != 0, seen.noise, level, block, state.codebook)
    return nearest_code(scorer, state.codebook, state.weights, seen)
