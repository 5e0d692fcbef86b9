from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest
from scipy.signal import lfilter

import lowvq
from lowvq import audio
from lowvq.kernels.logarithm import DB
from lowvq.kernels.roles import rests
from lowvq.recognition.stream import Stream
from lowvq.stages import Context, energy, off
from lowvq.training.data.features import FrontEnd

HOP, HOLD = 128, 31
FORMAT_1 = Path(__file__).parent.parent / "formats/1-net.lowvq"


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).normal(size=round(62.5 * seconds) * HOP)


def decisions(counts):
    stage = energy.Settings().build(Context(8000, HOP))
    return np.array([rests(stage.tables, stage.state, hop) for hop in counts.astype(np.float32).reshape(-1, HOP)])


def reference(counts):
    hops = counts.reshape(-1, HOP)
    low = np.abs(np.diff(hops.reshape(len(hops), -1, 4).sum(2), 2)).sum(1)
    high = np.abs(np.diff(hops, 2)[:, 7::2]).sum(1)
    levels = 20 * np.log10(np.c_[low, high] + 2)
    usual, steady, resting = levels[0].copy(), 0, []
    for level in (levels + np.r_[levels[:1], levels[:-1]]) / 2:
        change = (level - usual) / [3.5, 2.5]
        usual += (level - usual) / 16 * (steady < HOLD)
        steady = 0 if change.max() > 1 or change.min() < -1.5 else steady + 1
        resting.append(steady >= HOLD)
    return np.array(resting)


def gated(model):
    return replace(model, recipe=msgspec.structs.replace(model.recipe, gate=energy.Settings()))


def test_it_decides_as_float64_does():
    counts = hiss(32) * 100 * np.repeat(10 ** np.random.default_rng(1).normal(0, 0.3, 20), 100 * HOP)
    expected = reference(counts)
    assert 0.3 < expected.mean() < 0.9
    assert (decisions(counts) == expected).mean() > 0.995


@pytest.mark.parametrize(
    "counts",
    [0 * hiss(20), np.rint(2 * hiss(20)), 8000 * hiss(20), 10 * lfilter([1], np.poly([0.97, 0.95]), hiss(20))],
    ids=["digital silence", "faint hiss", "loud hiss", "rumble"],
)
def test_it_rests_in_a_steady_sound(counts):
    assert decisions(counts)[HOLD:].mean() > 0.9


@pytest.mark.parametrize("hz", [400, 3000])
@pytest.mark.parametrize("level", [0.05, 3000])
def test_a_tone_as_loud_as_the_noise_wakes_it_within_a_hop(hz, level):
    counts = hiss(2) * level * 3
    counts[100 * HOP :] += 6 * level * np.sin(2 * np.pi * hz / 8000 * np.arange(25 * HOP))
    resting = decisions(counts)
    assert resting[90:100].all()
    assert not resting[101:].any()


def test_training_rests_where_the_stream_does(speak):
    model, samples = gated(lowvq.load("digits")), speak("up go", pause=2.048)
    samples = samples[: len(samples) // HOP * HOP]
    front_end = FrontEnd(model.recipe)
    from_powers = front_end.resting(front_end.powers(samples))[: len(samples) // HOP]
    ahead = front_end.gate.delay // HOP
    assert 0.3 < from_powers.mean() < 0.8
    assert (decisions(samples * 32768)[ahead:] == from_powers[:-ahead]).mean() > 0.9
    assert not FrontEnd(lowvq.load(FORMAT_1).recipe).resting(front_end.powers(samples)).any()


def test_words_their_times_and_the_level_come_through_long_rests(clips):
    clip = audio.read(clips["one two three"], 8000)
    samples = np.concatenate([np.zeros(40123), clip, np.zeros(70051), clip, np.zeros(80000)])
    samples += 3e-4 * hiss(40)[: len(samples)]
    model = lowvq.load("digits")
    ungated = replace(model, recipe=msgspec.structs.replace(model.recipe, gate=off.Settings()))
    awake, resting = Stream(ungated.assemble()), Stream(gated(model).assemble())
    expected, heard = awake.feed(samples), resting.feed(samples)
    assert resting.state.resting[0]
    assert [word.word for word in heard] == [word.word for word in expected] == ["one", "two", "three"] * 2
    np.testing.assert_allclose([word[1:3] for word in heard], [word[1:3] for word in expected], atol=0.1)
    assert resting.state.tracker.level[0] == pytest.approx(awake.state.tracker.level[0], abs=DB)


def test_the_look_ahead_makes_no_click_of_a_dc_offset():
    stream = Stream(gated(lowvq.load("digits")).assemble())
    for hop in np.full((8, HOP), 9000, np.int16):
        stream.feed(hop)
        assert not stream.state.powers.any()
