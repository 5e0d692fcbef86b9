import msgspec
import numpy as np
import pytest

from lowvq.kernels.language import f32, ints
from lowvq.kernels.roles import score
from lowvq.stages import Context, network
from lowvq.training.weights import initial_weights, quantised

SETTINGS = network.Settings(channels=16, dilations=(1, 4), stride=2)


def reference(weights, inputs):
    values = np.maximum(inputs @ weights["first_weights"] + weights["first_bias"], 0)
    blocks = zip(weights["taps"], weights["mix_weights"], weights["mix_bias"], SETTINGS.dilations, strict=True)
    for taps, mix, bias, dilation in blocks:
        past = [np.pad(values, ((age * dilation, 0), (0, 0)))[: len(values)] for age in range(len(taps))]
        values = np.maximum(values + (taps[:, None] * past).sum(0) @ mix + bias, 0)
    return values @ weights["last_weights"] + weights["last_bias"]


@pytest.mark.parametrize("stride", [1, 2, 4])
def test_the_integer_kernel_matches_float64(stride):
    rng, settings = np.random.default_rng(0), msgspec.structs.replace(SETTINGS, stride=stride)
    vectors = rng.uniform(-40, 0, (600, 8)).astype(np.float32)
    weights = initial_weights(settings, vectors[None], np.zeros(7), rng) | {"peak": np.array([10.0])}
    weights["last_weights"] *= 20
    expected = reference(weights, (vectors.reshape(-1, 8 * stride) - weights["centre"]) / weights["spread"])

    stage, scores = settings.build(Context(8000, 128, 8, (), 7, quantised(weights))), ints(7)
    given = [scores / 8 for vector in vectors if score(stage.tables, stage.state, vector, f32(0), False, scores)]
    assert expected.std() > 1
    # The last run is not finished until the next stride nearly is.
    np.testing.assert_allclose(given, expected[: None if stride == 1 else -1], atol=0.2)
