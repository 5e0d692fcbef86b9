"""Which final words are reported: each word's switch and threshold, and the time that a wake phrase opens.

None of this changes a confidence. A word that is switched off is still searched for, so it is not taken for another.
"""

from typing import NamedTuple

from lowvq.kernels.language import Bytes, Int, Shorts, kernel
from lowvq.kernels.viterbi import AGE

# What becomes of a final word.
REPORTED = 0
DOUBTED = 1  # its confidence is under its threshold
SWITCHED_OFF = 2
ASLEEP = 3  # it is a command, and no wake phrase came before it

NO_WAKE = -1
OLDEST = 2 * AGE  # frames since its start at which a word may still become final


class Control(NamedTuple):
    thresholds: Shorts  # of each word
    active: Bytes
    wake: int  # the wake phrase, or NO_WAKE
    window: int  # frames after a word's end in which a command may start


class ControlState(NamedTuple):
    thresholds: Shorts  # 1 more than a threshold that was set; 0 for the model's
    switched: Bytes  # 1 where a word's switch is not as in the model
    countdown: Int  # passes OLDEST as the window closes


@kernel
def set_active(control: Control, state: ControlState, word: int, active: int) -> None:
    """Switch a word on with 1, or off with 0."""
    state.switched[word] = control.active[word] ^ active


@kernel
def set_threshold(control: Control, state: ControlState, word: int, threshold: int) -> None:
    """The least confidence with which a word is reported, from 0 to CERTAIN."""
    state.thresholds[word] = threshold + 1


@kernel
def wake_up(control: Control, state: ControlState, ago: int) -> None:
    """Open the window, as if the wake phrase had ended `ago` frames ago."""
    state.countdown[0] = OLDEST + control.window - ago


@kernel
def was_awake(control: Control, state: ControlState, ago: int) -> bool:
    """Whether the window had yet to close `ago` frames ago."""
    return control.wake == NO_WAKE or state.countdown[0] + ago > OLDEST


@kernel
def verdict(control: Control, state: ControlState, word: int, confidence: int, started: int) -> int:
    """On a word that started `started` frames ago."""
    if control.active[word] == state.switched[word]:
        return SWITCHED_OFF
    if word != control.wake and not was_awake(control, state, started):
        return ASLEEP
    threshold = state.thresholds[word] - 1 if state.thresholds[word] > 0 else control.thresholds[word]
    return DOUBTED if confidence < threshold else REPORTED
