"""Our canceller: least squares in each spectral line, under the same automaton and before the same subtraction.

Line k of the primary, D, is predicted from that line in the reference's last few frames, x:

    error = D - w·x        R w = p,  where R = sum of weight conj(x) x',  p = sum of weight conj(x) D

The weight is the inverse of the error's power, so stray speech counts for little. Each frame solves one row of the
equations, in turn (Gauss-Seidel), which cannot blow up on a tone as a recursive inverse does.
"""

from typing import NamedTuple

from lowvq.kernels.automaton import LOCK, TRACK, Automaton, AutomatonState, may_be_speech, rest, too_loud, watch
from lowvq.kernels.fft import Complexes, real_fft
from lowvq.kernels.language import Floats, Int, kernel
from lowvq.kernels.microphones import Microphones, split
from lowvq.kernels.overlap import ShortTime, ShortTimeState, overlap_add
from lowvq.kernels.roles import cancel
from lowvq.kernels.subtraction import Subtraction, SubtractionState, subtract

LOADING = 0.003  # the share of R[0, 0] that is added to the diagonal
LOCK_LOADING = 0.03
LEAST_DIAGONAL = 1.0e-6
DEEPEST = 0.03  # the least error power, over the reference's, that a weight believes
ROUNDING = 50.0  # a line's power from rounding to int16
PER_SAMPLE = 1.0 / 65536.0  # from the sum of the lines' powers to a sample's


class Subband(NamedTuple):
    automaton: Automaton
    tracking: float  # the forgetting factors
    locking: float
    short_time: ShortTime
    subtraction: Subtraction


class SubbandState(NamedTuple):
    microphones: Microphones  # a frame of each
    automaton: AutomatonState
    primary: Complexes  # [line]
    references: Complexes  # [line, tap], the newest first
    taps: Complexes  # [line, tap]
    cross: Complexes  # [line, tap]: p
    covariance: Floats  # [line, tap, tap]: R[i, j] for i <= j, its real part at [i, j] and its imaginary at [j, i]
    row: Int  # that was solved last
    short_time: ShortTimeState
    subtraction: SubtractionState


@kernel
def power(lines: Complexes, k: int) -> float:
    """The squared magnitude of line k."""
    return lines.real[k] * lines.real[k] + lines.imag[k] * lines.imag[k]


@kernel
def predict(state: SubbandState, k: int) -> None:
    """Take line k of the reference from where the estimate will be, and leave the estimate and the error."""
    newer_real = state.subtraction.estimate.real[k]
    newer_imag = state.subtraction.estimate.imag[k]
    real = 0.0
    imag = 0.0
    for tap in range(state.taps.real.shape[1]):
        real += state.taps.real[k, tap] * newer_real - state.taps.imag[k, tap] * newer_imag
        imag += state.taps.real[k, tap] * newer_imag + state.taps.imag[k, tap] * newer_real
        older_real = state.references.real[k, tap]
        older_imag = state.references.imag[k, tap]
        state.references.real[k, tap] = newer_real
        state.references.imag[k, tap] = newer_imag
        newer_real = older_real
        newer_imag = older_imag
    state.subtraction.estimate.real[k] = real
    state.subtraction.estimate.imag[k] = imag
    state.subtraction.error.real[k] = state.primary.real[k] - real
    state.subtraction.error.imag[k] = state.primary.imag[k] - imag


