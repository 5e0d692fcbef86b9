"""Spectral subtraction of the noise that a canceller leaves, foretold by the noise that it finds.

For each spectral line, E is the error's smoothed power, Y the larger of the estimate's in this frame and the last, and
the means are taken over pauses:

    log noise = mean(log E) + law (log Y - mean(log Y))

With a law of 1 that is the estimate scaled by the ratio of the two in pauses. A smaller law trusts its peaks less,
since they also hold the speech that the reference overhears. Powers stay under 1e19.
"""

from typing import NamedTuple

from lowvq.kernels.automaton import IDLE, LOCK, TRACK
from lowvq.kernels.fft import Complexes
from lowvq.kernels.language import Floats, kernel, sqrt
from lowvq.kernels.logarithm import exp2, log2

FAINT = 1.0e-3  # a line's power, 70 dB under that of rounding to int16
LOCK_RATE = 0.25


class Subtraction(NamedTuple):
    strength: float  # times the noise's magnitude is taken away
    floor: float  # the least share of a line that is left
    law: float
    rate: float  # at which the means move, each frame of a pause
    leak: float  # the share of the talker's power that the estimate is taken to hold


class SubtractionState(NamedTuple):
    """A value for each line."""

    error: Complexes
    estimate: Complexes
    error_power: Floats
    estimate_power: Floats
    usual_error: Floats  # log2 of the power in pauses
    usual_estimate: Floats


@kernel
def overheard(leak: float, error_power: float, usual_power: float) -> float:
    """The share of the estimate that is speech, and must go back. Near 1 in quiet, where cancelling only does harm."""
    speech = leak * error_power
    return speech / (speech + usual_power)


@kernel
def expect_noise(subtraction: Subtraction, state: SubtractionState, k: int, mode: int, error_power: float) -> float:
    """The power of the noise that is left in line k."""
    estimate_power = state.estimate.real[k] * state.estimate.real[k] + state.estimate.imag[k] * state.estimate.imag[k]
    state.error_power[k] = 0.5 * (state.error_power[k] + error_power) + FAINT
    earlier = state.estimate_power[k]
    state.estimate_power[k] = 0.5 * (state.estimate_power[k] + estimate_power) + FAINT
    estimate = log2(max(state.estimate_power[k], earlier))
    if mode >= TRACK:
        rate = LOCK_RATE if mode == LOCK else subtraction.rate
        state.usual_error[k] += rate * (log2(state.error_power[k]) - state.usual_error[k])
        state.usual_estimate[k] += rate * (estimate - state.usual_estimate[k])
    return exp2(state.usual_error[k] + subtraction.law * (estimate - state.usual_estimate[k]))


@kernel
def subtract(subtraction: Subtraction, state: SubtractionState, mode: int) -> None:
    """Take the noise's magnitude from that of `state.error`, down to the floor, and keep its phase."""
    if mode == IDLE:
        return
    for k in range(len(state.usual_error)):
        power = state.error.real[k] * state.error.real[k] + state.error.imag[k] * state.error.imag[k] + FAINT
        noise = expect_noise(subtraction, state, k, mode, power)
        kept = max(1.0 - subtraction.strength * sqrt(noise / power), subtraction.floor)
        returned = overheard(subtraction.leak, power, exp2(state.usual_estimate[k]))
        state.error.real[k] = kept * (state.error.real[k] + returned * state.estimate.real[k])
        state.error.imag[k] = kept * (state.error.imag[k] + returned * state.estimate.imag[k])
