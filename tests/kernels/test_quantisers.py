"""Each way to find a frame's code, and each mask, against its equation in float64."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, ndtr
from scipy.stats import lognorm

from lowvq.kernels.language import f32, floats, ints
from lowvq.kernels.missing_data import mark_reliable
from lowvq.kernels.reliability import learn_noise
from lowvq.kernels.roles import score
from lowvq.stages import Context, discrete, missing_data

LEVEL = 150.0
rng = np.random.default_rng(0)
MEANS, VARIANCES = rng.uniform(-45, 0, (256, 32)), rng.uniform(4, 30, (256, 32))
PAUSE = rng.normal(-28, 2, (20, 32)).astype(np.float32)
FRAMES = (MEANS[rng.integers(256, size=40)] + rng.normal(0, 12, (40, 32))).astype(np.float32)
# A state's score names the code.
ARRAYS = {"centroids": MEANS[None], "variances": VARIANCES[None], "emissions": np.arange(-128, 128)[None, :, None]}
CONTEXT = Context(8000, 128, 32, tuple(range(32)), states=1, arrays=ARRAYS)


def after_a_pause(context=CONTEXT, **settings):
    stage = missing_data.Settings(**settings).build(context)
    for frame in PAUSE:
        learn_noise(31, stage.state.seen.noise, frame, f32(LEVEL))
    return stage


def baseline(frame):
    return (frame - MEANS) ** 2 / VARIANCES


def paper_weights(frame):
    magnitude, reliable = 10 ** (frame / 20), frame > PAUSE.max(0)
    return np.where(reliable, magnitude / magnitude[reliable].max(), 1 - magnitude / magnitude[~reliable].max())


def weighted(frame):
    return paper_weights(frame) * baseline(frame)


def bounded(frame):
    return np.where((frame <= PAUSE.max(0)) & (frame > MEANS), 0.14**2, 1) * baseline(frame)


def compensated(frame):
    nats = np.log(10) / 10
    speech, noise = (
        np.exp(nats * MEANS + nats**2 * VARIANCES / 2),
        np.exp(nats * PAUSE.mean(0) + nats**2 * PAUSE.var(0) / 2),
    )
    noise = noise - speech.min()
    spread = speech**2 * np.expm1(nats**2 * VARIANCES) + noise**2 * np.expm1(nats**2 * PAUSE.var(0))
    variance = np.log1p(spread / (speech + noise) ** 2)
    return (nats * frame - np.log(speech + noise) + variance / 2) ** 2 / variance


@pytest.mark.parametrize("distance", [baseline, weighted, bounded, compensated])
def test_each_method_finds_the_nearest_centroid(distance):
    stage, scores = after_a_pause(method=distance.__name__), ints(1)
    for frame in FRAMES:
        score(stage.tables, stage.state, frame, f32(LEVEL), True, scores)
        distances = distance(frame.astype(float)).sum(1)
        assert distances[scores[0] + 128] == pytest.approx(distances.min(), rel=1e-3)


def test_probing_searches_the_blocks_with_the_nearest_centres():
    stage, scores = after_a_pause(method="baseline", probes=3), ints(1)
    centres = MEANS.reshape(16, 16, 32).mean(1)
    for frame in FRAMES:
        score(stage.tables, stage.state, frame, f32(LEVEL), True, scores)
        probed = ((frame - centres) ** 2 / VARIANCES.mean(0)).sum(1).argsort()[:3]
        distances = baseline(frame.astype(float)).sum(1)
        assert distances[scores[0] + 128] == pytest.approx(distances.reshape(16, 16)[probed].min(), rel=1e-3)


@pytest.mark.parametrize("method", ["weighted", "compensated"])
def test_the_papers_equations_on_magnitudes(method):
    means, variances = 1000 * 10 ** (MEANS / 20), 100 * VARIANCES
    context = replace(CONTEXT, arrays=ARRAYS | {"centroids": means[None], "variances": variances[None]})
    stage, scores = after_a_pause(context, method=method, domain="magnitude"), ints(1)
    noise = lognorm(np.log(10) / 20 * PAUSE.std(0), scale=1000 * 10 ** (PAUSE.mean(0) / 20))
    added = noise.mean() - means.min()
    for frame in FRAMES:
        score(stage.tables, stage.state, frame, f32(LEVEL), True, scores)
        magnitudes = 1000 * 10 ** (frame.astype(float) / 20)
        if method == "weighted":
            shares = paper_weights(frame) * (magnitudes - means) ** 2 / variances
        else:
            shares = (magnitudes - means - added) ** 2 / (variances + noise.var() * (added / noise.mean()) ** 2)
        assert shares.sum(1)[scores[0] + 128] == pytest.approx(shares.sum(1).min(), rel=1e-3)


def test_a_frame_of_noise_alone_favours_no_word():
    stage, scores = after_a_pause(method="bounded"), ints(1)
    score(stage.tables, stage.state, PAUSE[3], f32(LEVEL), True, scores)
    assert scores[0] == missing_data.NO_EVIDENCE_SCORE
    stage = after_a_pause(method="bounded", fewest_reliable=0)
    score(stage.tables, stage.state, PAUSE[3], f32(LEVEL), True, scores)
    assert scores[0] + 128 == bounded(PAUSE[3]).sum(1).argmin()


MASKS = {
    "maximum": lambda x: x > PAUSE.max(0),
    "subtraction": lambda x: 10 ** (x / 10) > 2 * 10 ** ((PAUSE.mean(0) + np.log(10) / 20 * PAUSE.var(0)) / 10),
    "gaussian": lambda x: ndtr((x - 3 - PAUSE.mean(0)) / np.sqrt(PAUSE.var(0) + 1)),
    "sigmoid": lambda x: expit(x - PAUSE.mean(0) - 6),
}


@pytest.mark.parametrize("mask", MASKS)
def test_each_mask(mask):
    stage = after_a_pause(mask=mask)
    for frame in FRAMES[:10]:
        stage.state.seen.bands[:] = frame
        mark_reliable(stage.tables.mask, stage.state.seen, f32(LEVEL))
        np.testing.assert_allclose(stage.state.seen.reliability, MASKS[mask](frame.astype(float)), atol=1e-3)


@pytest.mark.parametrize(("span", "expected"), [(0.5, -40), ("all", PAUSE.max(0))], ids=["recent", "all"])
def test_only_a_recent_noise_maximum_comes_down_with_the_noise(span, expected):
    stage = after_a_pause(noise_span=span)
    for _ in range(2 * 31):
        learn_noise(stage.tables.noise_span, stage.state.seen.noise, floats(32) - 40, f32(LEVEL))
    np.testing.assert_allclose(stage.state.seen.noise.maximum.max(0), LEVEL + expected)


@pytest.mark.parametrize("distributions", [7, 3])
def test_several_codebooks_add_their_emissions(distributions):
    centroids, scale = rng.normal(size=(3, 64, 10)), rng.uniform(0.5, 2, (3, 10))
    emissions = rng.integers(-127, 128, (3, 64, distributions))[..., np.arange(7) % distributions]
    arrays = {"centroids": centroids, "feature_scale": scale, "emissions": emissions}
    stage, scores = discrete.Settings(codes=64, codebooks=3).build(Context(8000, 128, 30, (), 7, arrays)), ints(7)
    assert stage.tables.emissions.shape == (3, 64, distributions)
    for vector in rng.normal(size=(30, 30)).astype(np.float32):
        score(stage.tables, stage.state, vector, f32(LEVEL), True, scores)
        codes = (((vector.reshape(3, 10) * scale)[:, None] - centroids) ** 2).sum(2).argmin(1)
        assert scores.tolist() == emissions[range(3), codes].sum(0).tolist()
