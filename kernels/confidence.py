"""The chance that a word is right, from its scores and from the sounds beside it.

confidence = sigmoid(gain_weight log2(1 + gain) + lead_weight log2(1 + lead) + bias - crowding crowded)

A command stands out between pauses, and a false word mostly lies in running speech or in babble. `crowded` goes from 0
to 1 as the sounds beside the word come near to its own loudness.
"""

from typing import NamedTuple

from lowvq.kernels.language import Bytes, Int, kernel
from lowvq.kernels.logarithm import log2, sigmoid

CERTAIN = 1000  # the confidence of 1
LOUDEST = 127  # dB over the noise floor
NOISE_PEAKS = 15  # dB over its floor that a noise may reach
# A word should be this many dB above the sounds beside it, or above those that may be the noise's peaks.
CONTRAST, CONTRAST_IN_NOISE = 15, 6
FULLY_CROWDED = 6  # dB short of that


class Confidence(NamedTuple):
    gain_weight: float
    lead_weight: float
    bias: float
    crowding: float
    ahead: int  # frames by which the loudness is newer than the scores
    own: int  # frames on each side of a word that may be its own sound
    before: int  # frames before its start that are listened to
    after: int  # and after its end


class Sounds(NamedTuple):
    prominence: Bytes  # a ring, a power of two long, of each frame's dB over the noise floor
    newest: Int


@kernel
def note_sound(sounds: Sounds, prominence: int) -> None:
    """Take the newest frame's dB over the noise floor."""
    sounds.newest[0] = (sounds.newest[0] + 1) & (len(sounds.prominence) - 1)
    sounds.prominence[sounds.newest[0]] = min(prominence, LOUDEST)


@kernel
def place(sounds: Sounds, ago: int) -> int:
    """Where the ring holds an earlier frame."""
    return (sounds.newest[0] + len(sounds.prominence) - ago) & (len(sounds.prominence) - 1)


@kernel
def loudest(sounds: Sounds, nearest: int, farthest: int) -> int:
    """The greatest prominence from `nearest` up to `farthest` frames ago, as far as the ring reaches."""
    peak = int(0)
    for ago in range(max(nearest, 0), min(farthest, len(sounds.prominence))):
        peak = max(peak, int(sounds.prominence[place(sounds, ago)]))
    return peak


@kernel
def forget_word(confidence: Confidence, sounds: Sounds, ended: int) -> None:
    """A word that was reported does not crowd the next one."""
    for ago in range(max(ended + confidence.ahead - confidence.own, 0), len(sounds.prominence)):
        sounds.prominence[place(sounds, ago)] = 0


@kernel
def judge(confidence: Confidence, sounds: Sounds, ended: int, length: int, gain: int, lead: int) -> int:
    """From 0 to CERTAIN, for a word of `length` frames that ended `ended` frames ago."""
    end = ended + confidence.ahead
    start = end + length
    after = loudest(sounds, end - confidence.after, end - confidence.own)
    before = loudest(sounds, start + confidence.own, start + confidence.before)
    peak = loudest(sounds, end, start)
    excess = max(before, after) - max(peak - CONTRAST, min(peak - CONTRAST_IN_NOISE, NOISE_PEAKS))
    crowded = float(min(max(excess, 0), FULLY_CROWDED)) / float(FULLY_CROWDED)
    evidence = confidence.gain_weight * log2(float(1 + gain)) + confidence.lead_weight * log2(float(1 + lead))
    return int(float(CERTAIN) * sigmoid(evidence + confidence.bias - confidence.crowding * crowded) + 0.5)
