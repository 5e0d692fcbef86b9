"""Our canceller: a filter in each spectral line, under the same automaton and before the same subtraction.

In pauses, each line learns to predict the primary from the reference's last few frames. The reference also overhears
the talker, so that estimate holds some speech, and taking it away distorts them. During words a second, optional filter
learns to predict that crosstalk from the error, and moves it back from the estimate to the error.
"""

from typing import NamedTuple

from lowvq.kernels.automaton import HOLD, IDLE, LOCK, TRACK, Automaton, AutomatonState, may_be_speech, rest, watch
from lowvq.kernels.fft import Complexes, real_fft
from lowvq.kernels.kalman import LineFilters, doubt_all, learn, predict
from lowvq.kernels.language import Floats, Int, kernel
from lowvq.kernels.microphones import Microphones, split
from lowvq.kernels.overlap import ShortTime, ShortTimeState, overlap_add
from lowvq.kernels.roles import cancel
from lowvq.kernels.subtraction import Subtraction, SubtractionState, power, rough_exp2, subtract_line

ROUNDING = 50.0  # a line's power from rounding to int16
LEAST_GAIN = 1.0e-3


class Subband(NamedTuple):
    automaton: Automaton
    forgetting: Floats  # in each mode; 0 freezes the filter
    learn_every: int  # frames, in each line, while tracking
    prior: Floats  # each tap's variance before anything is learned, for a gain near 1
    crosstalk_prior: Floats  # likewise; empty for no such filter
    crosstalk_growth: float
    short_time: ShortTime
    subtraction: Subtraction


class SubbandState(NamedTuple):
    microphones: Microphones  # each starts with a frame
    automaton: AutomatonState
    noise: LineFilters
    turn: Int  # the first line that learns
    gain: Floats  # of each line's filter, in power
    crosstalk: LineFilters
    overheard: Complexes  # what that predicts
    short_time: ShortTimeState
    subtraction: SubtractionState


@kernel
def move_to_error(lines: SubtractionState, k: int, real: float, imag: float) -> None:
    """The error and the estimate always add up to the primary."""
    lines.error.real[k] += real
    lines.error.imag[k] += imag
    lines.estimate.real[k] -= real
    lines.estimate.imag[k] -= imag


@kernel
def cancel_lines(subband: Subband, state: SubbandState) -> None:
    """Turn the primary's spectrum into the error and the reference's into the estimate, and show the automaton."""
    lines = state.subtraction
    primary = 0.0
    reference = 0.0
    error = 0.0
    for k in range(len(state.gain)):
        primary += power(lines.error, k)
        reference += power(lines.estimate, k)
        predict(state.noise, k, lines.estimate)
        lines.error.real[k] -= lines.estimate.real[k]
        lines.error.imag[k] -= lines.estimate.imag[k]
        error += power(lines.error, k)
    per_sample = 1.0 / float(len(subband.short_time.window) * len(subband.short_time.window))
    watch(subband.automaton, state.automaton, per_sample * primary, per_sample * reference, per_sample * error)


@kernel
def learn_noise_path(subband: Subband, state: SubbandState, mode: int) -> None:
    """Learn from this frame, unless the mode freezes the filter."""
    if mode == LOCK and state.automaton.age[0] == 0:
        doubt_all(state.noise)
        doubt_all(state.crosstalk)
    if subband.forgetting[mode] > 0.0:
        growth = 1.0 / subband.forgetting[mode]
        every = subband.learn_every if mode == TRACK else 1
        state.turn[0] = (state.turn[0] + 1) % every
        k = state.turn[0]
        while k < len(state.gain):
            left = power(state.subtraction.error, k) + state.subtraction.error_power[k] + ROUNDING
            noise = left / (1.0 + state.gain[k])
            state.gain[k] = learn(subband.prior, state.noise, k, state.subtraction.error, noise, growth)
            k += every


@kernel
def undo_crosstalk(subband: Subband, state: SubbandState, mode: int) -> None:
    """The noise in the estimate is unrelated to the error, so whatever the error predicts of it is speech."""
    lines = state.subtraction
    for k in range(len(state.gain)):
        state.overheard.real[k] = lines.error.real[k]
        state.overheard.imag[k] = lines.error.imag[k]
        predict(state.crosstalk, k, state.overheard)
        move_to_error(lines, k, state.overheard.real[k], state.overheard.imag[k])
        if mode == HOLD:
            left = power(lines.estimate, k) + 2.0 * rough_exp2(lines.usual_estimate[k]) + ROUNDING
            noise = left / (LEAST_GAIN + state.gain[k])
            learn(subband.crosstalk_prior, state.crosstalk, k, lines.estimate, noise, subband.crosstalk_growth)


@kernel
def clean_lines(subband: Subband, state: SubbandState, mode: int) -> None:
    """All that follows the first filter."""
    lines = state.subtraction
    if state.automaton.harmful[0] != 0:
        for k in range(len(state.gain)):
            move_to_error(lines, k, lines.estimate.real[k], lines.estimate.imag[k])
    elif len(subband.crosstalk_prior) > 0:
        undo_crosstalk(subband, state, mode)
    for k in range(len(state.gain)):
        subtract_line(subband.subtraction, lines, k, mode, state.gain[k])


@cancel.kernel
def cancel_by_subband(subband: Subband, state: SubbandState, block: Floats, hop: Floats) -> bool:
    """The output is never much louder than the primary."""
    paired = split(state.microphones, block)
    frames = subband.short_time
    lines = state.subtraction
    real_fft(frames.fft, frames.window, state.microphones.primary, state.short_time.work, lines.error)
    if paired:
        real_fft(frames.fft, frames.window, state.microphones.reference, state.short_time.work, lines.estimate)
        cancel_lines(subband, state)
        mode = state.automaton.mode[0]
        if mode != IDLE:
            learn_noise_path(subband, state, mode)
            clean_lines(subband, state, mode)
    else:
        rest(state.automaton)
    overlap_add(frames, state.short_time, lines.error, hop)
    return may_be_speech(subband.automaton, state.automaton)
