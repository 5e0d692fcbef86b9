import numpy as np
import pytest
from scipy.signal import lfilter

from lowvq.kernels import decimator as kernels
from lowvq.stages import Context, decimator

RATE, HOP = 8000, 80
FACTORS = 2, 3, 4, 6


def decimated(samples, factor):
    """[n, channels] through the kernels, a hop at a time, and the tables that they ran on."""
    channels = samples.shape[1]
    tables, state, *_ = decimator.build(Context(RATE, HOP, channels), factor * RATE)
    hops = []
    for block in np.rint(samples).astype(np.int16).reshape(-1, HOP * factor * channels):
        assert kernels.collect(tables, state, block, 0, len(block)) == len(block)
        kernels.decimate(tables, state)
        hops.append(state.outgoing.reshape(-1, channels).copy())
    return np.concatenate(hops), tables


def reference(samples, tables):
    def branch(values, *poles):
        for pole in np.array(poles) / 2**kernels.POLE_BITS:
            values = lfilter([pole, 1], [1, pole], values, axis=0)
        return values

    if tables.step > 1:
        taps = np.concatenate([tables.taps, tables.taps[::-1]]) / 2**kernels.TAP_BITS
        samples = lfilter(taps, 1, samples, axis=0)[tables.step - 1 :: tables.step].clip(-32768, 32767)
    if tables.halves:
        newer = branch(samples[1::2], kernels.NEWER_FIRST, kernels.NEWER_SECOND)
        samples = (newer + branch(samples[::2], kernels.OLDER_FIRST, kernels.OLDER_SECOND)) / 2
    return samples.clip(-32768, 32767)


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("peak", [30, 32767])
def test_it_follows_float64_on_each_channel_from_a_whisper_to_full_scale(factor, peak):
    samples = np.random.default_rng(0).choice([-peak, peak], (10 * HOP * factor, 2)).astype(float)
    samples[0] = 0
    result, tables = decimated(samples, factor)
    np.testing.assert_allclose(result, reference(samples, tables), atol=1.5)


def test_no_input_can_overflow_a_product():
    """The worst input for a sum has the signs of its impulse response."""
    impulse = np.eye(1, 500)[0]
    for poles in (kernels.NEWER_FIRST, kernels.NEWER_SECOND), (kernels.OLDER_FIRST, kernels.OLDER_SECOND):
        values = impulse
        for pole in poles:
            result = lfilter([pole / 2**kernels.POLE_BITS, 1], [1, pole / 2**kernels.POLE_BITS], values)
            assert np.abs(values - np.roll(result, 1)).sum() * pole * kernels.FRACTION * 32768 < 0.95 * 2**31
            values = result
    for factor in range(3, decimator.MOST_FACTOR + 1):
        taps = decimator.build(Context(RATE, HOP, 1), factor * RATE).tables.taps
        assert 2 * np.abs(taps.astype(int)).sum() * 32768 < 0.95 * 2**31


@pytest.mark.parametrize("factor", FACTORS)
def test_speech_passes_and_nothing_above_it_folds_down(factor):
    def gain_db(hertz):
        tone = 20000 * np.sin(2 * np.pi * hertz / (factor * RATE) * np.arange(15 * HOP * factor) + 1)
        return 20 * np.log10(decimated(tone[:, None], factor)[0][5 * HOP :].std() / tone.std() + 1e-9)

    assert [gain_db(hertz) for hertz in (100, 1000, 2500, 3600)] == pytest.approx([0] * 4, abs=0.1)
    assert max(map(gain_db, range(4410, factor * RATE // 2, 170))) < -50


@pytest.mark.parametrize("factor", FACTORS)
def test_an_offset_makes_no_click_and_silence_comes_back_to_zero(factor):
    samples = np.repeat([[3000, -500], [0, 0]], 4 * HOP * factor, axis=0)
    result, _ = decimated(samples, factor)
    assert (result[: 4 * HOP] == [3000, -500]).all()
    assert not result[-HOP:].any()
