"""The finite automaton that tells a canceller when to learn, and how fast to forget.

The talker is near the primary, so speech raises the error's power over the reference's. Louder noise raises both, and
changes nothing. A moved loudspeaker raises the ratio too, but steadily, where speech rises and falls.

    IDLE  --two microphones, and the ratio usual or steady-->  LOCK  --in time-->  TRACK
    LOCK, TRACK  --ratio up-->  HOLD  --ratio usual-->  TRACK
                                HOLD  --ratio steady-->  LOCK
    TRACK  --error louder than the primary-->  LOCK
"""

from typing import NamedTuple

from lowvq.kernels.language import Float, Int, kernel
from lowvq.kernels.logarithm import to_decibels

IDLE = 0  # one microphone, or no pause yet: the primary passes
HOLD = 1  # somebody speaks: learn nothing
TRACK = 2  # forget slowly
LOCK = 3  # forget fast
MODES = ("idle", "hold", "track", "lock")

QUIET = 0.01  # a power well under that of rounding to int16
LIMIT = 2.0  # times the primary's peak power


class Automaton(NamedTuple):
    """Times are in steps, and rates are shares of the way each step."""

    smoothing: float  # the rate of the powers
    release: float
    settling: float  # the rate of the usual ratio
    margin: float  # dB over the usual ratio that mean speech
    swing: float  # dB within which a ratio is steady
    hangover: int
    patience: int  # how long a steady ratio is taken for speech
    longest_hold: int  # after which `lock_time` is patience enough
    lock_time: int


class AutomatonState(NamedTuple):
    mode: Int
    age: Int  # of the mode
    calm: Int  # how long the ratio has been usual
    steady: Int  # and how long between `lowest` and `highest`
    failing: Int  # and how long the filter has added noise
    error_power: Float
    reference_power: Float
    primary_peak: Float
    usual: Float  # the ratio in pauses, in dB
    usual_level: Float  # and the error
    lowest: Float
    highest: Float


@kernel
def time_steadiness(automaton: Automaton, state: AutomatonState, ratio: float) -> None:
    """Count the steps of a hold since the ratio last swung."""
    state.lowest[0] = min(state.lowest[0], ratio)
    state.highest[0] = max(state.highest[0], ratio)
    state.steady[0] += 1
    if state.mode[0] > HOLD or state.highest[0] - state.lowest[0] > automaton.swing:
        state.lowest[0] = ratio
        state.highest[0] = ratio
        state.steady[0] = 0


@kernel
def next_mode(automaton: Automaton, state: AutomatonState) -> int:
    """The transitions."""
    mode = state.mode[0]
    if state.calm[0] >= automaton.hangover:
        if mode == LOCK:
            return LOCK if state.age[0] < automaton.lock_time else TRACK
        return LOCK if mode == IDLE or state.failing[0] >= automaton.hangover else TRACK
    if mode > HOLD:
        return HOLD
    # While the primary is much the louder, the reference hears mostly the talker, and learning would cancel them.
    overdue = state.age[0] >= automaton.longest_hold and state.highest[0] < automaton.margin
    return LOCK if state.steady[0] >= (automaton.lock_time if overdue else automaton.patience) else mode


@kernel
def watch(automaton: Automaton, state: AutomatonState, primary: float, reference: float, error: float) -> None:
    """Take one step's mean powers, and choose the mode for the next step."""
    # A filter that is still converging can make the error louder than the primary. That is not speech.
    state.error_power[0] += automaton.smoothing * (min(error, primary) + QUIET - state.error_power[0])
    # What is left of a noise lingers in the room's echo, so the powers that it is judged by fall slowly.
    change = reference + QUIET - state.reference_power[0]
    state.reference_power[0] += (automaton.smoothing if change > 0.0 else automaton.release) * change
    state.primary_peak[0] = max(primary + QUIET, (1.0 - automaton.release) * state.primary_peak[0])
    state.failing[0] = min(state.failing[0] + 1, automaton.hangover) if error > LIMIT * state.primary_peak[0] else 0
    level = to_decibels(state.error_power[0])
    ratio = level - to_decibels(state.reference_power[0])
    # The ratio also rises when the noise stops, but the error does not.
    if ratio > state.usual[0] + automaton.margin and level > state.usual_level[0] + 0.5 * automaton.margin:
        state.calm[0] = 0
    else:
        state.calm[0] = min(state.calm[0] + 1, automaton.hangover)
        state.usual[0] += automaton.settling * (ratio - state.usual[0])
        state.usual_level[0] += automaton.settling * (level - state.usual_level[0])
    time_steadiness(automaton, state, ratio)
    mode = next_mode(automaton, state)
    if mode == LOCK and state.calm[0] < automaton.hangover:
        state.usual[0] = 0.5 * (state.lowest[0] + state.highest[0])
        state.calm[0] = automaton.hangover
    state.age[0] = min(state.age[0] + 1, automaton.longest_hold) if mode == state.mode[0] else 0
    state.mode[0] = mode


@kernel
def too_loud(state: AutomatonState) -> bool:
    """Whether the filter adds noise in the step that was just watched, so that the primary is the better output."""
    return state.failing[0] > 0


@kernel
def may_be_speech(state: AutomatonState) -> bool:
    """False where the two microphones show a pause."""
    return state.mode[0] == HOLD or (state.mode[0] == IDLE and state.calm[0] == 0)


@kernel
def rest(state: AutomatonState) -> None:
    """Take a step in which there is only one microphone."""
    state.mode[0] = IDLE
    state.age[0] = 0
    state.calm[0] = 0
    state.steady[0] = 0
