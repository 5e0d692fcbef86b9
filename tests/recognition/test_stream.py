import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowvq
from lowvq import LowvqError, audio
from lowvq.recognition.stream import Stream


@pytest.fixture(scope="module", params=["missing-data", "digits"])
def case(request, toy_model, speak, clips):
    """An assembly, samples, and the words in them."""
    if request.param == "digits":
        return lowvq.load("digits").assemble(), audio.read(clips["one two three"], 8000), ["one", "two", "three"]
    return toy_model().assemble(), speak("up down go"), ["up", "down", "go"]


def hear(assembly, *chunks):
    stream = Stream(assembly)
    return [word for chunk in chunks for word in stream.feed(chunk)] + stream.flush()


@given(st.lists(st.floats(0, 1), max_size=20))
def test_chunking_changes_nothing(case, cuts):
    assembly, samples, _ = case
    assert hear(assembly, *np.split(samples, sorted(int(cut * len(samples)) for cut in cuts))) == hear(
        assembly, samples
    )


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-3, 0), (30, 0), (1, 0.3)])
def test_level_and_dc_offset_change_nothing(case, gain, offset):
    assembly, samples, said = case
    words = hear(assembly, samples * gain + offset)
    assert [word.word for word in words] == said
    assert [word.start for word in words] == pytest.approx([word.start for word in hear(assembly, samples)], abs=0.05)


@pytest.mark.parametrize("length", [0, 1, 16000])
def test_digital_silence_gives_no_word_and_leaves_no_nan(case, length):
    assembly, samples, said = case
    assert hear(assembly, np.zeros(length)) == []
    assert [word.word for word in hear(assembly, np.zeros(length), samples)] == said


def test_more_words_than_one_call_holds(case):
    assembly, samples, said = case
    assert [word.word for word in hear(assembly, np.tile(samples, 30))] == said * 30


def test_times_are_where_the_word_is(toy_model, speak):
    samples = speak("go", pause=1)
    (word,) = hear(toy_model().assemble(), samples)
    assert (word.start, word.end) == pytest.approx((1, len(samples) / 8000 - 1), abs=0.08)


def test_misuse_is_refused(case):
    stream = Stream(case[0])
    for chunk, message in ((np.zeros((9, 2)), "channel"), (np.zeros(9, np.int64), "int16"), ([np.nan], "finite")):
        with pytest.raises(LowvqError, match=message):
            stream.feed(chunk)
    stream.flush()
    with pytest.raises(LowvqError, match="flushed"):
        stream.feed(np.zeros(9))
