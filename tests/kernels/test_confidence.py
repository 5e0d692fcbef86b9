import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lowvq.kernels.confidence import Confidence, Sounds, forget_word, judge, note_sound
from lowvq.kernels.language import f32, ints

TABLES = Confidence(f32(1), f32(0.5), f32(-8), f32(4), ahead=5, own=6, before=22, after=10)
ENDED, LENGTH, GAIN, LEAD = 4, 12, 100, 60
ALONE = np.log2(1 + GAIN) + 0.5 * np.log2(1 + LEAD) - 8


def heard(prominences, ring=64):
    sounds = Sounds(np.zeros(ring, np.int8), ints())
    for value in prominences:
        note_sound(sounds, f32(value))
    return sounds


def confidence(sounds):
    return judge(TABLES, sounds, ENDED, LENGTH, GAIN, LEAD) / 1000


def around_a_word(before, after, word=40):
    return [before] * 60 + [word] * LENGTH + [after] * (ENDED + TABLES.ahead)


@given(st.integers(0, 10**6), st.integers(10, 200))
def test_it_equals_a_float64_reference(seed, loudest):
    rng = np.random.default_rng(seed)
    prominences = rng.uniform(0, 1, 81) * around_a_word(*rng.uniform(0, loudest, 2), loudest)
    whole = np.floor(prominences).clip(max=127)
    beside, peak = max(*whole[-43:-27], *whole[-3:]), whole[-21:-9].max()
    crowded = np.clip((beside - np.clip(15, peak - 15, peak - 6)) / 6, 0, 1)
    assert confidence(heard(prominences)) == pytest.approx(expit(ALONE - 4 * crowded), abs=1e-3)


@pytest.mark.parametrize(
    ("before", "after", "word", "crowded"),
    [(0, 0, 40, 0), (38, 0, 40, 1), (0, 38, 40, 1), (20, 20, 50, 0), (6, 6, 12, 0), (11, 11, 11, 1)],
    ids=["between pauses", "after speech", "before speech", "beside faint sounds", "in loud noise", "a peak of babble"],
)
def test_only_sounds_like_the_word_s_own_crowd_it(before, after, word, crowded):
    assert confidence(heard(around_a_word(before, after, word))) == pytest.approx(expit(ALONE - 4 * crowded), abs=1e-3)


def test_a_reported_word_does_not_crowd_the_next():
    sounds = heard(around_a_word(0, 0))
    forget_word(TABLES, sounds, ENDED)
    for value in around_a_word(0, 0)[60:]:
        note_sound(sounds, f32(value))
    assert confidence(sounds) == pytest.approx(expit(ALONE), abs=1e-3)
    assert confidence(heard(around_a_word(0, 0) + around_a_word(0, 0)[60:])) < 0.5 * expit(ALONE)
