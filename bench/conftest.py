"""The material to time on, and the table of ratios that ends a run."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from threadpoolctl import threadpool_limits

from bench import kept, ratios
from bench.pages import publish
from lowvq import audio
from lowvq.audio.mixing import coloured_noise, mix
from lowvq.corpus.reading import read_corpus

RATE = 8000


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, default=Path(__file__).parent.parent.parent / "shared/corpus")
    parser.addoption("--models", type=Path, help=kept.MODELS_HELP)
    parser.addoption("--publish", action="store_true", help="put the table into docs/speed.md")


def pytest_terminal_summary(terminalreporter, config):
    results = {run.name: run for run in config._benchmarksession.benchmarks if run}
    seconds = {name: run.stats.median / run.extra_info["units"] for name, run in results.items()}
    text = ratios.report(seconds, {name: run.extra_info.get("accuracy", "") for name, run in results.items()})
    for name, run in results.items():
        for stage, counts in run.extra_info.get("operations_per_frame", {}).items():
            terminalreporter.write_line(f"{name}: {sum(counts.values()):,.0f} operations a frame in {stage}")
    if config.getoption("--publish"):
        publish("speed.md", "ratios", text)
    else:
        terminalreporter.write_line(text)


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def corpus(request):
    if not (folder := request.config.getoption("--corpus")).is_dir():
        pytest.skip("needs speech: make bench CORPUS=folder")
    return folder


@pytest.fixture(scope="session")
def models(corpus, request):
    """The digits' model of each recipe. Only those that are asked for are trained."""

    class Models(dict):
        def __missing__(self, recipe):
            return self.setdefault(recipe, kept.model_for(corpus, "digits-en", recipe, request.config.option.models))

    return Models()


@pytest.fixture(scope="session")
def digit_takes(corpus):
    return read_corpus(corpus / "digits-en/test.csv").takes


@pytest.fixture(scope="session")
def strings(digit_takes):
    """The test speakers' digit strings, at one level, 18 dB over pink noise."""
    clean = [0.3 * (sound := audio.read(take.path, RATE)) / np.abs(sound).max() for take in digit_takes]
    noisy = mix(np.concatenate(clean), coloured_noise("pink", RATE), 18, RATE, np.random.default_rng(0))
    return np.split(noisy, np.cumsum([len(sound) for sound in clean])[:-1])


@pytest.fixture(scope="session")
def speech(strings):
    return np.concatenate(strings)


@pytest.fixture(scope="session")
def long_files(speech, tmp_path_factory):
    """Eight files of ten minutes."""
    folder = tmp_path_factory.mktemp("long")
    for number in range(8):
        soundfile.write(folder / f"{number}.wav", np.resize(np.roll(speech, 999 * number), 600 * RATE), RATE)
    return folder


@pytest.fixture(scope="session")
def short_files(speech, tmp_path_factory):
    """10,000 files of one second."""
    folder = tmp_path_factory.mktemp("short")
    for number, start in enumerate(np.random.default_rng(0).integers(len(speech) - RATE, size=10_000)):
        soundfile.write(folder / f"{number}.wav", speech[start : start + RATE], RATE)
    return folder
