import pytest

from lowvq.errors import LowvqError
from lowvq.vocabulary.lexicon import Lexicon, english
from lowvq.vocabulary.spelling import Entry, review_entries, spell, split_entries


def said(typed):
    return [" ".join(phones) for phones in spell(typed, english()).pronunciations]


def review(words, wake=None):
    return review_entries([spell(typed, english()) for typed in split_entries(words)], wake)


def test_a_phrase_keeps_its_spelling_and_has_every_pronunciation():
    lights = ("L", "AY", "T", "S")
    expected = Entry("Lights ON!", ((lights, ("AA", "N")), (lights, ("AO", "N"))), guessed=False, given=False)
    assert spell(" Lights ON! ", english()) == expected
    assert spell("hey zymo", english()).guessed


def test_capitals_change_no_known_word():
    assert said("STOP") == said("stop")
    assert said("GO LEFT") == said("go left")


def test_an_unknown_name_in_capitals_is_both_spelled_out_and_said():
    assert said("ZYMO") == ["Z IY W AY EH M OW", *said("zymo")]
    assert said("HDMI") == ["EY CH D IY EH M AY"]


def test_a_long_phrase_is_capped_and_still_uses_every_variant():
    lexicon = Lexicon.from_text("".join(f"{word} {word}_{rank}\n" for word in "abcde" for rank in "xyz"))
    ways = spell("a b c d e", lexicon).pronunciations
    assert len(ways) == 8
    assert ways[0] == ("a_x", "b_x", "c_x", "d_x", "e_x")
    assert {phone for way in ways for phone in way} == set(lexicon.phones)


def test_given_phones_replace_the_spelling_in_any_script():
    expected = Entry("Зимо", ((("Z", "AY", "M", "OW"),), (("Z", "IY", "M", "OW"),)), guessed=False, given=True)
    assert spell("Зимо = z ay1 m ow0 | Z IY M OW|Z AY M OW", english()) == expected


def test_given_phones_keep_a_case_or_a_digit_that_matters():
    lexicon = Lexicon.from_text("sa s a\nsha S a1\n")
    assert spell("x=S s a1 a", lexicon).pronunciations == (("S", "s", "a1", "a"),)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("zymo=Z AY M OWW", "unknown phone 'OWW'; did you mean 'OW'"),
        ("zymo=", "no phones"),
        ("zymo=Z AY|", "no phones"),
        ("=Z AY", "no word"),
        ("?!", "no letters"),
        ("hey свет", "record"),
        ("on " * 200, "put commas between"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(typed, message):
    with pytest.raises(LowvqError, match=message):
        spell(typed, english())


@pytest.mark.parametrize(
    ("words", "entries"),
    [
        ("lights on, lights off,", ["lights on", "lights off"]),
        (["on,off", " on ", "zymo=Z AY M OW"], ["on", "off", "zymo=Z AY M OW"]),
        ("on\r\noff; up，down", ["on", "off", "up", "down"]),
        ("10,100,1,000", ["10", "100", "1,000"]),
        (" , ", []),
    ],
)
def test_lists_are_split_as_people_type_them(words, entries):
    assert split_entries(words) == entries


def test_distinct_phrases_bring_no_warning():
    assert review("lights on, lights off, brighter, stop, hey lantern", wake="hey lantern") == []


@pytest.mark.parametrize(
    ("first", "second", "warning"),
    [
        ("right", "write", "the same"),
        ("2 up", "two up", "the same"),
        ("pack it", "back it", "alike"),
        ("fifteen", "fifty", "alike"),
        ("light", "night", "alike"),
    ],
)
def test_words_that_sound_alike_are_named(first, second, warning):
    (line,) = review([first, "volume", second])
    assert f"sound {warning}" in line
    assert line.endswith(f": '{first}' and '{second}'")


def test_a_wake_phrase_needs_more_phones_than_a_command():
    commands, wake = review("go, up, stop, robot", wake="robot")
    assert commands.endswith(": 'go', 'up'")
    assert "wake phrase" in wake
    assert wake.endswith(": 'robot'")


def test_many_faults_make_few_short_lines():
    lines = review(list("abcdefghijklmnopqrstuvwxyz"))
    assert len(lines) == 2
    assert all(line.endswith("more") and len(line) < 200 for line in lines)
