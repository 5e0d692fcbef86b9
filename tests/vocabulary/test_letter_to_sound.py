import numpy as np
import pytest

from lowvq.vocabulary.letter_to_sound import LetterToSound
from lowvq.vocabulary.lexicon import Lexicon, english


def test_most_held_out_english_words_are_guessed_exactly():
    lines = english().to_text().splitlines()
    held_out = {word for line in lines[::300] if (word := line.split()[0]).isalpha()}
    rest = Lexicon.from_text("\n".join(line for line in lines if line.split()[0] not in held_out))
    assert not any(map(rest.knows, held_out))
    assert np.mean([rest.pronounce(word)[0] in english().pronounce(word) for word in held_out]) > 0.67


@pytest.mark.parametrize(
    "script",
    [
        {"a": "A", "o": "O", "i": "I", "t": "T", "s": "S", "sh": "SH", "x": "K S", "ke": "K"},
        {"か": "k a", "き": "k i", "あ": "a", "山": "s a n", "天": "t j e n", "の": "n o"},
    ],
    ids=["digraphs", "syllables"],
)
def test_a_regular_spelling_is_learned(script):
    random = np.random.default_rng(0)
    drawn = [random.choice(list(script), random.integers(2, 7)) for _ in range(700)]
    said = {"".join(word): tuple(" ".join(script[letter] for letter in word).split()) for word in drawn}
    words = list(said)
    model = LetterToSound(words[50:], [said[word] for word in words[50:]])
    assert sum(model.guess(word) == said[word] for word in words[:50]) >= 48


def test_one_word_is_enough_to_learn_from():
    assert LetterToSound(["a"], [("A",)]).guess("aa") == ("A", "A")
