"""Models of typed words, on the bundled base."""

import numpy as np
import pytest

import lowvq
from lowvq import LowvqError
from lowvq.kernels.confidence import MEASURES

COMMANDS = "yes,no,up,down,left,right,on,off,stop,go"


def test_words_are_spelled_as_typed_and_pronounced_as_said():
    model = lowvq.train(words=["Channel 4, USB", "zymo=Z AY M OW,channel 4"])
    assert model.words == ("Channel 4", "USB", "zymo")
    assert model.notes["pronunciations"] == {
        "Channel 4": ["CH AE N AH L F AO R"],
        "USB": ["Y UW EH S B IY"],
        "zymo": ["Z AY M OW"],
    }


def test_a_given_pronunciation_holds_wherever_its_word_is_typed():
    model = lowvq.train(wake="Zymo", words="lights,zymo=Z IY M AA")
    assert (model.wake, model.notes["pronunciations"]["Zymo"]) == ("Zymo", ["Z IY M AA"])


def test_a_model_holds_only_the_scores_that_its_words_read():
    one, two = lowvq.train(words="stop"), lowvq.train(words="stop,stock")
    assert one.graph.states == 8 and one.arrays["last_weights"].shape[1] == 1 + 8
    assert two.graph.states == 16 and two.arrays["last_weights"].shape[1] < 1 + 16
    for name in ("last_weights", "last_scale", "last_bias"):
        rows = (model.arrays[name][0, model.graph.chains(0)[0]] for model in (one, two))
        np.testing.assert_array_equal(*rows)


def test_a_hundred_long_phrases_make_a_model_that_runs(tmp_path, speak):
    lowvq.train(words=[f"turn on the fan in the room {number}" for number in range(100)]).save(tmp_path / "m")
    model = lowvq.load(tmp_path / "m")
    assert model.assemble().tables.decoder.search.last_state[-1] == model.graph.states - 1 > 2**15
    assert lowvq.Recognizer(model).decode(speak("up"), rate=8000).text == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing to learn"),
        ({"words": " , "}, "nothing to learn"),
        ({"words": [f"room {number}" for number in range(101)]}, "1 to 100 words, not 101"),
        ({"words": "please switch off every light in the kitchen and in the living room"}, "over 3 s"),
        ({"words": "stop,свет"}, "'свет'.*record the word"),
        ({"words": "zymo=Z AY QQ"}, "unknown phone 'QQ'"),
        ({"words": "zymo=Z AY M OW,Zymo=Z IY M OW"}, "'zymo'.*twice"),
        ({"wake": "hey, lantern"}, "one phrase"),
        ({"wake": ""}, "one phrase"),
        ({"words": "stop", "recipe": "net"}, "no base, so 'stop' cannot be typed"),
        ({"words": "stop", "false_per_hour": 1}, "needs --background"),
        ({"wake": "hey lantern", "false_per_hour": 0}, "must be from 0.001"),
        ({"wake": "hey lantern", "false_per_hour": np.nan}, "must be from 0.001"),
        ({"words": "stop", "credits": "no-such-file"}, "no-such-file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_typed_is_refused_with_its_cause(options, cause):
    with pytest.raises(LowvqError, match=cause):
        lowvq.train(**options)


def test_options_that_only_takes_can_use_are_not_passed_over_in_silence(toy_folder, caplog):
    lowvq.train(words="stop", noise=toy_folder / "up", room="car", background=toy_folder / "go")
    assert all(f"nothing from --{name}" in caplog.text for name in ("noise", "room", "background"))


def test_fewer_false_wakes_ask_for_more_evidence():
    models = (lowvq.train(wake="hey lantern", false_per_hour=rate) for rate in (0.05, None, 0.5, 5))
    strict, usual, half, lenient = (model.arrays["confidence"][0, MEASURES] for model in models)
    assert strict < usual == half < lenient


def test_real_speakers_are_understood_with_no_takes(real_accuracy):
    assert real_accuracy(lowvq.train(words=COMMANDS)) > 0.7
