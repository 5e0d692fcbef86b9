"""The network in JAX against the integer kernel, on the bundled base."""

import numpy as np
import pytest

from lowvq import audio
from lowvq.kernels.language import f32, ints
from lowvq.kernels.roles import score
from lowvq.kernels.viterbi import STEPS_PER_NAT
from lowvq.model.base import load_base
from lowvq.stages import Context
from lowvq.training.data.pool import LEVEL, POWERS, to_levels
from lowvq.training.network import NetworkTrainer
from lowvq.training.weights import quantised
from lowvq.vocabulary.units import SILENCE


@pytest.fixture(scope="module")
def base():
    return load_base("english")


@pytest.fixture(scope="module")
def trainer(base):
    return NetworkTrainer(base.recipe, dict(base.weights))


@pytest.fixture(scope="module")
def levels(trainer, clips):
    """Two seconds of speech, after half a second of silence."""
    return to_levels(trainer.front_end.powers(np.pad(audio.read(clips["one two three"], 8000)[:16000], (4000, 0))))


def test_the_kernel_gives_the_trainer_s_scores(base, trainer, levels):
    vectors = trainer.front_end.delayed_frames(POWERS[levels] * LEVEL).vectors
    vectors = vectors[: len(vectors) // base.recipe.scorer.stride * base.recipe.scorer.stride]
    context = Context(8000, base.recipe.hop, vectors.shape[1], (), len(base.inventory), quantised(base.weights))
    stage, scores = base.recipe.scorer.build(context), ints(len(base.inventory))
    given = [scores / STEPS_PER_NAT for it in vectors if score(stage.tables, stage.state, it, f32(0), False, scores)]
    expected = np.asarray(trainer._scores(trainer.tree, trainer._inputs(vectors[None])))[: len(given), 0]
    assert len(given) > 50 and expected.std() > 1
    assert np.abs(given - expected).mean() < 0.15 and np.abs(given - expected).max() < 1.5


def test_a_take_is_heard_with_the_delays_taken_out(base, trainer, levels):
    scores, stride = trainer.hear(levels), base.recipe.scorer.stride
    assert len(scores) == -(-len(levels) // stride)
    loudness = POWERS[levels].sum(1)
    onset = np.argmax(loudness > loudness.max() / 300)
    assert stride * np.argmax(scores[:, SILENCE] < np.log(0.1)) == pytest.approx(onset, abs=5)
