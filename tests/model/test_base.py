from dataclasses import replace

import numpy as np
import pytest

import lowvq
from lowvq import LowvqError
from lowvq.model.base import BUNDLED, load_base, with_base
from lowvq.model.recipe import load_recipe


@pytest.fixture(scope="module")
def base():
    return load_base("english")


def test_a_saved_base_loads_whole(base, tmp_path):
    own = replace(base, listed="uno U N O\n", credits="By us, © 2020", rehearsal={"ends": np.arange(3)})
    own.save(tmp_path / "own")
    loaded = load_base(tmp_path / "own")
    assert (loaded.recipe, loaded.inventory, loaded.credits) == (own.recipe, own.inventory, own.credits)
    assert loaded.lexicon.pronounce("uno") == [("U", "N", "O")]
    for part in ("weights", "log_priors", "tails", "rehearsal"):
        np.testing.assert_equal(getattr(loaded, part), getattr(own, part))


def test_the_bundled_base_is_small_and_knows_every_phone_of_its_lexicon(base):
    assert (BUNDLED / "english.lowvq").stat().st_size < 2_000_000
    assert base.inventory.phones == base.lexicon.phones
    assert np.exp(base.log_priors).sum() == pytest.approx(1, abs=1e-3)


def test_a_base_and_a_model_are_not_taken_for_each_other():
    with pytest.raises(LowvqError, match="is a base, not a model"):
        lowvq.load(BUNDLED / "english.lowvq")
    with pytest.raises(LowvqError, match="is a model, not a base"):
        load_base(lowvq.model.model.BUNDLED / "digits.lowvq")
    with pytest.raises(LowvqError, match="did you mean 'english'"):
        load_base("englsh")


def test_a_network_that_does_not_fit_its_phones_is_damage(base, tmp_path):
    replace(base, log_priors=base.log_priors[1:]).save(tmp_path / "own")
    with pytest.raises(LowvqError, match="own: damaged"):
        load_base(tmp_path / "own")


def test_a_recipe_may_not_change_what_its_base_learned_with():
    assert with_base(load_recipe("phonetic").changed("decoder", delay=0.5))[0].decoder.delay == 0.5
    with pytest.raises(LowvqError, match="its base fixes the scorer"):
        with_base(load_recipe("phonetic").changed("scorer", channels=8))
    with pytest.raises(LowvqError, match="no use for a base"):
        with_base(load_recipe("net"), "english")


def test_a_chosen_base_brings_its_own_stages(base, tmp_path):
    replace(base, recipe=base.recipe.changed("tracker", depth=33.0)).save(tmp_path / "own.lowvq")
    recipe, _ = with_base(load_recipe("phonetic"), tmp_path / "own.lowvq")
    assert (recipe.base, recipe.tracker.depth) == ("own", 33)
