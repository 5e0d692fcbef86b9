"""The paper's canceller: a lattice-ladder filter under an automaton, then spectral subtraction."""

from typing import NamedTuple

from lowvq.kernels.automaton import (
    HOLD,
    IDLE,
    LOCK,
    QUIET,
    TRACK,
    Automaton,
    AutomatonState,
    may_be_speech,
    rest,
    too_loud,
    watch,
)
from lowvq.kernels.fft import real_fft
from lowvq.kernels.ladder import Ladder, adapt_stages, enter, filter_stages
from lowvq.kernels.language import Float, Floats, kernel
from lowvq.kernels.logarithm import exp2, log2
from lowvq.kernels.microphones import Microphones, split
from lowvq.kernels.overlap import ShortTime, ShortTimeState, overlap_add
from lowvq.kernels.roles import cancel
from lowvq.kernels.subtraction import Subtraction, SubtractionState, overheard, subtract

STEP = 32  # samples for each step of the automaton


class Lattice(NamedTuple):
    automaton: Automaton
    tracking: float  # the forgetting factors
    locking: float
    short_time: ShortTime
    subtraction: Subtraction


class LatticeState(NamedTuple):
    microphones: Microphones  # index i of the primary is the sample that leaves the ladder as hop[i]
    automaton: AutomatonState
    ladder: Ladder
    usual_primary: Float  # log2 of its power in pauses
    errors: Floats  # the last two hops
    estimates: Floats
    short_time: ShortTimeState
    subtraction: SubtractionState


@kernel
def run_ladder(lattice: Lattice, state: LatticeState, start: int, hop: Floats) -> None:
    """One step of the joint-process error: the primary, less what the reference predicts of it."""
    order = len(state.ladder.weight)
    mode = state.automaton.mode[0]
    for i in range(start, start + STEP):
        # Least squares must start from an empty filter, so the reference stays out until there is a pause to learn in.
        reference = 0.0 if mode == IDLE else state.microphones.reference[i + order]
        enter(state.ladder, state.microphones.primary[i + order - 1], reference)
        if mode <= HOLD:
            filter_stages(state.ladder)
        else:
            adapt_stages(state.ladder, lattice.locking if mode == LOCK else lattice.tracking)
        hop[i] = state.ladder.joint_error[0]


@kernel
def supervise(lattice: Lattice, state: LatticeState, start: int, hop: Floats) -> None:
    """Show one step to the automaton, and put back as much of the estimate as would do harm."""
    primary = 0.0
    reference = 0.0
    error = 0.0
    for i in range(start, start + STEP):
        primary += state.microphones.primary[i] * state.microphones.primary[i]
        reference += state.microphones.reference[i] * state.microphones.reference[i]
        error += hop[i] * hop[i]
    watch(lattice.automaton, state.automaton, primary / float(STEP), reference / float(STEP), error / float(STEP))
    returned = 0.0
    if lattice.subtraction.strength == 0.0:  # Otherwise the subtraction does this, line by line.
        if state.automaton.mode[0] >= TRACK:
            level = log2(primary / float(STEP) + QUIET)
            state.usual_primary[0] += lattice.automaton.settling * (level - state.usual_primary[0])
        returned = overheard(lattice.subtraction.leak, state.automaton.error_power[0], exp2(state.usual_primary[0]))
    if too_loud(state.automaton):
        returned = 1.0
    for i in range(start, start + STEP):
        hop[i] = (1.0 - returned) * hop[i] + returned * state.microphones.primary[i]


@kernel
def subtract_hop(lattice: Lattice, state: LatticeState, hop: Floats) -> None:
    """Replace a hop of the error with the hop before it, cleaned."""
    for i in range(len(hop)):
        state.errors[i] = state.errors[i + len(hop)]
        state.estimates[i] = state.estimates[i + len(hop)]
        state.errors[i + len(hop)] = hop[i]
        state.estimates[i + len(hop)] = state.microphones.primary[i] - hop[i]
    frames = lattice.short_time
    real_fft(frames.fft, frames.window, state.errors, state.short_time.work, state.subtraction.error)
    real_fft(frames.fft, frames.window, state.estimates, state.short_time.work, state.subtraction.estimate)
    subtract(lattice.subtraction, state.subtraction, state.automaton.mode[0])
    overlap_add(frames, state.short_time, state.subtraction.error, hop)


@cancel.kernel
def cancel_by_lattice(lattice: Lattice, state: LatticeState, block: Floats, hop: Floats) -> bool:
    """The output is never much louder than the primary."""
    paired = split(state.microphones, block)
    if not paired:
        rest(state.automaton)
    for start in range(0, len(hop), STEP):
        run_ladder(lattice, state, start, hop)
        if paired:
            supervise(lattice, state, start, hop)
    if lattice.subtraction.strength > 0.0:
        subtract_hop(lattice, state, hop)
    return may_be_speech(state.automaton)
