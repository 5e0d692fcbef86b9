import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import freqz, lfilter

from lowvq.kernels.language import floats
from lowvq.kernels.levinson import levinson
from lowvq.kernels.lpc import predict_bands
from lowvq.kernels.plp import perceptual_cepstrum
from lowvq.stages import Context, lpc, plp

RATE = 11025
VOWEL = np.poly([0.95 * np.exp(sign * 2j * np.pi * hz / RATE) for hz in (600, 1900) for sign in (1, -1)]).real


def analyse(samples, **settings):
    stage = lpc.Settings(**settings).build(Context(RATE, 128))
    powers = floats(len(samples) // 128, stage.size)
    for hop, frame in zip(np.float32(samples).reshape(-1, 128), powers, strict=True):
        predict_bands(stage.tables, stage.state, hop, frame)
    return stage, powers


def vowel(hops):
    """The analysis takes first differences, so this is their running sum."""
    return lfilter([1], VOWEL, np.random.default_rng(0).normal(0, 10, 128 * hops)).cumsum()


@pytest.mark.parametrize("order", [1, 2, 9, 14])
def test_levinson_solves_the_toeplitz_system(order):
    signal = np.random.default_rng(order).normal(size=64)
    lags, predictor = np.correlate(signal, signal, "full")[63:][: order + 1], floats(order)
    error = levinson(np.float32(lags), predictor)
    expected = solve_toeplitz(lags[:-1], lags[1:])
    np.testing.assert_allclose(predictor, expected, atol=1e-5)
    assert error == pytest.approx(lags[0] - expected @ lags[1:], rel=1e-5)


def test_the_gradient_lattice_is_burgs_method_with_a_fading_memory():
    samples = vowel(20)
    stage, _ = analyse(samples)
    fading = [1, -stage.tables.forgetting]
    forward = backward = np.diff(samples, prepend=samples[0])
    for found in stage.state.reflection:
        delayed = np.pad(backward, (1, 0))[:-1]
        reflection = lfilter([2], fading, forward * delayed) / lfilter([1], fading, forward**2 + delayed**2 + 1e-6)
        assert found == pytest.approx(reflection[-1], abs=1e-3)
        earlier = np.pad(reflection, (1, 0))[:-1]
        forward, backward = forward - earlier * delayed, delayed - earlier * forward


def test_bands_follow_the_true_transfer_function():
    stage, powers = analyse(vowel(200), order=4, memory=0.1)
    truth = abs(freqz([1], VOWEL, np.array(stage.centres), fs=RATE)[1]) ** 2 * stage.tables.weights.sum(1)
    assert np.ptp(10 * np.log10(powers[100:].mean(0) / truth)) < 2.5  # dB, in a spectrum that spans 40


def test_a_constant_has_no_power():
    assert not analyse(np.full(1280, 5000.0))[1].any()


@pytest.mark.parametrize("step", [0.3, np.pi])
def test_a_loud_tone_and_the_silence_after_it_stay_finite(step):
    _, powers = analyse(np.pad(32767 * np.cos(step * np.arange(12800)), (0, 12800)))
    assert 0 < powers.max() < 1e28
    assert powers.min() == 0


@pytest.mark.parametrize("seed", range(3))
def test_plp_is_the_cepstrum_of_the_all_pole_fit(seed):
    centres = np.geomspace(150, 3600, 20)
    stage = plp.Settings(deltas=0).build(Context(RATE, 128, 20, tuple(centres)))
    bands, vector = np.random.default_rng(seed).uniform(-50, 0, 20), floats(10)
    perceptual_cepstrum(stage.tables, stage.state, np.float32(bands), vector)
    loudness = (10 ** (bands / 10) * plp.equal_loudness(centres)) ** 0.33
    lags = (np.fft.ifft([*loudness, *loudness[::-1]]) * np.exp(1j * np.pi * np.arange(40) / 40)).real[:10]
    predictor = solve_toeplitz(lags[:-1], lags[1:])
    model = (lags[0] - predictor @ lags[1:]) / abs(np.fft.rfft([1, *-predictor], 4096)) ** 2
    np.testing.assert_allclose(vector, np.fft.irfft(10 * np.log10(model))[:10], atol=2e-3)
