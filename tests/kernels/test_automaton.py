from itertools import groupby

import numpy as np

from lowvq.kernels.automaton import MODES, watch
from lowvq.stages import lattice

STEP = 0.004
NOISE, SPEECH, MOVED = (1e6, 1e6, 1e4), (1e7, 1e6, 1e7), (1e6, 1e6, 5e5)  # primary, reference and error


def modes(*spells, **settings):
    """The modes that spells of (seconds, powers) lead through."""
    tables, state = lattice.Settings(**settings).automaton(STEP)
    seen = []
    for seconds, powers in spells:
        for _ in range(round(seconds / STEP)):
            watch(tables, state, *np.float32(powers))
            seen.append(MODES[state.mode[0]])
    return " ".join(mode for mode, _ in groupby(seen))


def test_holds_during_a_word():
    assert modes((2, NOISE), (0.6, SPEECH), (1, NOISE)) == "idle lock track hold track"


def test_holds_through_a_long_sentence():
    assert modes((2, NOISE), *[(0.2, SPEECH), (0.04, NOISE)] * 40) == "idle lock track hold"


def test_noise_that_swells_or_stops_is_not_speech():
    assert modes((2, NOISE), (1, 1000 * np.array(NOISE)), (2, (1, 1, 1))) == "idle lock track"


def test_locks_again_when_the_error_stays_up():
    assert modes((2, NOISE), (2, MOVED)) == "idle lock track hold lock track"


def test_learns_nothing_from_a_word_at_the_very_start():
    assert modes((0.8, SPEECH)) == "idle"


def test_a_talker_whom_the_filter_cancels_is_still_heard():
    hiss, cancelled_talker = (1, 1, 1), (1e7, 1e5, 1e3)
    assert modes((2, hiss), (2, cancelled_talker), (1, hiss)) == "idle lock track hold track"


def test_a_lasting_noise_that_is_loudest_at_the_primary_is_learned_in_the_end():
    assert modes((8, (1e7, 1e5, 1e7))) == "idle lock track"


def test_the_papers_automaton_sees_only_the_two_microphones():
    assert modes((2, NOISE), (2, MOVED), (0.6, SPEECH), compare="primary") == "idle lock track hold"
