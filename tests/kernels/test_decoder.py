from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lowvq.kernels.control import set_active, set_threshold, wake_up
from lowvq.kernels.decoder import EVIDENCE, WORD_COLUMNS, decode, decode_rest
from lowvq.kernels.language import ints
from lowvq.kernels.viterbi import CLOCK, RULED_OUT
from lowvq.stages import Context
from lowvq.stages.decoder import DecoderSettings
from lowvq.vocabulary.graph import WordGraph

WORD_STATES = (2, 3, 4)
GRAPH = WordGraph.of_counts(WORD_STATES)
STAY, LEAVE, PENALTY = -2, -6, 16  # in eighths of a nat
WEIGHTS = np.array([0.2, 0.1, 0.2, -1, -1, -1, -8])


def rows_heard(scores, active=(True,) * 3, clock=0, threshold=0, graph=GRAPH, calls=(), rests=False, **settings):
    """The decoder's rows, each with the frame of its report, at 100 frames a second.

    `calls` are (frame, setter, *arguments). With `rests`, a frame that rules out every word is not scored.
    """
    arrays = {
        "transitions": np.array([[STAY], [LEAVE]]).repeat(graph.states, 1) / 8,
        "confidence": np.tile(WEIGHTS, (graph.words, 1)),
        "thresholds": np.full(graph.words, threshold),
        "active": np.array(active[: graph.words]),
    }
    stage = DecoderSettings(word_penalty=PENALTY / 8, **settings).build(Context(8000, 80, arrays=arrays), graph)
    stage.state.search.clock[0] = clock
    rows, row = [], ints(1, WORD_COLUMNS)
    for frame, values in enumerate(np.r_[scores, np.full((250, 9), RULED_OUT)].astype(np.int32)):
        for _, setter, *arguments in (call for call in calls if call[0] == frame):
            setter(stage.tables.control, stage.state.control, *arguments)
        silent = (values == RULED_OUT).all()
        if rests and silent:
            written = decode_rest(stage.tables, stage.state, values, row, 0)
        else:
            written = decode(stage.tables, stage.state, values, 0 if silent else frame % 23, row, 0)
        if written:
            rows.append(np.r_[row[0], frame])
    return rows


def heard(scores, **options):
    """(word, start, end, confidence, frame of the report)."""
    return [(*row[:4].tolist(), row[-1]) for row in rows_heard(scores, **options)]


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


def test_the_evidence_is_the_gain_the_lead_and_the_mean_score_of_each_state():
    scores = spoken(1)
    scores[:9, 2:5] += np.arange(9)[:, None]
    gain = path_score(scores, 1, 0, 9)
    lead = gain - max(path_score(scores, word, start, 9) for word in (0, 2) for start in range(9))
    fit = sum(scores[3 * state : 3 * state + 3, 2 + state].mean() for state in range(3)) / 8
    expected = np.array([10 * np.log10(1 + gain), 10 * np.log10(1 + lead), fit])
    (row,) = rows_heard(scores, grammar="isolated")
    assert row[EVIDENCE : EVIDENCE + 3] / 16 == pytest.approx(expected, abs=0.4)
    assert row[3] == pytest.approx(1000 * expit(row[EVIDENCE:-1] / 16 @ WEIGHTS[:-1] + WEIGHTS[-1]), abs=2)


def test_a_threshold_drops_words_and_changes_no_confidence():
    scores = np.random.default_rng(1).integers(-40, 41, (300, 9))
    every = heard(scores, grammar="isolated")
    least = int(np.median([word[3] for word in every]))
    assert heard(scores, grammar="isolated", threshold=least / 1000) == [word for word in every if word[3] >= least]


def test_a_word_that_is_switched_off_is_not_taken_for_another():
    scores = spoken(0, 1, 2, pause=5)
    scores[11:20, :2] = 20
    assert heard(scores, active=(True, False, True)) == [word for word in heard(scores) if word[0] != 1]
    assert [word[0] for word in heard(scores)] == [0, 1, 2]


def test_setters_act_from_then_on_and_leave_the_other_words_and_their_confidences_alone():
    scores = np.random.default_rng(2).integers(-40, 41, (900, 9))
    options = {"grammar": "isolated", "gap": 0.03, "delay": 0.05}
    every = heard(scores, **options)
    least = int(np.median([word[3] for word in every if word[0] == 1]))
    calls = [
        (200, set_active, 0, 0),
        (400, set_threshold, 1, least),
        (600, set_active, 0, 1),
        (800, set_threshold, 1, 0),
    ]
    off = [word for word in every if word[0] == 0 and 200 <= word[4] < 600]
    doubted = [word for word in every if word[0] == 1 and 400 <= word[4] < 800 and word[3] < least]
    assert off and doubted
    assert heard(scores, calls=calls, **options) == [word for word in every if word not in off + doubted]


def test_setters_undo_the_model_s_own_switch_and_threshold():
    calls = [(0, set_active, 1, 1), (0, set_threshold, 1, 0)]
    words = heard(spoken(0, 1, 2), active=(True, False, True), threshold=1, calls=calls)
    assert [word[0] for word in words] == [1]


@given(st.integers(0, 10**6), st.sampled_from(["loop", "isolated"]))
def test_resting_through_silence_gives_the_same_words(seed, grammar):
    rng = np.random.default_rng(seed)
    bursts = [(rng.integers(-40, 41, (20, 9)), np.full((rng.integers(3, 60), 9), RULED_OUT)) for _ in range(4)]
    scores = np.concatenate([part for burst in bursts for part in burst])
    rested, scored = (np.array(heard(scores, grammar=grammar, rests=rests)) for rests in (True, False))
    np.testing.assert_array_equal(rested[:, [0, 1, 2, 4]], scored[:, [0, 1, 2, 4]])


def test_a_word_s_chains_share_scores_and_do_not_lessen_its_lead():
    alone = WordGraph.of_chains([[[0, 1]], [[2, 3, 4]]])
    both = WordGraph.of_chains([[[0, 1]], [[2, 3, 4], [2, 3, 3, 4]]])
    assert heard(spoken(1), graph=both) == heard(spoken(1), graph=alone) != []


@pytest.mark.parametrize(("pause", "said"), [(0, [0, 1, 2]), (40, [0, 1, 2]), (60, [0])])
def test_commands_count_only_soon_after_the_wake_phrase_or_each_other(pause, said):
    graph = replace(GRAPH, wake=0)
    assert [word[0] for word in heard(spoken(2, 0, 1, 2, pause=pause), graph=graph, awake=0.5, delay=0.1)] == said


def test_a_doubted_wake_phrase_opens_nothing_and_a_button_does():
    options = {"graph": replace(GRAPH, wake=0), "awake": 0.5, "delay": 0.1}
    assert heard(spoken(0, 1), calls=[(0, set_threshold, 0, 1000)], **options) == []
    assert [word[0] for word in heard(spoken(1, 2, 1, pause=60), calls=[(50, wake_up, 0)], **options)] == [2]


def test_words_survive_the_clock_wrapping_and_long_speech():
    assert [word[0] for word in heard(spoken(*[0, 1, 2] * 200), clock=CLOCK - 100)] == [0, 1, 2] * 200
