import numpy as np
import pytest

from lowvq.recognition.stream import Stream
from lowvq.training.codebooks import tie


def test_tying_merges_the_distributions_that_are_alike():
    rng = np.random.default_rng(0)
    kinds = np.arange(12) % 3
    distributions = (np.eye(3)[kinds] + rng.uniform(0, 0.05, (12, 3))).T
    means = np.column_stack([distributions[:, kinds == kind].mean(1) for kind in range(3)])
    np.testing.assert_allclose(tie(distributions, 3, rng), means[:, kinds])
    assert tie(distributions, 12, rng) is distributions


@pytest.mark.parametrize("recipe", ["missing-data", "missing-data-literal"])
def test_the_weighted_distance_hears_its_words(toy_model, speak, recipe):
    stream = Stream(toy_model(recipe).with_options(method="weighted").assemble())
    assert [word.word for word in stream.feed(speak("up go down", seed=1)) + stream.flush()] == ["up", "go", "down"]


def test_the_weighted_distance_has_emissions_of_its_own(toy_model):
    arrays = toy_model("missing-data").arrays
    assert 0.5 < np.corrcoef(arrays["emissions"].ravel(), arrays["weighted_emissions"].ravel())[0, 1] < 0.999
