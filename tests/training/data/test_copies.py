import numpy as np
import pytest

from lowvq.model.recipe import load_recipe
from lowvq.training.data.copies import extra_copies, filtered, stressed, stretch

RATE = 8000
TONE = np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE).astype(np.float32)


def pitch(samples):
    return np.abs(np.fft.rfft(samples, 4 * RATE)).argmax() / 4


def test_stretching_keeps_pitch_and_level():
    longer = stretch(TONE, 1.3, RATE)
    assert (len(longer), pitch(longer)) == (1.3 * RATE, 200)
    assert longer.std() == pytest.approx(TONE.std(), rel=0.02)


def test_stress_is_higher_and_slower():
    copy = stressed(TONE, RATE, np.random.default_rng(0))
    assert 203 < pitch(copy) < 221
    assert RATE < len(copy) <= 1.2 * RATE


def test_a_filtered_copy_is_the_take_a_little_changed(speak):
    take = speak("up")
    copy = filtered(take, load_recipe("missing-data"), [], np.random.default_rng(0))
    assert 0.7 < np.corrcoef(take, copy)[0, 1] < 0.9999


@pytest.mark.parametrize("take", [TONE, 0 * TONE, TONE[:20]], ids=["tone", "silent", "short"])
def test_the_recipe_decides_on_copies(take):
    rng = np.random.default_rng(0)
    assert extra_copies(take, load_recipe("missing-data"), [], rng) == []
    copies = extra_copies(take, load_recipe("two-mic-mfcc").changed("training", filtered=True), [], rng)
    assert [np.isfinite(copy).all() for copy in copies] == [True, True]
