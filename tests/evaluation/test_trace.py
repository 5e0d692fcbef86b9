import numpy as np
import pytest
import soundfile

from lowvq import LowvqError, Recognizer
from lowvq.evaluation.inspection import draw
from lowvq.evaluation.plots import save
from lowvq.evaluation.trace import trace


@pytest.fixture
def recording(speak, tmp_path):
    soundfile.write(path := tmp_path / "take.wav", speak("up down", pause=1), 8000)
    return path


def test_a_trace_lines_up_with_the_audio_and_the_decoded_words(toy_model, recording):
    recognizer = Recognizer(toy_model())
    traced = trace(recognizer, recording)
    assert traced.words == recognizer.decode(recording).words
    pause, word = ((traced.times > start) & (traced.times < start + 0.2) for start in (0.6, 1.05))
    assert traced.speech[word].all()
    assert not traced.speech[pause].any()
    assert traced.reliability[word].mean() > 0.5 > traced.reliability[pause].mean()
    onset = traced.times[(traced.bands.max(axis=1) > -30).argmax()]
    assert onset == pytest.approx(1.0, abs=0.02)


def test_a_part_shows_what_the_whole_does(toy_model, recording):
    recognizer = Recognizer(toy_model())
    whole, part = trace(recognizer, recording), trace(recognizer, recording, start=2, seconds=1)
    assert part.words == whole.words[1:]
    np.testing.assert_array_equal(part.reliability, whole.reliability[-len(part.times) :])
    with pytest.raises(LowvqError, match="nothing to show from 9 s"):
        trace(recognizer, recording, start=9)


def test_two_microphones_add_the_automaton(toy_model, speak, tmp_path):
    speech = np.pad(speak("up"), (16000, 0))
    noise = np.random.default_rng(0).normal(0, 0.02, len(speech))
    soundfile.write(path := tmp_path / "two.wav", np.c_[speech + np.roll(noise, 1), noise], 8000)
    traced = trace(Recognizer(toy_model().with_options(canceller="subband")), path)
    figure = draw(traced, "$not^$ نعم")
    names = [label.get_text() for label in figure.axes[-1].get_yticklabels()]
    assert [names[traced.modes[np.searchsorted(traced.times, time)]] for time in (2.2, 2.6)] == ["track", "hold"]
    save(figure, tmp_path / "two.png")
    assert (tmp_path / "two.png").read_bytes().startswith(b"\x89PNG")


def test_one_sample_can_be_drawn(toy_model, tmp_path):
    soundfile.write(path := tmp_path / "one.wav", [0.1], 44100)
    save(draw(trace(Recognizer(toy_model()), path), "one"), tmp_path / "one.svg")
    assert "No words" in (tmp_path / "one.svg").read_text()
