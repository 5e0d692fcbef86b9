import msgspec
import numpy as np
import pytest

from lowvq.kernels.language import f32, ints
from lowvq.kernels.roles import score
from lowvq.stages import Context, network
from lowvq.training.network import forward, initial_weights, quantised

SETTINGS = network.Settings(channels=16, dilations=(1, 4), stride=2)


def reference(weights, inputs):
    def dense(layer, values):
        return values @ np.asarray(layer["weights"], float) + np.asarray(layer["bias"])

    values = np.maximum(dense(weights["first"], inputs), 0)
    for taps, mix, dilation in zip(weights["taps"], weights["mix"], SETTINGS.dilations, strict=True):
        past = [np.pad(values, ((age * dilation, 0), (0, 0)))[: len(values)] for age in range(len(taps))]
        values = np.maximum(values + dense(mix, (np.array(taps, float)[:, None] * past).sum(0)), 0)
    return dense(weights["last"], values)


@pytest.mark.parametrize("stride", [1, 2, 4])
def test_the_integer_kernel_and_the_trainer_both_match_float64(stride):
    rng = np.random.default_rng(0)
    weights = initial_weights(8 * stride, 16, 2, 7, rng)
    weights["last"]["weights"] *= 20
    vectors = rng.uniform(-40, 0, (600, 8)).astype(np.float32)
    centre, spread = np.full(8 * stride, -20.0), 12.0
    inputs = (vectors.reshape(-1, 8 * stride) - centre) / spread
    expected = reference(weights, inputs)
    np.testing.assert_allclose(forward(weights, SETTINGS.dilations, inputs[:, None])[0][:, 0], expected, atol=1e-4)

    arrays = quantised(weights, SETTINGS.dilations, inputs[:, None], centre, spread)
    stage, scores = (
        msgspec.structs.replace(SETTINGS, stride=stride).build(Context(8000, 128, 8, (), 7, arrays)),
        ints(7),
    )
    given = [scores / 8 for vector in vectors if score(stage.tables, stage.state, vector, f32(0), False, scores)]
    assert expected.std() > 1
    # The last run is not finished until the next stride nearly is.
    np.testing.assert_allclose(given, expected[: None if stride == 1 else -1], atol=0.2)
