"""Spectral subtraction of the noise that a canceller leaves, foretold by the noise that it finds.

For each spectral line, E is the error's smoothed power, Y the larger of the estimate's in this frame and the last, and
the means are taken over pauses:

    log noise = mean(log E) + law (1 - returned) (log Y - mean(log Y))

With a law of 1 that is the estimate scaled by the ratio of the two in pauses. A smaller law trusts its peaks less,
since they also hold the speech that the reference overhears. `returned` is the share of the estimate that is taken to
be such speech: by that share the line goes back to the primary. Powers stay under 1e19.
"""

from typing import NamedTuple

from lowvq.kernels.automaton import LOCK, TRACK
from lowvq.kernels.fft import Complexes
from lowvq.kernels.language import Floats, bits_float, float_bits, kernel

FAINT = 1.0e-3  # a line's power, 70 dB under that of rounding to int16
LOCK_RATE = 0.25
OCTAVE = 8388608.0  # in the bits of a float
ONE = 127.0  # the octave of 1.0 there


class Subtraction(NamedTuple):
    strength: float  # times the noise's magnitude is taken away
    floor: float  # the least share of a line that is left
    law: float
    rate: float  # at which the means move, each frame of a pause
    leak: float  # the share of the talker's power that the reference is taken to hear


class SubtractionState(NamedTuple):
    """A value for each line."""

    error: Complexes
    estimate: Complexes
    error_power: Floats
    estimate_power: Floats
    usual_error: Floats  # log2 of the power in pauses
    usual_estimate: Floats


@kernel
def rough_log2(value: float) -> float:
    """Exact at powers of two and straight between them, which is within 0.3 dB: enough for a guess at noise."""
    return float(float_bits(value)) * (1.0 / OCTAVE) - ONE


@kernel
def rough_exp2(value: float) -> float:
    """The inverse of rough_log2, for values within ±126."""
    return bits_float(int((value + ONE) * OCTAVE))


@kernel
def power(lines: Complexes, k: int) -> float:
    """The squared magnitude of line k."""
    return lines.real[k] * lines.real[k] + lines.imag[k] * lines.imag[k]


@kernel
def overheard(subtraction: Subtraction, filtered_speech: float, usual_estimate: float) -> float:
    """The share of the estimate that is speech. Near 1 in quiet, where cancelling only does harm."""
    speech = subtraction.leak * filtered_speech
    return speech / (speech + usual_estimate)


@kernel
def follow_line(subtraction: Subtraction, state: SubtractionState, k: int, mode: int, error_power: float) -> float:
    """Take in line k. Returns log Y - mean(log Y)."""
    state.error_power[k] = 0.5 * (state.error_power[k] + error_power) + FAINT
    earlier = state.estimate_power[k]
    state.estimate_power[k] = 0.5 * (earlier + power(state.estimate, k)) + FAINT
    estimate = rough_log2(max(state.estimate_power[k], earlier))
    if mode >= TRACK:
        rate = LOCK_RATE if mode == LOCK else subtraction.rate
        state.usual_error[k] += rate * (rough_log2(state.error_power[k]) - state.usual_error[k])
        state.usual_estimate[k] += rate * (estimate - state.usual_estimate[k])
    return estimate - state.usual_estimate[k]


@kernel
def subtract_line(subtraction: Subtraction, state: SubtractionState, k: int, mode: int, gain: float) -> None:
    """Take the noise's magnitude from that of `state.error`, down to the floor. `gain` is the filter's, in power."""
    error_power = power(state.error, k) + FAINT
    swell = follow_line(subtraction, state, k, mode, error_power)
    returned = overheard(subtraction, gain * state.error_power[k], rough_exp2(state.usual_estimate[k]))
    noise = state.usual_error[k] + subtraction.law * (1.0 - returned) * swell
    kept = max(1.0 - subtraction.strength * rough_exp2(0.5 * (noise - rough_log2(error_power))), subtraction.floor)
    kept += returned * (1.0 - kept)
    state.error.real[k] = kept * (state.error.real[k] + returned * state.estimate.real[k])
    state.error.imag[k] = kept * (state.error.imag[k] + returned * state.estimate.imag[k])
