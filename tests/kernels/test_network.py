import numpy as np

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


def test_the_integer_kernel_and_the_trainer_both_match_float64():
    rng = np.random.default_rng(0)
    weights = initial_weights(16, 16, 2, 7, rng)
    weights["last"]["weights"] *= 20
    vectors = rng.uniform(-40, 0, (600, 8)).astype(np.float32)
    centre, spread = np.full(16, -20.0), 12.0
    inputs = (vectors.reshape(300, 16) - centre) / spread
    expected = reference(weights, inputs)
    np.testing.assert_allclose(forward(weights, SETTINGS.dilations, inputs[:, None])[0][:, 0], expected, atol=1e-4)

    arrays = quantised(weights, SETTINGS.dilations, inputs[:, None], centre, spread)
    stage, scores = SETTINGS.build(Context(8000, 128, 8, (), 7, arrays)), ints(7)
    given = [scores / 8 for vector in vectors if score(stage.tables, stage.state, vector, f32(0), False, scores)]
    assert expected.std() > 2
    np.testing.assert_allclose(given, expected[:-1], atol=0.2)
