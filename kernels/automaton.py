"""The finite automaton that tells a canceller when to learn, and how fast to forget.

The talker is near the primary, so speech raises the error's power over the reference's. Louder noise raises both, and
changes nothing. A moved loudspeaker raises the ratio too, but steadily, where speech rises and falls.

A filter that once learns the talker cancels them, and the error no longer shows their speech. So the balance, which is
the primary's power over the reference's, is watched too: a sound far nearer the primary than the noise is speech.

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
SILENCE = 1000.0  # a sound with this many times the quietest power breaks a silence
MOST_CANCELLED = 0.25  # an error under this share of a near sound shows that the filter has learned the talker


class Automaton(NamedTuple):
    """Times are in steps, and rates are shares of the way each step."""

    smoothing: float  # the rate of the powers
    release: float
    settling: float  # the rate of the usual ratio
    margin: float  # dB over the usual ratio that mean speech
    near: float  # dB over the usual balance that mean speech
    creep: float  # dB that the usual balance may rise
    waking: float  # times that the quietest power may rise
    limit: float  # times the primary's peak power that the error may be
    swing: float  # dB within which a ratio is steady
    hangover: int
    patience: int  # how long a steady ratio is taken for speech
    longest_hold: int  # after which `lock_time` is patience enough
    lock_time: int
    reads_error: int  # 0 puts the primary in the error's place, as the paper does
    gates: int  # 0 lets words start in any mode


class AutomatonState(NamedTuple):
    mode: Int
    age: Int  # of the mode
    calm: Int  # how long the ratio has been usual
    steady: Int  # and how long between `lowest` and `highest`
    failing: Int  # and how long the filter has added noise
    harmful: Int  # whether the primary is the better output in this step
    error_power: Float
    primary_power: Float
    reference_power: Float
    primary_peak: Float
    quietest: Float  # of the primary, lately
    usual: Float  # the ratio in pauses, in dB
    usual_level: Float  # and the error
    usual_balance: Float
    lowest: Float
    highest: Float


@kernel
def time_steadiness(automaton: Automaton, state: AutomatonState, ratio: float, surely_speech: bool) -> None:
    """Count the steps of a hold since the ratio last swung."""
    state.lowest[0] = min(state.lowest[0], ratio)
    state.highest[0] = max(state.highest[0], ratio)
    state.steady[0] += 1
    if surely_speech or state.mode[0] > HOLD or state.highest[0] - state.lowest[0] > automaton.swing:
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
def follow(automaton: Automaton, power: float, newest: float) -> float:
    """What is left of a noise lingers in the room's echo, so the powers that it is judged by fall slowly."""
    change = newest + QUIET - power
    return power + (automaton.smoothing if change > 0.0 else automaton.release) * change


@kernel
def is_near(automaton: Automaton, state: AutomatonState, balance: float, breaks_silence: bool) -> bool:
    """Whether the primary hears this sound far better than it does the noise."""
    usual = max(state.usual_balance[0], 0.0)
    if breaks_silence:
        # With so little to cancel, the sound gets the benefit of the doubt.
        return balance > min(usual, automaton.near) + 0.5 * automaton.near
    state.usual_balance[0] += min(automaton.settling * (balance - state.usual_balance[0]), automaton.creep)
    return balance > usual + automaton.near


@kernel
def watch(automaton: Automaton, state: AutomatonState, primary: float, reference: float, error: float) -> None:
    """Take one step's mean powers, and choose the mode for the next step."""
    # A filter that is still converging can make the error louder than the primary. That is not speech.
    watched = min(error, primary) if automaton.reads_error != 0 else primary
    state.error_power[0] += automaton.smoothing * (watched + QUIET - state.error_power[0])
    state.primary_power[0] = follow(automaton, state.primary_power[0], primary)
    state.reference_power[0] = follow(automaton, state.reference_power[0], reference)
    state.primary_peak[0] = max(primary + QUIET, (1.0 - automaton.release) * state.primary_peak[0])
    level = to_decibels(state.error_power[0])
    reference_level = to_decibels(state.reference_power[0])
    ratio = level - reference_level
    state.quietest[0] = min(primary, automaton.waking * state.quietest[0]) if state.quietest[0] > QUIET else primary
    breaks_silence = state.primary_power[0] > SILENCE * state.quietest[0]
    balance = to_decibels(state.primary_power[0]) - reference_level
    near = is_near(automaton, state, balance, breaks_silence)
    too_loud = error > automaton.limit * state.primary_peak[0]
    state.failing[0] = min(state.failing[0] + 1, automaton.hangover) if too_loud else 0
    state.harmful[0] = 1 if too_loud or (near and breaks_silence and error < MOST_CANCELLED * primary) else 0
    # The ratio also rises when the noise stops, but the error does not.
    if near or (ratio > state.usual[0] + automaton.margin and level > state.usual_level[0] + 0.5 * automaton.margin):
        state.calm[0] = 0
    else:
        state.calm[0] = min(state.calm[0] + 1, automaton.hangover)
        state.usual[0] += automaton.settling * (ratio - state.usual[0])
        state.usual_level[0] += automaton.settling * (level - state.usual_level[0])
    time_steadiness(automaton, state, ratio, near and breaks_silence)
    mode = next_mode(automaton, state)
    if mode == LOCK and state.calm[0] < automaton.hangover:
        state.usual[0] = 0.5 * (state.lowest[0] + state.highest[0])
        state.usual_balance[0] = balance
        state.calm[0] = automaton.hangover
    state.age[0] = min(state.age[0] + 1, automaton.longest_hold) if mode == state.mode[0] else 0
    state.mode[0] = mode


@kernel
def may_be_speech(automaton: Automaton, state: AutomatonState) -> bool:
    """False where the two microphones show a pause."""
    return automaton.gates == 0 or state.mode[0] == HOLD or (state.mode[0] == IDLE and state.calm[0] == 0)


@kernel
def rest(state: AutomatonState) -> None:
    """Take a step in which there is only one microphone."""
    state.mode[0] = IDLE
    state.age[0] = 0
    state.calm[0] = 0
    state.steady[0] = 0
