import numpy as np
import pytest
import soundfile

from lowvq.audio import mixing
from lowvq.errors import LowvqError

BURST = np.pad(0.1 * np.sqrt(2) * np.sin(np.arange(4000)), 8000).astype(np.float32)


def test_speech_level_ignores_pauses_and_offset():
    assert mixing.speech_level(BURST + 0.3, 8000) == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize("noise_length", [1000, 100000])
@pytest.mark.parametrize("snr", [0, 18])
def test_the_noise_lies_at_the_snr(snr, noise_length):
    rng = np.random.default_rng(0)
    mixed = mixing.mix(BURST, rng.normal(1, 3, noise_length), snr, 8000, rng)
    assert 20 * np.log10(0.1 / np.sqrt(np.mean((mixed - BURST) ** 2))) == pytest.approx(snr, abs=0.1)


def test_a_loud_mixture_is_scaled_down():
    mixed = mixing.mix(BURST, mixing.coloured_noise("white", 8000), -30, 8000, np.random.default_rng(0))
    assert np.abs(mixed).max() == 1
    assert (np.abs(mixed) > 0.999).sum() == 1


@pytest.mark.parametrize(("colour", "db_an_octave"), [("white", 0), ("pink", 3), ("brown", 6)])
def test_colours_fall_as_named(colour, db_an_octave):
    power = np.abs(np.fft.rfft(mixing.coloured_noise(colour, 8000))) ** 2
    assert 10 * np.log10(power[10000:20000].mean() / power[20000:40000].mean()) == pytest.approx(db_an_octave, abs=0.3)


def test_noises_with_one_name_stay_apart_and_silence_is_refused(tmp_path):
    for name in "fan.wav", "fan.flac", "car.wav":
        soundfile.write(tmp_path / name, np.zeros(800), 8000)
    noises = mixing.find_noises([tmp_path, "pink"])
    assert list(noises) == ["car", str(tmp_path / "fan.flac"), str(tmp_path / "fan.wav"), "pink"]
    with pytest.raises(LowvqError, match=r"car\.wav: is silent"):
        mixing.read_noise(noises["car"], 8000)
