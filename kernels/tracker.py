"""Follow the speech level and the noise floor, and tell speech from pauses.

Levels are in dB above digital silence, from 0 to 250. Frames leave a fixed look-ahead late, so that a word's first
sounds are already measured against its vowel, and its start can be found after the fact.
"""

from typing import NamedTuple

from lowvq.kernels.language import Float, Floats, Int, kernel
from lowvq.kernels.logarithm import to_decibels

SILENCE_GAIN = 1.0e8  # puts digital silence 100 dB under the quietest int16 signal
LOWEST_LEVEL = 70.0  # keeps digital silence from being raised to the level of speech


class Tracker(NamedTuple):
    depth: float  # dB below the level at which bands are floored
    rise: float  # dB that the level may rise each frame
    decay: float  # and fall
    reach: float  # dB above the level that a frame may be, however fast it came; 0 makes the level follow peaks
    headroom: float  # dB that the level keeps above the noise floor
    margin: float  # dB above the noise floor that count as speech
    pre_roll: int  # frames before a loud one that count as speech
    hangover: int  # and after it
    floor_span: int  # the floor is the quietest frame of the last one or two such spans


class TrackerState(NamedTuple):
    waiting: Floats  # [look-ahead + 1, band], a ring
    loudness: Floats  # of each waiting frame; 0 where the canceller heard nobody
    newest: Int
    recent: Floats  # the loudness of the last two frames
    quietest: Floats  # in this span and in the last; 0 for none
    span_age: Int
    followed: Float  # the level, before the noise floor has its say
    level: Float
    prominence: Float  # of the newest frame, over the noise floor
    speech_left: Int  # frames


@kernel
def track_floor(tracker: Tracker, state: TrackerState, loudness: float) -> float:
    """The least loudness of the last second or two."""
    # Frames beside digital silence are partly empty, and say nothing of the noise.
    if min(loudness, min(state.recent[0], state.recent[1])) > 0.0:
        steady = max(state.recent[0], loudness)
        state.quietest[0] = min(state.quietest[0], steady) if state.quietest[0] > 0.0 else steady
    state.recent[1] = state.recent[0]
    state.recent[0] = loudness
    state.span_age[0] += 1
    if state.span_age[0] >= tracker.floor_span:
        state.quietest[1] = state.quietest[0]
        state.quietest[0] = 0.0
        state.span_age[0] = 0
    lower = min(state.quietest[0], state.quietest[1])
    return lower if lower > 0.0 else max(state.quietest[0], state.quietest[1])


@kernel
def track(tracker: Tracker, state: TrackerState, powers: Floats, talking: bool, bands: Floats) -> bool:
    """Take the newest frame's powers. Give the oldest frame's bands in dB below the level, and whether it is speech."""
    slots = len(state.loudness)
    newest = state.newest[0] + 1 if state.newest[0] + 1 < slots else 0
    oldest = newest + 1 if newest + 1 < slots else 0
    state.newest[0] = newest
    total = 0.0
    for band in range(len(powers)):
        total += powers[band]
    for band in range(len(powers)):
        state.waiting[newest, band] = to_decibels(1.0 + SILENCE_GAIN * powers[band])
    loudness = to_decibels(1.0 + SILENCE_GAIN * total)
    state.loudness[newest] = loudness if talking else 0.0

    # Out of digital silence, the level starts at once from the first whole frame.
    risen = min(loudness, state.followed[0] + tracker.rise) if state.recent[1] > 0.0 else loudness
    state.followed[0] = max(max(risen, loudness - tracker.reach), state.followed[0] - tracker.decay)
    floor = track_floor(tracker, state, loudness)
    level = max(max(state.followed[0], floor + tracker.headroom), LOWEST_LEVEL)
    state.level[0] = level
    state.prominence[0] = max(state.loudness[newest] - floor, 0.0) if floor > 0.0 else 0.0
    for band in range(len(bands)):
        bands[band] = max(state.waiting[oldest, band] - level, -tracker.depth)

    if state.loudness[(oldest + tracker.pre_roll) % slots] > floor + tracker.margin:
        state.speech_left[0] = tracker.pre_roll + 1 + tracker.hangover
    elif state.speech_left[0] > 0:
        state.speech_left[0] -= 1
    return state.speech_left[0] > 0
