import numpy as np
import pytest

from lowvq.audio.mixing import coloured_noise
from lowvq.audio.rooms import Room
from lowvq.recognition.stream import Stream

SAID = "up go down go up"
ROOM = Room(np.array([[1, 0], [0, 0.05]]), np.array([[0, 1], [0.3, 0], [0.8, 0.2]]), 8000)


def hear(model, samples, canceller):
    stream = Stream(model.with_options(canceller=canceller).assemble(), 8000)
    return " ".join(word.word for word in stream.feed(samples) + stream.flush())


@pytest.mark.parametrize(
    ("recipe", "canceller"),
    [
        ("two-mic-lpc", "lattice"),
        ("two-mic-mfcc", "lattice"),
        ("two-mic-plp", "subband"),
    ],
)
def test_words_are_found_in_loud_noise(toy_model, speak, recipe, canceller):
    model, speech = toy_model(recipe), speak(SAID, seed=1, pause=1.2)
    scene = ROOM.record(speech, coloured_noise("pink", 8000), -5, np.random.default_rng(0))
    assert hear(model, scene, canceller) == SAID
    assert hear(model, np.c_[speech, 0.5 * speech], canceller) == SAID
