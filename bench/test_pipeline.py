"""Whole recognisers, through the Python API and the command line."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pocketsphinx import Decoder

import lowvq
from bench.peer import RATE, Peer
from lowvq import audio

RECIPES = ["missing-data", "net"]
LONG_SECONDS = 8 * 600
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def timed(benchmark, group, units, work, rounds=5):
    benchmark.group, benchmark.extra_info["units"] = group, units
    return benchmark.pedantic(work, rounds=rounds, warmup_rounds=1)


def python(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)], env=ONE_THREAD, text=True).splitlines()


def decode_folder(model, folder, threads):
    with ThreadPoolExecutor(threads) as pool:
        return sum(len(transcript.words) for transcript in lowvq.Recognizer(model).decode_all(folder, pool))


@pytest.mark.parametrize("recipe", RECIPES)
def test_lowvq_long_files(benchmark, models, long_files, speech, recipe):
    stages = lowvq.profile(models[recipe], speech[: 20 * RATE]).stages
    benchmark.extra_info["operations_per_frame"] = {name: stage["operations"] for name, stage in stages.items()}
    assert timed(benchmark, "long files", LONG_SECONDS, lambda: decode_folder(models[recipe], long_files, 1)) > 5000


def test_lowvq_two_cores(benchmark, models, long_files):
    assert timed(benchmark, "long files", LONG_SECONDS, lambda: decode_folder(models["net"], long_files, 2)) > 5000


def test_peer_long_files(benchmark, models, long_files):
    peer = Peer(models["missing-data"].arrays)
    assert len(timed(benchmark, "long files", LONG_SECONDS, lambda: [*map(peer.decode, long_files.iterdir())], 3)) == 8


@pytest.mark.parametrize(("recipe", "jobs"), [("missing-data", 1), ("net", 1), ("net", 2)])
def test_lowvq_command(benchmark, models, short_files, tmp_path, recipe, jobs):
    models[recipe].save(tmp_path / "model")
    command = "-m", "lowvq", "decode", short_files, "-m", tmp_path / "model", "--jobs", jobs
    assert len(timed(benchmark, "short files", 10_000, lambda: python(*command), 3)) == 10_000


def test_peer_command(benchmark, models, short_files, tmp_path):
    np.savez(tmp_path / "tables.npz", **models["missing-data"].arrays)
    command = "-m", "bench.peer", tmp_path / "tables.npz", short_files
    assert len(timed(benchmark, "short files", 10_000, lambda: python(*command), 2)) == 10_000


def test_lowvq_clips(benchmark, models, digit_files):
    recognizer, sounds = lowvq.Recognizer(models["net"]), [audio.read(path, RATE) for path in digit_files]
    assert all(timed(benchmark, "clips", len(sounds), lambda: [recognizer.decode(sound).text for sound in sounds], 20))


def test_pocketsphinx_clips(benchmark, models, digit_files):
    decoder = Decoder(lm=None, loglevel="FATAL")
    decoder.add_jsgf_string("digits", f"#JSGF V1.0; grammar digits; public <s> = ({' | '.join(models['net'].words)})+;")
    decoder.activate_search("digits")
    sounds = [(32767 * audio.read(path, 16000)).astype("<i2").tobytes() for path in digit_files]

    def hear(sound):
        decoder.start_utt()
        decoder.process_raw(sound, full_utt=True)
        decoder.end_utt()
        return decoder.hyp()

    assert any(timed(benchmark, "clips", len(sounds), lambda: [*map(hear, sounds)], 3))


@pytest.mark.parametrize("recipe", RECIPES)
def test_lowvq_stream(benchmark, models, speech, recipe):
    recognizer, chunks = lowvq.Recognizer(models[recipe]), speech[: 30 * RATE].reshape(-1, RATE // 100)

    def listen():
        stream = recognizer.stream(RATE)
        return [word for chunk in chunks for word in stream.feed(chunk)]

    assert len(timed(benchmark, "stream", 30, listen)) > 20


def test_lowvq_one_file(benchmark, digit_files):
    assert len(timed(benchmark, "start-up", 1, lambda: python("-m", "lowvq", "decode", digit_files[0]), 9)) == 1


def test_import_numba(benchmark):
    assert timed(benchmark, "start-up", 1, lambda: python("-c", "import numba"), 9) == []
