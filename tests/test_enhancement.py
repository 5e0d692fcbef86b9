import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from lowvq.enhancement import Enhancer, cancel_noise, canceller_for, enhance
from lowvq.errors import LowvqError, UsageError
from lowvq.stages import subband

RATE = 8000
PATH, MOVED = [0, 0, 0.8, -0.3, 0.2, 0.1], [0, -0.5, 0.1, 0.6, 0, -0.2]
CANCELLERS = {
    "lattice alone": canceller_for(RATE, "lattice", subtraction=0),
    "lattice": canceller_for(RATE, "lattice"),
    "subband alone": canceller_for(RATE, "subband", subtraction=0),
    "subband": canceller_for(RATE, "subband"),
    "subband on a chip": subband.Settings(),
}


@pytest.fixture(params=CANCELLERS)
def clean(request):
    return lambda microphones: cancel_noise(microphones, RATE, CANCELLERS[request.param])


def noise(seconds, level=0.05, path=PATH, seed=0):
    rng = np.random.default_rng(seed)
    source = rng.normal(0, level, round(seconds * RATE))
    return np.c_[lfilter(path, 1, source), source] + rng.normal(0, 1e-4, (len(source), 2))


def decibels(louder, quieter):
    return 10 * np.log10(np.mean(np.square(louder)) / np.mean(np.square(quieter)))


@pytest.fixture(scope="module")
def speech(speak):
    """At both microphones, after two seconds of silence."""
    return np.pad(speak("up go down", seed=1), (2 * RATE, 0))[:, None] * [1, 0.05]


def gain(speech, background, cleaned):
    in_word = np.abs(speech[:, 0]) > 0.01
    return decibels(background[in_word, 0], (cleaned - speech[:, 0])[in_word])


@pytest.mark.parametrize(("level", "offset", "least"), [(0.05, 0, 20), (0.05, 0.2, 20), (0.001, 0, -1)])
def test_gain_inside_words(clean, speech, level, offset, least):
    background = noise(len(speech) / RATE, level)
    assert gain(speech, background, clean(speech + background + offset)) > least


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, 1), (1, 0.3), (1, -2)])
def test_one_microphone_passes_untouched(clean, speech, gains):
    alone = speech[2 * RATE :, 0] + noise(len(speech) / RATE - 2)[:, 0]
    rounded = np.round(alone[:, None] * gains * 32768) / 32768
    np.testing.assert_allclose(clean(rounded), alone, atol=1e-4)


def test_a_word_at_the_very_start_is_kept(clean, speak):
    word = speak("up", pause=0)[400:]
    microphones = np.c_[word, 0.05 * np.roll(word, 4)] + noise(len(word) / RATE, 1e-3)
    assert decibels(word, clean(microphones) - word) > 30


