import pytest

from lowvq import LowvqError
from lowvq.model.recipe import load_recipe, parse_recipe
from lowvq.settings import bundled


@pytest.fixture
def typed(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_text(text, encoding=encoding)
        return load_recipe(tmp_path / "mine.toml")

    return load


@pytest.mark.parametrize("name", bundled("recipes"))
def test_a_bundled_recipe_survives_being_written_out(name):
    recipe = load_recipe(name)
    assert parse_recipe(recipe.as_dict()) == recipe


def test_a_recipe_as_people_type_it(typed):
    clean = typed('extends = "missing-data"\n[scorer]\nmethod = "weighted"\ncodes = 64\n[decoder]\nword_penalty = 3')
    messy = 'Extends = "Missing-Data"\r\n\r\n[Scorer]\r\nMETHOD = "Weighted "\r\ncodes = "64"\r\n'
    messy += '[decoder]\r\nword-penalty = "3"'
    assert typed(messy, "utf-8-sig") == clean
    assert (clean.scorer.method, clean.scorer.mask, clean.decoder.word_penalty) == ("weighted", "maximum", 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[scorer]\nmetod = 'bounded'", "unknown key 'metod' in .scorer.; did you mean 'method'"),
        ("[scorer]\nmethod = 'wieghted'", "did you mean 'weighted'"),
        ("[scorer]\nkind = 'netwrk'", "did you mean 'network'"),
        ("[scorer]\nkind = 'lattice'", "not a kind of scorer"),
        ("[decodr]\nstates = 5", "did you mean 'decoder'"),
        ("[spectrum]\nbands = 500", "<= 64 - at `spectrum.bands`"),
        ("[spectrum]\nhigh = 6000", "half the rate"),
        ("[features]\nkind = 'cepstrum'", 'needs features "off"'),
        ("[tracker]\nmargin = nan", "tracker.margin"),
        ("rate = 8,000", "line 2"),
    ],
)
def test_a_wrong_recipe_names_the_file_and_the_cause(typed, text, message):
    with pytest.raises(LowvqError, match=f"mine.toml: .*{message}"):
        typed(f'extends = "missing-data"\n{text}')


def test_a_wrong_name_gets_the_nearest():
    with pytest.raises(LowvqError, match="did you mean 'missing-data'"):
        load_recipe("missingdata")
