"""Which bands hold speech and which hold noise: the noise's statistics, and four masks made from them.

Everything is in dB. The statistics are absolute, and start at digital silence, which makes every band reliable.
"""

from typing import Any, NamedTuple

from lowvq.kernels.language import Floats, Int, kernel, role, sqrt
from lowvq.kernels.logarithm import OCTAVES_PER_NAT, exp2, sigmoid, to_power

NATS_PER_DB = 0.23025851


class Noise(NamedTuple):
    maximum: Floats  # [2, band]: in this span of pause frames, and in the last
    mean: Floats
    variance: Floats
    span_age: Int
    frames: Int  # that the mean and variance stand on, up to a span


class MaximumMask(NamedTuple):
    margin: float


class SubtractionMask(NamedTuple):
    excess: float  # times the noise's mean power is subtracted


class GaussianMask(NamedTuple):
    margin: float


class SigmoidMask(NamedTuple):
    centre: float
    slope: float


@kernel
def learn_noise(span: int, noise: Noise, bands: Floats, level: float) -> None:
    """Take in a frame of a pause. The maximum (eq. 1) covers the last one or two spans, so it can come down again."""
    if noise.span_age[0] == span:
        noise.span_age[0] = 0
        for band in range(len(bands)):
            noise.maximum[1, band] = noise.maximum[0, band]
            noise.maximum[0, band] = 0.0
    noise.span_age[0] += 1
    noise.frames[0] = min(noise.frames[0] + 1, span)
    rate = 1.0 / float(noise.frames[0])
    for band in range(len(bands)):
        value = bands[band] + level
        surprise = value - noise.mean[band]
        noise.maximum[0, band] = max(noise.maximum[0, band], value)
        noise.mean[band] += rate * surprise
        noise.variance[band] = (1.0 - rate) * (noise.variance[band] + rate * surprise * surprise)


@role
def reliability(mask: Any, noise: Noise, band: int, value: float, /) -> float:
    """From 0, where this value of the band is noise, to 1, where it is speech."""
    raise NotImplementedError


@reliability.kernel
def above_maximum(mask: MaximumMask, noise: Noise, band: int, value: float) -> float:
    """Eqs. 2 and 3: reliable above the noise's maximum."""
    return 1.0 if value > max(noise.maximum[0, band], noise.maximum[1, band]) + mask.margin else 0.0


@reliability.kernel
def left_by_subtraction(mask: SubtractionMask, noise: Noise, band: int, value: float) -> float:
    """Reliable where spectral subtraction leaves some power."""
    noise_power = to_power(noise.mean[band] + 0.5 * NATS_PER_DB * noise.variance[band])
    return 1.0 if to_power(value) - mask.excess * noise_power > 0.0 else 0.0


@reliability.kernel
def gaussian_measure(mask: GaussianMask, noise: Noise, band: int, value: float) -> float:
    """The chance that Gaussian noise lies a margin below the value, within 2e-5 (Abramowitz and Stegun, 26.2.16)."""
    z = (value - mask.margin - noise.mean[band]) / sqrt(noise.variance[band] + 1.0)
    t = 1.0 / (1.0 + 0.33267 * abs(z))
    tail = 0.39894228 * exp2(-0.5 * OCTAVES_PER_NAT * z * z) * t * (0.4361836 + t * (-0.1201676 + t * 0.937298))
    return 1.0 - tail if z > 0.0 else tail


@reliability.kernel
def soft_decision(mask: SigmoidMask, noise: Noise, band: int, value: float) -> float:
    """A sigmoid of the value's height above the noise's mean."""
    return sigmoid(mask.slope * (value - noise.mean[band] - mask.centre))
