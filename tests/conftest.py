import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import settings
from scipy.signal import istft, sawtooth, stft

import lowvq

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")

RATE = 8000
CLIPS = Path(lowvq.__file__).parent / "clips"
# Made-up words: where the first and the second formant start and end, in Hz.
TOY_WORDS = {"down": (750, 300, 1900, 800), "go": (400, 450, 800, 1000), "up": (300, 750, 2400, 1300)}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail any test that would be skipped.")


def pytest_runtest_setup(item):
    """`@pytest.mark.needs("sox", "make")` skips a test where one of those programs is not on the PATH."""
    if missing := [name for mark in item.iter_markers("needs") for name in mark.args if not shutil.which(name)]:
        pytest.skip(f"needs {', '.join(missing)}")


def _failed_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failed_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_skipped((yield), collector.config)


def toy_word(word, rng):
    """A buzz through two gliding formants, with a pitch, length and vocal tract of its own."""
    time = np.arange(int(RATE * rng.uniform(0.35, 0.5))) / RATE
    hz, times, spectra = stft(sawtooth(2 * np.pi * rng.uniform(100, 180) * time), RATE, nperseg=128)
    glides = np.reshape(TOY_WORDS[word], (2, 2)) * rng.uniform(0.95, 1.05)
    formants = [np.linspace(start, end, len(times)) for start, end in glides]
    gain = sum(formant / (1 + ((hz[:, None] - formant) / 80) ** 2) for formant in formants)
    sound = istft(spectra * gain, RATE)[1][: len(time)] * np.abs(np.sin(np.pi * time / time[-1])) ** 0.5
    return 0.3 * sound / np.abs(sound).max()


@pytest.fixture(scope="session")
def speak():
    """speak("up go", seed=0, pause=0.4) gives toy words at 8 kHz, in faint hiss."""

    def speak(text, seed=0, pause=0.4):
        rng = np.random.default_rng(seed)
        silence = np.zeros(int(RATE * pause))
        sound = np.concatenate([silence, *(part for word in text.split() for part in (toy_word(word, rng), silence))])
        return (sound + rng.normal(0, 3e-4, len(sound))).astype(np.float32)

    return speak


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory, speak):
    """A folder per toy word, with twelve takes each."""
    folder = tmp_path_factory.mktemp("toy")
    for number, word in enumerate(TOY_WORDS):
        (folder / word).mkdir()
        for take in range(12):
            soundfile.write(folder / word / f"{take}.wav", speak(word, seed=100 * (number + 1) + take), RATE)
    return folder


@pytest.fixture(scope="session")
def toy_model(toy_folder):
    """toy_model(recipe) is trained on the toy words, once."""
    return cache(lambda recipe="missing-data": lowvq.train(toy_folder, recipe=recipe))


@pytest.fixture(scope="session")
def clips():
    """The bundled clips of synthetic digits, by the text in their names."""
    return {path.stem.replace("-", " "): path for path in sorted(CLIPS.glob("*.wav"))}


@pytest.fixture(scope="session")
def corpus():
    folder = Path(__file__).parent.parent.parent / "shared/corpus"
    if not folder.is_dir():
        pytest.skip("needs the corpus beside the project")
    return folder


@pytest.fixture(scope="session")
def waking(toy_model):
    """The toy model, with "down" as its wake phrase for two seconds. It is never sure of a word."""
    doubting = toy_model().arrays["confidence"] / 8
    return toy_model().with_arrays(wake_and_pause=np.array([0, -1]), confidence=doubting).with_options(awake=2)


@pytest.fixture(scope="session")
def sleeping(waking):
    """No sound wakes it."""
    return waking.with_options(threshold={"down": 1})
