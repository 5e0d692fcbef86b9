"""Any recipe is refused in one line, or trains. The kinds of stage stay, since each mixture would be compiled anew."""

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import lowvq
from lowvq import LowvqError
from lowvq.corpus.takes import Take

SMALL = {
    "missing-data": {"scorer.codes": 64},
    "vq": {"scorer.codebooks": 2, "training.steps": 100},
    "net": {"scorer.channels": 8, "scorer.dilations": [1], "training.steps": 100},
}
QUICK = {"training.speeds": [1.0], "training.held_out": 0, "training.rows": 4}
# The ends of each range.
VALUES = {
    "hop": [64, 256],
    "rate": [11025],
    "spectrum.bands": [8, 40],
    "tracker.look_ahead": [0.1, 2],
    "tracker.depth": [0, 70],
    "tracker.margin": [0, 70],
    "decoder.states": [1, 32, "auto"],
    "decoder.state_length": [0.02, 1],
    "decoder.grammar": ["loop", "isolated", "auto"],
    "decoder.gap": [0, 2],
    "decoder.delay": [0, 2],
    "decoder.word_penalty": [-100, 1000],
    "decoder.crowding": [20],
    "decoder.threshold": [0, 1],
    "training.steps": [0, 1],
    "training.speeds": [[0.7, 1.4]],
    "training.smoothing": [0, 1],
    "training.held_out": [0.5],
    "training.tune": ["true", "false"],
    "training.stressed": ["true"],
    "training.rows": [2],
    "training.row_length": [2],
    **{f"training.{share}": [0, 1] for share in ("noisy", "rooms", "talkers", "children")},
    "training.ripple": [0, 4],
}
CHANGES = st.lists(st.sampled_from([(key, it) for key, own in VALUES.items() for it in own]), min_size=3, max_size=6)


@pytest.fixture(scope="module")
def train(toy_folder, tmp_path_factory):
    takes = [Take(toy_folder / word / f"{take}.wav", (word,)) for word in ("up", "go") for take in range(3)]
    path = tmp_path_factory.mktemp("recipes") / "any.toml"

    def train(parent, changes):
        values = {"extends": parent} | QUICK | SMALL.get(parent, {}) | dict(changes)
        path.write_text("\n".join(f"{key} = {value!r}" for key, value in values.items()))
        lowvq.train(takes, recipe=path).save(path.with_suffix(".lowvq"))
        return lowvq.load(path.with_suffix(".lowvq"))

    return train


@pytest.mark.parametrize(
    ("parent", "changes", "cause"),
    [
        ("net", {"training.steps": 0}, "needs training.steps above 0"),
        ("missing-data", {"training.steps": 5}, "needs training.steps = 0"),
        ("vq", {"training.speeds": []}, "training.speeds"),
        ("net", {"spectrum.bands": 9, "scorer.stride": 1}, "multiple of"),
        ("phonetic", {"scorer.kind": "discrete"}, "only a network can start from a base"),
        ("phonetic", {"hop": 64}, "its base fixes the hop"),
        ("missing-data", {"hop": 512, "spectrum.window": 512, "decoder.states": 32}, "fewer frames than"),
    ],
)
def test_a_recipe_that_cannot_train_is_refused_with_its_cause(train, parent, changes, cause):
    with pytest.raises(LowvqError, match=cause):
        train(parent, changes)


@settings(max_examples=8, phases=[Phase.explicit, Phase.generate])
@given(st.sampled_from(["missing-data", "vq"]), CHANGES)
@example("vq", [("tracker.margin", 70), ("tracker.depth", 0)])
@example("net", [("scorer.stride", 3), ("scorer.look_ahead", 0), ("training.dropout", 0), ("training.steps", 1)])
def test_any_recipe_is_refused_in_one_line_or_trains(train, parent, changes):
    try:
        assert train(parent, changes).words == ("go", "up")
    except LowvqError as fault:
        assert "\n" not in str(fault) and "damaged" not in str(fault)
