from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lowvq.kernels.language import ints
from lowvq.kernels.viterbi import CLOCK, RULED_OUT, decode
from lowvq.stages import Context
from lowvq.stages.viterbi import DecoderSettings

WORD_STATES = (2, 3, 4)
STAY, LEAVE, PENALTY = -2, -6, 16  # in eighths of a nat
ARRAYS = {"transitions": np.array([[STAY], [LEAVE]]).repeat(9, 1) / 8, "confidence": np.array([1.0, 0.5, -9.0])}


def heard(scores, active=(True,) * 3, clock=0, **settings):
    """(word, start, end, confidence, frame of the report), at 100 frames a second."""
    context = Context(8000, 80, states=9, arrays=ARRAYS)
    stage = DecoderSettings(word_penalty=PENALTY / 8, **settings).build(context, WORD_STATES, active)
    stage.state.clock[0] = clock
    words, row = [], ints(1, 4)
    for frame, values in enumerate(np.r_[scores, np.full((250, 9), RULED_OUT)].astype(np.int32)):
        if decode(stage.tables, stage.state, values, row, 0):
            words.append((*row[0].tolist(), frame))
    return words


def path_score(scores, word, start, end):
    """The best way through one word's states over these frames."""
    first = sum(WORD_STATES[:word])
    own = scores[start:end, first : first + WORD_STATES[word]].astype(float)
    best = np.r_[own[0, 0], np.full(own.shape[1] - 1, -np.inf)]
    for frame in own[1:]:
        best = np.maximum(best + STAY, np.r_[-np.inf, best[:-1]] + LEAVE) + frame
    return best[-1] + LEAVE - PENALTY


def best_score(scores, gap):
    best = [0.0]
    for end in range(1, len(scores) + 1):
        ways = (
            best[max(start - gap, 0)] + path_score(scores, word, start, end)
            for start in range(end)
            for word in range(3)
        )
        best.append(max(best[-1], *ways))
    return best[-1]


def spoken(*words, pause=0):
    frames = []
    for word in words:
        for state in range(sum(WORD_STATES[:word]), sum(WORD_STATES[: word + 1])):
            frames += [np.where(np.arange(9) == state, 30, -30)] * 3
        frames += [np.full(9, -30)] * pause
    return np.array(frames)


@given(st.integers(0, 10**6), st.sampled_from([0, 3]))
def test_with_a_long_delay_it_finds_the_best_path(seed, gap):
    scores = np.random.default_rng(seed).integers(-40, 41, (18, 9))
    words = heard(scores, grammar="isolated" if gap else "loop", gap=gap / 100, delay=0.5)
    assert sum(path_score(scores, *word[:3]) for word in words) == best_score(scores, gap)
    assert all(later[1] - earlier[2] >= gap for earlier, later in pairwise(words))


def test_words_come_with_their_frames_after_the_delay():
    words = heard(spoken(0, 2, 2, 1), delay=0.1)
    assert [word[:3] for word in words] == [(0, 0, 6), (2, 6, 18), (2, 18, 30), (1, 30, 39)]
    assert [word[4] + 1 - word[2] for word in words] == [10] * 4


@pytest.mark.parametrize(("lingering_state", "waits"), [(3, 20), (6, 40)], ids=["itself", "another word"])
def test_a_word_waits_longer_for_another_word_than_for_a_slower_saying_of_itself(lingering_state, waits):
    word, lingering = spoken(1), np.full((39, 9), RULED_OUT)
    word[:, 5:7] = 20  # the longest word starts alike
    lingering[:, lingering_state] = 10
    lingering[0, lingering_state] = 120
    first = heard(np.r_[word, lingering], delay=0.1, grammar="isolated")[0]
    assert (*first[:3], first[4] + 1 - first[2]) == (1, 0, 9, waits)


def test_confidence_follows_gain_and_lead_and_the_threshold_drops_words():
    scores = spoken(1)
    gain = path_score(scores, 1, 0, 9)
    lead = gain - max(path_score(scores, word, start, 9) for word in (0, 2) for start in range(9))
    confidence = expit(np.log2(1 + gain) + 0.5 * np.log2(1 + lead) - 9)
    assert heard(scores, grammar="isolated")[0][3] == pytest.approx(1000 * confidence, abs=1)
    assert heard(scores, grammar="isolated", threshold=confidence - 0.01)
    assert not heard(scores, grammar="isolated", threshold=confidence + 0.01)


def test_an_inactive_word_is_never_heard():
    assert [word[0] for word in heard(spoken(0, 1, 2, pause=5), active=(True, False, True))] == [0, 2]


def test_words_survive_the_clock_wrapping_and_long_speech():
    assert [word[0] for word in heard(spoken(*[0, 1, 2] * 200), clock=CLOCK - 100)] == [0, 1, 2] * 200
