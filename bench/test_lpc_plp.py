"""The LPC and PLP front ends beside the same analyses made with librosa and NumPy. A unit is a frame."""

import librosa
import numpy as np
import pytest

from lowvq.model.recipe import load_recipe
from lowvq.stages.plp import equal_loudness
from lowvq.training.data.features import FrontEnd

RATE, HOP, FRAMES = 11025, 128, 1000
SAMPLES = np.random.default_rng(0).normal(0, 0.05, HOP * FRAMES).astype(np.float32)


def time_features(benchmark, name, features):
    features()
    benchmark.group, benchmark.extra_info["units"] = name, FRAMES
    vectors = benchmark(features)
    assert len(vectors) == pytest.approx(FRAMES, abs=2)
    assert np.isfinite(vectors).all()


def with_deltas(statics, orders):
    return np.hstack([statics, *(librosa.feature.delta(statics, width=5, order=n, axis=0) for n in orders)])


@pytest.mark.parametrize("name", ["lpc", "plp"])
def test_lowvq_front_end(benchmark, name):
    front_end = FrontEnd(load_recipe(f"two-mic-{name}"))
    time_features(benchmark, name, lambda: front_end.frames(front_end.powers(SAMPLES)).vectors)


def test_librosa_lpc(benchmark):
    order = load_recipe("two-mic-lpc").spectrum.order
    mel = librosa.filters.mel(sr=RATE, n_fft=256, n_mels=20)

    def features():
        frames = librosa.util.frame(np.diff(SAMPLES), frame_length=256, hop_length=HOP, axis=0)
        response = np.abs(np.fft.rfft(librosa.lpc(frames, order=order), 256)) ** -2
        return with_deltas(librosa.power_to_db(frames.var(1, keepdims=True) * response @ mel.T), [1])

    time_features(benchmark, "lpc", features)


def levinson(lags):
    """Of all frames at once."""
    predictors, error = np.zeros((len(lags), 0)), lags[:, 0]
    for order in range(1, lags.shape[1]):
        reflection = (lags[:, order] - (predictors * lags[:, order - 1 : 0 : -1]).sum(1)) / error
        predictors = np.c_[predictors - reflection[:, None] * predictors[:, ::-1], reflection]
        error = error * (1 - reflection**2)
    return predictors


def test_librosa_and_numpy_plp(benchmark):
    sensitivity = equal_loudness(librosa.mel_frequencies(22, fmax=RATE / 2)[1:-1])

    mel = librosa.filters.mel(sr=RATE, n_fft=256, n_mels=20)

    def features():
        bands = (mel @ np.abs(librosa.stft(SAMPLES, n_fft=256, hop_length=HOP)) ** 2).T
        lags = np.fft.irfft((bands * sensitivity) ** 0.33)[:, :10]
        predictors = levinson(lags)
        response = np.abs(np.fft.rfft(np.c_[np.ones(len(lags)), -predictors], 64))
        return with_deltas(np.fft.irfft(-2 * np.log(response))[:, :10], [1, 2])

    time_features(benchmark, "plp", features)
