import numpy as np
import pytest

from lowvq.kernels.language import floats
from lowvq.kernels.logarithm import DB
from lowvq.kernels.tracker import track
from lowvq.stages import Context, tracker

FRAME = Context(8000, 80, size=4)  # 100 frames a second


def run(decibels, **settings):
    """The bands, speech flags and levels for frames of a flat spectrum, with the look-ahead taken out."""
    stage = tracker.Settings(**settings).build(FRAME)
    ahead, rows = stage.delay // FRAME.hop, []
    for power in np.r_[10 ** (np.asarray(decibels, float) / 10) / 4e8, np.zeros(ahead)]:
        bands = floats(4)
        speech = track(stage.tables, stage.state, np.full(4, power, np.float32), True, bands)
        rows.append((bands[0], speech, stage.state.level[0] / DB))
    return np.array(rows[ahead:]).T


@pytest.mark.parametrize("reach", [0, 30])
def test_bands_follow_a_float64_level(reach):
    loudness = 120 + np.random.default_rng(0).normal(0, 15, 200)
    loudness[1:3] = 80  # a low noise floor, which then plays no part
    bands, _, _ = run(
        loudness, look_ahead=0, pre_roll=0, headroom=0, rise=20, decay=10, reach=reach, depth=40, floor_span=5
    )
    levels = [loudness[0], max(loudness[1], loudness[0] - 0.1)]
    for value in loudness[2:]:
        levels.append(max(min(value, levels[-1] + 0.2), value - reach, levels[-1] - 0.1))
    np.testing.assert_allclose(bands, np.maximum(loudness - 10 * np.log10(4) - levels, -40), atol=0.015)


def test_speech_is_the_loud_frames_with_pre_roll_and_hangover():
    _, speech, _ = run([100] * 60 + [130] * 20 + [100] * 60, pre_roll=0.1, hangover=0.15)
    assert np.flatnonzero(speech).tolist() == list(range(50, 95))


def test_a_word_at_the_very_start_is_speech():
    _, speech, _ = run([130] * 15 + [100] * 50, pre_roll=0)
    assert speech[:15].all()


def test_the_floor_follows_noise_that_rises_and_stays():
    _, speech, _ = run([100] * 100 + [130] * 400)
    assert speech[110]
    assert not speech[330:].any()


def test_digital_silence_stays_at_the_floor_and_is_no_speech():
    bands, speech, _ = run([-np.inf] * 50, depth=50)
    assert (bands == -50).all()
    assert not speech.any()
