"""The paper's canceller: a lattice-ladder filter under an automaton, then spectral subtraction."""

from typing import NamedTuple

from lowvq.kernels.automaton import IDLE, QUIET, TRACK, Automaton, AutomatonState, may_be_speech, rest, watch
from lowvq.kernels.fft import real_fft
from lowvq.kernels.ladder import STEP, Errors, Stages, adapt_stages, enter, filter_stages, move_on
from lowvq.kernels.language import Float, Floats, kernel
from lowvq.kernels.logarithm import exp2, log2, to_power
from lowvq.kernels.microphones import Microphones, split
from lowvq.kernels.overlap import ShortTime, ShortTimeState, overlap_add
from lowvq.kernels.roles import cancel
from lowvq.kernels.subtraction import Subtraction, SubtractionState, overheard, subtract_line


class Lattice(NamedTuple):
    automaton: Automaton
    forgetting: Floats  # in each mode; 0 freezes the filter
    learn_every: int  # steps, while tracking
    short_time: ShortTime
    subtraction: Subtraction


class LatticeState(NamedTuple):
    microphones: Microphones  # the primary starts with a frame, whose second hop is the one that leaves the ladder
    automaton: AutomatonState
    stages: Stages
    travelling: Errors
    usual_primary: Float  # log2 of its power in pauses
    errors: Floats  # the last two hops
    short_time: ShortTimeState
    subtraction: SubtractionState


@kernel
def run_ladder(lattice: Lattice, state: LatticeState, start: int, hop: Floats) -> None:
    """One step of the joint-process error: the primary, less what the reference predicts of it."""
    order = len(state.stages.weight)
    mode = state.automaton.mode[0]
    for i in range(STEP):
        # Least squares must start from an empty filter, so the reference stays out until there is a pause to learn in.
        reference = 0.0 if mode == IDLE else state.microphones.reference[start + i]
        enter(state.travelling, i, state.microphones.primary[len(hop) + start + i + order - 1], reference)
    if lattice.forgetting[mode] == 0.0 or (mode == TRACK and start % (STEP * lattice.learn_every) != 0):
        filter_stages(state.stages, state.travelling)
    else:
        adapt_stages(state.stages, state.travelling, lattice.forgetting[mode])
    for i in range(STEP):
        hop[start + i] = state.travelling.joint[i]
    move_on(state.travelling)


@kernel
def step_power(samples: Floats, start: int) -> float:
    """The variance of a step, which leaves out rumble and a drifting offset."""
    total = 0.0
    squares = 0.0
    for i in range(0, STEP, 2):
        first = samples[start + i]
        second = samples[start + i + 1]
        total += first + second
        squares += first * first + second * second
    return max(squares - total * total / float(STEP), 0.0) / float(STEP)


@kernel
def filter_gain(state: LatticeState) -> float:
    """The filter's gain in power, taken to be the same at all frequencies."""
    return to_power(state.automaton.usual_balance[0])


@kernel
def supervise(lattice: Lattice, state: LatticeState, start: int, hop: Floats) -> None:
    """Show one step to the automaton, and put back as much of the estimate as would do harm."""
    primary = step_power(state.microphones.primary, len(hop) + start)
    reference = step_power(state.microphones.reference, start)
    watch(lattice.automaton, state.automaton, primary, reference, step_power(hop, start))
    returned = 0.0
    if lattice.subtraction.strength == 0.0:  # Otherwise the subtraction does this, line by line.
        if state.automaton.mode[0] >= TRACK:
            level = log2(primary + QUIET)
            state.usual_primary[0] += lattice.automaton.settling * (level - state.usual_primary[0])
        speech = filter_gain(state) * state.automaton.error_power[0]
        returned = overheard(lattice.subtraction, speech, exp2(state.usual_primary[0]))
    if state.automaton.harmful[0] != 0:
        returned = 1.0
    if returned > 0.0:
        for i in range(STEP):
            primary = state.microphones.primary[len(hop) + start + i]
            hop[start + i] = (1.0 - returned) * hop[start + i] + returned * primary


@kernel
def subtract_hop(lattice: Lattice, state: LatticeState, hop: Floats) -> None:
    """Replace a hop of the error with the hop before it, cleaned."""
    for i in range(len(hop)):
        state.errors[i] = state.errors[i + len(hop)]
        state.errors[i + len(hop)] = hop[i]
    frames = lattice.short_time
    lines = state.subtraction
    real_fft(frames.fft, frames.window, state.errors, state.short_time.work, lines.error)
    mode = state.automaton.mode[0]
    if mode != IDLE:
        real_fft(frames.fft, frames.window, state.microphones.primary, state.short_time.work, lines.estimate)
        gain = filter_gain(state)
        for k in range(len(lines.usual_error)):
            lines.estimate.real[k] -= lines.error.real[k]
            lines.estimate.imag[k] -= lines.error.imag[k]
            subtract_line(lattice.subtraction, lines, k, mode, gain)
    overlap_add(frames, state.short_time, lines.error, hop)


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
    return may_be_speech(lattice.automaton, state.automaton)
