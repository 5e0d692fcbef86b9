import numpy as np
import pytest

from lowvq import LowvqError, Recognizer


def heard(stream, sound):
    return " ".join(word.word for word in stream.feed(sound))


@pytest.mark.parametrize("channels", [1, 2])
def test_settings_made_before_the_first_chunk_hold(sleeping, speak, channels):
    recognizer = Recognizer(sleeping.with_options(canceller="subband", awake=10))
    stream, sound = recognizer.stream(), speak("up go", pause=2)
    sound = np.c_[sound, speak("", 1, len(sound) / 8000 + 1)[: len(sound)]][:, :channels]
    assert not stream.awake
    stream.wake()
    stream.set_active("up", False)
    assert stream.awake
    assert heard(stream, sound) == "go"
    assert heard(recognizer.stream(), sound) == ""

    stream = recognizer.stream()
    stream.set_threshold({"go": 1})
    stream.wake()
    assert heard(stream, sound) == "up"


def test_a_running_stream_can_be_changed(sleeping, speak):
    stream, sound = Recognizer(sleeping).stream(), speak("up go", pause=0.6)
    assert heard(stream, sound) == ""
    stream.wake()
    stream.set_active(["go"], False)
    assert heard(stream, sound) == "up"
    stream.wake()
    stream.set_active("go")
    assert heard(stream, sound) == "up go"
    assert stream.awake
    stream.feed(speak("", pause=3))
    assert not stream.awake


def test_a_wrong_setting_is_refused_at_once(sleeping):
    stream = Recognizer(sleeping).stream()
    with pytest.raises(LowvqError, match="no word 'stop'"):
        stream.set_active("stop")
    with pytest.raises(LowvqError, match="from 0 to 1"):
        stream.set_threshold(2)
