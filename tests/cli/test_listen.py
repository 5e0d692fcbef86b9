import io
import json
import os
import signal
import sys
from ctypes.util import find_library
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

import lowvq
from lowvq.audio.microphone import read_pcm


def pcm(samples):
    return (samples * 32768).astype("<i2").tobytes()


@pytest.fixture
def listen(cli, toy_file, monkeypatch):
    def listen(data, *options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return cli("listen", "-m", toy_file, *options)

    return listen


def words_of(done):
    return [line.split("\t")[0] for line in done.out.splitlines()]


def test_a_word_is_printed_while_the_pipe_is_still_open(start, toy_file, speak):
    process = start("listen", "-m", toy_file, "--format", "jsonl", bufsize=0)
    process.stdin.write(pcm(speak("up", pause=1)))
    assert json.loads(process.stdout.readline())["word"] == "up"
    status, out, problems = process.finish(pcm(speak("down")[:-3200]))
    assert (status, json.loads(out)["word"], problems) == (0, "down", [])


def test_reads_that_split_a_sample_lose_nothing():
    class Trickle(io.BytesIO):
        def read1(self, size):
            return self.read(3)

    samples = np.arange(-50, 50, dtype="<i2").reshape(-1, 2)
    np.testing.assert_array_equal(np.concatenate(list(read_pcm(Trickle(samples.tobytes() + b"x"), 2))), samples)


def test_rate_and_channels(listen, speak):
    sound = resample_poly(speak("go up"), 6, 1)
    assert words_of(listen(pcm(np.c_[sound, sound]), "--rate", 48000, "--channels", 2)) == ["go", "up"]


@pytest.mark.parametrize("rate", [16000, 48000])
def test_another_rate_makes_a_word_under_20_ms_later(listen, toy_model, speak, monkeypatch, rate):
    sound, stream = speak("up", pause=1), lowvq.Recognizer(toy_model()).stream()
    needed = next(end for end in range(80, len(sound), 80) if stream.feed(sound[end - 80 : end]))
    monkeypatch.setattr("lowvq.recognition.recognizer.LiveStream.flush", lambda self: [])
    assert words_of(listen(pcm(resample_poly(sound[: needed + 159], rate, 8000)), "--rate", rate)) == ["up"]


def test_only_the_active_words_are_heard(listen, speak):
    assert set(words_of(listen(pcm(speak("go up down")), "--words", "Up, down"))) == {"up", "down"}
    status, _, problems = listen(b"", "--words", "dwon")
    assert (status, "did you mean 'down'" in problems[0]) == (2, True)


def test_a_shorter_delay_reports_a_word_sooner(listen, speak, monkeypatch):
    monkeypatch.setattr("lowvq.recognition.recognizer.LiveStream.flush", lambda self: [])
    sound = pcm(speak("up", pause=0.8))
    assert [words_of(listen(sound, "--delay", delay)) for delay in (0.1, 1.5)] == [["up"], []]


def test_a_wav_file_is_not_taken_for_raw_samples(listen, toy_folder):
    status, _, problems = listen((toy_folder / "up/0.wav").read_bytes())
    assert (status, "file header" in problems[0]) == (2, True)


@pytest.mark.skipif(sys.platform != "linux" or not find_library("portaudio"), reason="needs ALSA and PortAudio")
def test_a_virtual_microphone(start, toy_file, speak, tmp_path):
    pytest.importorskip("sounddevice")
    (tmp_path / "sound.raw").write_bytes(pcm(resample_poly(speak("down up", pause=1), 2, 1)))
    (tmp_path / "alsa.conf").write_text(
        f'pcm.default {{ type file slave.pcm {{ type null }} file "/dev/null" infile "{tmp_path}/sound.raw" }}'
    )
    alsa = os.environ | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    process = start("listen", "-m", toy_file, "--device", "def", "--rate", 16000, env=alsa)
    assert [process.stdout.readline().split(b"\t")[0] for _ in range(2)] == [b"down", b"up"]
    process.send_signal(signal.SIGINT)
    status, _, problems = process.finish()
    assert (status, problems) == (130, ["lowvq: listening to default at 16,000 Hz; Ctrl-C stops"])

    status, _, problems = start("listen", "-m", toy_file, "--device", "studio", env=alsa).finish()
    assert (status, problems) == (1, ["lowvq: no one microphone matches 'studio'; input devices: 0 'default'"])


def test_a_wake_phrase_is_printed_like_any_word(listen, waking, speak, tmp_path):
    replace(waking, words=("hey there", "go", "up")).save(path := tmp_path / "wake.lowvq")
    assert words_of(listen(pcm(speak("down up go")), "-m", path, "--words", "go")) == ["hey there", "go"]
