from pathlib import Path

import numpy as np
import pytest

from lowvq.corpus.takes import Take
from lowvq.errors import LowvqError
from lowvq.training.data.review import check_vocabulary, review


def takes_of(*words):
    return [Take(Path(f"{index}.wav"), (word,) if word else ()) for index, word in enumerate(words)]


def test_each_kind_of_fault_gets_one_line(speak):
    good = speak("up")
    hiss = np.random.default_rng(0).normal(0, 0.01, 8000)
    faulty = [np.full(8000, 0.2)] * 5 + [good[4000:4400], (20 * good).clip(-1, 1), good.clip(-0.03, 0.03), hiss]
    samples = [*faulty, *[good] * 6, np.zeros(8000)]
    usable, warnings = review(takes_of(*["up"] * 12, *["go"] * 3, ""), samples, 8000)
    assert usable == list(range(6, 16))
    assert warnings == [
        "5 takes are silent, and left out: 0.wav, 1.wav, 2.wav and 2 more",
        "1 take is too short (under 0.1 s a word), and left out: 5.wav",
        "2 takes are clipped: 6.wav, 7.wav",
        "1 take is steady from start to end, so perhaps only noise: 8.wav",
        "words with under 5 takes will be recognised poorly: 'go' (3)",
    ]


def test_a_word_needs_enough_good_takes(speak):
    with pytest.raises(LowvqError, match=r"5\.wav: 1 of the 3 takes of 'go' are silent, too short"):
        review(takes_of(*["up"] * 3, *["go"] * 3), [speak("up")] * 5 + [np.zeros(8000)], 8000)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([""] * 3, "1 to 100 words; the data has 0"),
        ([str(number) for number in range(101)] * 3, "the data has 101"),
    ],
)
def test_labels_are_refused_without_any_audio(words, cause):
    with pytest.raises(LowvqError, match=cause):
        check_vocabulary(takes_of(*words))


def test_a_take_too_long_to_align_is_refused(speak):
    takes = [Take(Path(f"{word}{number}.wav"), (word,)) for word in ("up", "go") for number in range(3)]
    with pytest.raises(LowvqError, match=r"go2\.wav: .* 120 s"):
        review(takes, [*[speak("up")] * 5, np.zeros(121 * 8000, np.float32)], 8000)
