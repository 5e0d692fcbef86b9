import numpy as np
import pytest
import soundfile

from lowvq.audio.mixing import coloured_noise, speech_level
from lowvq.audio.rooms import load_room
from lowvq.errors import LowvqError

RATE = 8000


@pytest.fixture
def responses(tmp_path):
    talker, noise = np.zeros((2, 64, 2))
    talker[0, 0], talker[8, 1], noise[20, 0], noise[12, 1] = 0.5, 0.05, 0.4, 0.8
    soundfile.write(tmp_path / "cab-talker.wav", talker, 2 * RATE, "FLOAT")
    soundfile.write(tmp_path / "cab-noise.wav", noise, 2 * RATE, "FLOAT")
    return tmp_path / "cab"


def described(tmp_path, text):
    (tmp_path / "room.toml").write_text(f'extends = "anechoic"\n{text}')
    return load_room(tmp_path / "room.toml", RATE)


def test_a_scene_is_aligned_and_has_its_snr(responses, speak):
    speech, room = speak("up go"), load_room(responses, RATE)
    scene = room.record(speech, coloured_noise("pink", RATE), 10, np.random.default_rng(0))
    background = scene - room.hear(speech)
    assert np.corrcoef(room.hear(speech)[:, 0], speech)[0, 1] > 0.99
    assert 20 * np.log10(speech_level(speech, RATE) / background[:, 0].std()) == pytest.approx(10, abs=0.5)
    assert background[:, 1].std() / background[:, 0].std() == pytest.approx(2, rel=0.02)


def test_faulty_responses_are_named(responses):
    soundfile.write(f"{responses}-noise.wav", np.ones(8), RATE)
    with pytest.raises(LowvqError, match=r"cab-noise\.wav: has 1 channel"):
        load_room(responses, RATE)
    with pytest.raises(LowvqError, match="did you mean 'office'"):
        load_room("ofice", RATE)


@pytest.mark.parametrize("spacing", [0.1, 0.4])
def test_the_spacing_sets_the_delay_between_microphones(tmp_path, spacing):
    pytest.importorskip("pyroomacoustics")
    primary, reference = described(tmp_path, f'spacing = {spacing}\npattern = "omni"').talker.argmax(0)
    assert reference - primary == pytest.approx(spacing / 343 * RATE, abs=1)


@pytest.mark.parametrize("name", ["anechoic", "car", "office"])
def test_the_reference_hardly_hears_the_talker(name):
    pytest.importorskip("pyroomacoustics")
    primary, reference = np.linalg.norm(load_room(name, RATE).talker, axis=0)
    assert reference < 0.2 * primary


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("spacing = 20", "the reference, at .* is outside the room"),
        ("talker = [3.0, 1.8, 1.3]", "same place as a microphone"),
        ("spaceing = 0.1", "did you mean 'spacing'"),
        ("reverberation = 0.01", "too short"),
        ("reverberation = 2", "too long"),
    ],
)
def test_an_impossible_room_is_refused(tmp_path, text, cause):
    pytest.importorskip("pyroomacoustics")
    with pytest.raises(LowvqError, match=rf"room\.toml: .*{cause}"):
        described(tmp_path, text)
