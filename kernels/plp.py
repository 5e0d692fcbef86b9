"""Perceptual linear prediction (Hermansky, 1990): the cepstrum of an all-pole fit to the bands' loudness."""

from typing import NamedTuple

from lowvq.kernels.cepstrum import Deltas, append_deltas
from lowvq.kernels.language import Floats
from lowvq.kernels.levinson import levinson
from lowvq.kernels.logarithm import to_decibels, to_power
from lowvq.kernels.roles import describe

LOUDNESS_LAW = 0.33  # loudness is this power of intensity
DB_PER_NAT = 4.3429448


class Plp(NamedTuple):
    cosines: Floats  # [band, lag]: the inverse Fourier transform, times the ear's sensitivity to the band


class PlpState(NamedTuple):
    autocorrelation: Floats
    predictor: Floats
    deltas: Deltas


@describe.kernel
def perceptual_cepstrum(plp: Plp, state: PlpState, bands: Floats, vector: Floats) -> None:
    """c[0] is the error's power, and c[n] = a[n] + sum of (k / n) c[k] a[n - k]. All are in dB, within ±100."""
    for lag in range(len(state.autocorrelation)):
        state.autocorrelation[lag] = 0.0
    for band in range(len(bands)):
        loudness = to_power(LOUDNESS_LAW * bands[band])
        for lag in range(len(state.autocorrelation)):
            state.autocorrelation[lag] += plp.cosines[band, lag] * loudness
    vector[0] = to_decibels(levinson(state.autocorrelation, state.predictor))
    for n in range(1, len(state.autocorrelation)):
        total = 0.0
        for k in range(1, n):
            total += float(k) * vector[k] * state.predictor[n - k - 1]
        vector[n] = DB_PER_NAT * state.predictor[n - 1] + total / float(n)
    append_deltas(state.deltas, vector)
