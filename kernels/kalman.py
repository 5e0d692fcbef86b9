"""A short complex filter for each spectral line, learned by a Kalman filter whose covariance is diagonal.

With x a line's last few inputs, and v the variance of each tap:

    prediction = w·x        w += v conj(x) error / (v·|x|² + noise)

The step is long while the taps are in doubt, and short in a frame that holds much else, such as stray speech.
"""

from typing import NamedTuple

from lowvq.kernels.fft import Complexes
from lowvq.kernels.language import Floats, kernel

NEWS = 0.4  # the share of a frame's evidence that is new: frames overlap, and the taps are not independent


class LineFilters(NamedTuple):
    """[line, tap]."""

    inputs: Complexes  # the newest first
    taps: Complexes
    doubt: Floats  # a tap's variance, over what it was before anything was learned


@kernel
def predict(filters: LineFilters, k: int, lines: Complexes) -> None:
    """Take line k as the newest input, and replace it with the prediction."""
    newer_real = lines.real[k]
    newer_imag = lines.imag[k]
    real = 0.0
    imag = 0.0
    for tap in range(filters.doubt.shape[1]):
        real += filters.taps.real[k, tap] * newer_real - filters.taps.imag[k, tap] * newer_imag
        imag += filters.taps.real[k, tap] * newer_imag + filters.taps.imag[k, tap] * newer_real
        older_real = filters.inputs.real[k, tap]
        older_imag = filters.inputs.imag[k, tap]
        filters.inputs.real[k, tap] = newer_real
        filters.inputs.imag[k, tap] = newer_imag
        newer_real = older_real
        newer_imag = older_imag
    lines.real[k] = real
    lines.imag[k] = imag


@kernel
def doubt_all(filters: LineFilters) -> None:
    """Keep the taps, but be ready to leave them."""
    for k in range(len(filters.doubt)):
        for tap in range(filters.doubt.shape[1]):
            filters.doubt[k, tap] = 1.0


@kernel
def uncertain_power(prior: Floats, filters: LineFilters, k: int, tap: int) -> float:
    """v |x|² of one tap."""
    real = filters.inputs.real[k, tap]
    imag = filters.inputs.imag[k, tap]
    return prior[tap] * filters.doubt[k, tap] * (real * real + imag * imag)


@kernel
def learn(prior: Floats, filters: LineFilters, k: int, errors: Complexes, noise: float, growth: float) -> float:
    """Correct line k by its last prediction's error, and let its doubts grow. Returns its gain in power."""
    expected = noise
    for tap in range(len(prior)):
        expected += uncertain_power(prior, filters, k, tap)
    inverse = 1.0 / expected
    real = inverse * errors.real[k]
    imag = inverse * errors.imag[k]
    gain = 0.0
    for tap in range(len(prior)):
        variance = prior[tap] * filters.doubt[k, tap]
        learned = NEWS * inverse * uncertain_power(prior, filters, k, tap)
        x_real = filters.inputs.real[k, tap]
        x_imag = filters.inputs.imag[k, tap]
        tap_real = filters.taps.real[k, tap] + variance * (x_real * real + x_imag * imag)
        tap_imag = filters.taps.imag[k, tap] + variance * (x_real * imag - x_imag * real)
        filters.taps.real[k, tap] = tap_real
        filters.taps.imag[k, tap] = tap_imag
        filters.doubt[k, tap] = min(growth * filters.doubt[k, tap] * (1.0 - learned), 1.0)
        gain += tap_real * tap_real + tap_imag * tap_imag
    return gain
