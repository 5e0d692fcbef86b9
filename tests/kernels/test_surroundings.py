import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowvq.kernels.language import ints
from lowvq.kernels.surroundings import WHOLE, Sounds, Surroundings, crowding, forget_word, note_sound, speech_in

AROUND = Surroundings(ahead=5, own=6, before=22, after=10, pause_before=6, pause_after=4)
ENDED, LENGTH = 4, 12


def heard(prominences, pause_scores=None, sounds=None):
    sounds = sounds or Sounds(np.zeros(64, np.int8), np.zeros(64, np.int8), ints())
    for frame, value in enumerate(prominences):
        note_sound(sounds, int(value), 0 if pause_scores is None else int(pause_scores[frame]))
    return sounds


def crowded(sounds):
    return crowding(AROUND, sounds, ENDED, LENGTH) / WHOLE


def around_a_word(before, after, word=40):
    return [before] * 60 + [word] * LENGTH + [after] * (ENDED + AROUND.ahead)


@given(st.integers(0, 10**6), st.integers(10, 200))
def test_the_measures_equal_a_float64_reference(seed, loudest):
    rng = np.random.default_rng(seed)
    prominences = rng.uniform(0, 1, 81) * around_a_word(*rng.uniform(0, loudest, 2), loudest)
    pause_scores = rng.integers(-60, 10, 81)
    whole, sounds = np.floor(prominences).clip(max=127), heard(prominences, pause_scores)
    beside, peak = max(*whole[-43:-27], *whole[-3:]), whole[-21:-9].max()
    assert crowded(sounds) == pytest.approx(
        np.clip((beside - np.clip(15, peak - 15, peak - 6)) / 6, 0, 1), abs=1 / WHOLE
    )
    assert speech_in(sounds, 16, 6) == pytest.approx(WHOLE * (-pause_scores[-22:-16] / 32).clip(0, 1).mean(), abs=1.5)


@pytest.mark.parametrize(
    ("before", "after", "word", "expected"),
    [(0, 0, 40, 0), (38, 0, 40, 1), (0, 38, 40, 1), (20, 20, 50, 0), (6, 6, 12, 0), (11, 11, 11, 1)],
    ids=["between pauses", "after speech", "before speech", "beside faint sounds", "in loud noise", "a peak of babble"],
)
def test_only_sounds_like_the_word_s_own_crowd_it(before, after, word, expected):
    assert crowded(heard(around_a_word(before, after, word))) == expected


def test_a_word_of_the_vocabulary_does_not_crowd_the_next():
    sounds = heard(around_a_word(0, 0))
    forget_word(AROUND, sounds, ENDED)
    assert crowded(heard(around_a_word(0, 0)[60:], sounds=sounds)) == 0
    assert crowded(heard(around_a_word(0, 0) + around_a_word(0, 0)[60:])) == 1
