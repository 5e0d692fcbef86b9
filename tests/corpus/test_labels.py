import pytest

from lowvq.corpus.labels import Phrases, usual_spellings


@pytest.mark.parametrize(
    ("labels", "spelled"),
    [
        (["Yes", "yes.", "yes!"], "yes"),
        (["OK", "OK.", "ok"], "OK"),
        (["Yes", "YES"], "yes"),
        (["¿Sí?", "«Sí»"], "Sí"),
        (["zoom-in", "Zoom-in!"], "zoom-in"),
        (["c++"], "c++"),
    ],
)
def test_labels_get_one_spelling(labels, spelled):
    assert set(usual_spellings(labels).values()) == {spelled}


@pytest.mark.parametrize(
    ("words", "joined"),
    [
        (("hey", "LANTERN,", "lights", "on."), ("Hey Lantern", "lights on")),
        (("hey-lantern",), ("Hey Lantern",)),
        (("hey lantern",), ("Hey Lantern",)),
        (("lights", "hey", "you"), ("lights", "hey", "you")),
    ],
)
def test_a_run_of_words_is_the_longest_phrase_that_it_spells(words, joined):
    assert Phrases(["Hey Lantern", "lights", "lights on"]).joined(words) == joined