@kernel
def accumulate(state: SubbandState, k: int, forgetting: float) -> None:
    """Add this frame to R and p."""
    x = state.references
    newest = x.real[k, 0] * x.real[k, 0] + x.imag[k, 0] * x.imag[k, 0]
    error = power(state.subtraction.error, k) + state.subtraction.error_power[k]
    weight = 1.0 / (error + DEEPEST * newest + ROUNDING)
    for i in range(x.real.shape[1]):
        real = weight * x.real[k, i]
        imag = weight * x.imag[k, i]
        cross_real = real * state.primary.real[k] + imag * state.primary.imag[k]
        cross_imag = real * state.primary.imag[k] - imag * state.primary.real[k]
        state.cross.real[k, i] = forgetting * state.cross.real[k, i] + cross_real
        state.cross.imag[k, i] = forgetting * state.cross.imag[k, i] + cross_imag
        for j in range(i, x.real.shape[1]):
            product_real = real * x.real[k, j] + imag * x.imag[k, j]
            state.covariance[k, i, j] = forgetting * state.covariance[k, i, j] + product_real
            if j > i:
                product_imag = real * x.imag[k, j] - imag * x.real[k, j]
                state.covariance[k, j, i] = forgetting * state.covariance[k, j, i] + product_imag


@kernel
def solve_row(state: SubbandState, k: int, i: int, loading: float) -> None:
    """Set tap i so that row i of R w = p holds."""
    real = state.cross.real[k, i]
    imag = state.cross.imag[k, i]
    for j in range(state.taps.real.shape[1]):
        if j != i:
            entry_real = state.covariance[k, i, j] if i < j else state.covariance[k, j, i]
            entry_imag = state.covariance[k, j, i] if i < j else -state.covariance[k, i, j]
            real -= entry_real * state.taps.real[k, j] - entry_imag * state.taps.imag[k, j]
            imag -= entry_real * state.taps.imag[k, j] + entry_imag * state.taps.real[k, j]
    inverse = 1.0 / (state.covariance[k, i, i] + loading * state.covariance[k, 0, 0] + LEAST_DIAGONAL)
    state.taps.real[k, i] = real * inverse
    state.taps.imag[k, i] = imag * inverse


@kernel
def cancel_lines(subband: Subband, state: SubbandState) -> None:
    """Predict every line, and learn from the frame if the automaton finds no speech in it."""
    lines = len(state.primary.real)
    primary = 0.0
    reference = 0.0
    error = 0.0
    for k in range(lines):
        primary += power(state.primary, k)
        reference += power(state.subtraction.estimate, k)
        predict(state, k)
        error += power(state.subtraction.error, k)
    watch(subband.automaton, state.automaton, PER_SAMPLE * primary, PER_SAMPLE * reference, PER_SAMPLE * error)
    mode = state.automaton.mode[0]
    if mode >= TRACK:
        state.row[0] = (state.row[0] + 1) % state.taps.real.shape[1]
        # Echoes fade, so later taps are drawn harder towards zero, and all of them while there are few frames.
        loading = (LOCK_LOADING if mode == LOCK else LOADING) * float(1 + state.row[0] * state.row[0])
        forgetting = subband.tracking
        if mode == LOCK:
            # Frames that were once predicted well weigh far more than the new ones, so a lock starts afresh.
            forgetting = subband.locking if state.automaton.age[0] > 0 else 0.0
        for k in range(lines):
            accumulate(state, k, forgetting)
            solve_row(state, k, state.row[0], loading)
    if too_loud(state.automaton):
        for k in range(lines):
            state.subtraction.error.real[k] = state.primary.real[k]
            state.subtraction.error.imag[k] = state.primary.imag[k]
            state.subtraction.estimate.real[k] = 0.0
            state.subtraction.estimate.imag[k] = 0.0


@cancel.kernel
def cancel_by_subband(subband: Subband, state: SubbandState, block: Floats, hop: Floats) -> bool:
    """The output is never much louder than the primary."""
    paired = split(state.microphones, block)
    frames = subband.short_time
    real_fft(frames.fft, frames.window, state.microphones.primary, state.short_time.work, state.primary)
    if paired:
        real_fft(
            frames.fft, frames.window, state.microphones.reference, state.short_time.work, state.subtraction.estimate
        )
        cancel_lines(subband, state)
        subtract(subband.subtraction, state.subtraction, state.automaton.mode[0])
        overlap_add(frames, state.short_time, state.subtraction.error, hop)
    else:
        rest(state.automaton)
        overlap_add(frames, state.short_time, state.primary, hop)
    return may_be_speech(state.automaton)