@pytest.mark.parametrize("overheard", [0.05, 0.4], ids=["cardioids", "omnis"])
def test_nothing_to_cancel_does_no_harm(clean, speak, overheard):
    """Each take brings its own steady hiss from the talker's place, which a filter must not learn."""
    takes = [speak("up go", seed, pause=0.1) for seed in range(6)]
    voice = np.concatenate([np.pad(take + noise(len(take) / RATE, 0.003)[:, 1], RATE // 4) for take in takes])
    microphones = np.c_[voice, overheard * np.roll(voice, 4)] + np.random.default_rng(1).normal(
        0, 3e-5, (len(voice), 2)
    )
    assert decibels(voice, clean(microphones) - voice) > 25


def test_overheard_speech_is_learned_and_put_back(speak):
    voice = np.pad(speak("up go down " * 5, seed=1), (2 * RATE, 0))
    speech, background = np.c_[voice, 0.2 * np.roll(voice, 4)], noise(len(voice) / RATE, 0.02)
    without, with_filter = (
        gain(
            speech, background, cancel_noise(speech + background, RATE, canceller_for(RATE, "subband", crosstalk=taps))
        )
        for taps in (0, 2)
    )
    assert with_filter > without + 3


def test_digital_silence_stays_silent(clean):
    assert not clean(np.zeros((RATE, 2))).any()


UPSETS = {
    "silent reference": lambda pair, time: pair * [1, 0],
    "near-silent reference": lambda pair, time: pair * [1, 1e-3],
    "tonal reference": lambda pair, time: np.c_[pair[:, 0], 0.9 * np.sin(0.3 * time)],
    "tone in both": lambda pair, time: 0.9 * np.sin(0.3 * time[:, None] + [0, 1]),
    "DC reference": lambda pair, time: pair * [1, 0] + [0, 0.5],
    "clipping": lambda pair, time: (100 * pair).clip(-1, 1),
    "60 dB quieter": lambda pair, time: pair / 1000,
    "digital silence": lambda pair, time: 0 * pair,
    "moved loudspeaker": lambda pair, time: noise(len(time) / RATE, path=MOVED),
}


@pytest.mark.parametrize("upset", UPSETS)
def test_stays_bounded_and_locks_again_within_two_seconds(clean, upset):
    usual = noise(3)
    microphones = np.concatenate([usual, UPSETS[upset](noise(10), np.arange(10 * RATE)), usual])
    cleaned = clean(microphones)
    assert np.abs(cleaned).max() < 4 * np.abs(microphones[:, 0]).max()
    assert decibels(usual[:, 0], cleaned[-RATE : -RATE // 2]) > 15


def test_survives_samples_far_over_full_scale(clean):
    assert np.isfinite(clean(noise(2, 1e20))).all()


@pytest.mark.parametrize("kind", ["lattice", "subband"])
def test_is_as_good_after_thirty_minutes(kind, speech):
    enhancer, whole = Enhancer(canceller_for(RATE, kind), RATE), len(speech) // 128 * 128
    for seed in range(30 * 60 * RATE // whole):
        background = noise(len(speech) / RATE, seed=seed)
        cleaned = enhancer.feed((speech + background)[:whole])
    late = enhancer.stage.delay
    assert gain(speech[: whole - late], background[: whole - late], cleaned[late:]) > 20


@given(cuts=st.lists(st.integers(0, 4000), max_size=6), kind=st.sampled_from(["lattice", "subband"]))
def test_chunking_changes_nothing(cuts, kind):
    microphones, enhancer = noise(0.5), Enhancer(canceller_for(RATE, kind), RATE)
    parts = [*map(enhancer.feed, np.split(microphones, sorted(cuts))), enhancer.flush()]
    np.testing.assert_array_equal(np.concatenate(parts), cancel_noise(microphones, RATE, kind))


@pytest.mark.parametrize("kind", ["lattice", "subband"])
@pytest.mark.parametrize("rate", [11025, 48000])
def test_files_keep_their_rate_length_and_timing(tmp_path, speech, kind, rate):
    voice, background = (soxr.resample(part, RATE, rate) for part in (speech, noise(len(speech) / RATE)))
    soundfile.write(tmp_path / "in.wav", (voice + background)[:, ::-1], rate, "PCM_24")
    enhance(tmp_path / "in.wav", tmp_path / "out.wav", kind, swap=True)
    cleaned, written_rate = soundfile.read(tmp_path / "out.wav")
    assert (cleaned.shape, written_rate) == ((len(voice),), rate)
    assert gain(voice, background, cleaned) > 17


def test_a_mono_file_is_copied_with_a_warning(tmp_path, speech, caplog):
    soundfile.write(tmp_path / "in.wav", speech[:, 0], RATE, "FLOAT")
    enhance(tmp_path / "in.wav", tmp_path / "out.wav")
    np.testing.assert_allclose(soundfile.read(tmp_path / "out.wav")[0], speech[:, 0], atol=1e-6)
    assert "one channel" in caplog.text


def test_a_fault_harms_no_file(tmp_path):
    bad, old = tmp_path / "bad.wav", tmp_path / "old.wav"
    soundfile.write(bad, np.full((100, 2), np.nan), RATE, "FLOAT")
    old.write_bytes(b"kept")
    with pytest.raises(LowvqError, match=r"bad\.wav.*not finite"):
        enhance(bad, old)
    with pytest.raises(UsageError, match="did you mean 'lattice'"):
        enhance(bad, old, "latice")
    with pytest.raises(UsageError, match="is the input"):
        enhance(old, old)
    assert old.read_bytes() == b"kept"
    assert sorted(tmp_path.iterdir()) == [bad, old]
