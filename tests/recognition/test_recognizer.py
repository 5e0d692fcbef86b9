import os
import struct
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from lowvq import LowvqError, Recognizer, audio
from lowvq.recognition import batch

TEXT = "up go down"


@pytest.fixture(scope="module")
def recognizer(toy_model):
    return Recognizer(toy_model())


def saved(change=lambda x: x, rate=8000, subtype=None, name="take.wav", edit=lambda data: data, **options):
    def save(folder, samples):
        path = folder / name
        soundfile.write(os.fsencode(path), change(resample_poly(samples, rate, 8000)), rate, subtype, **options)
        path.write_bytes(edit(path.read_bytes()))
        return path

    return save


def with_chunks(wav):
    body = b"WAVEbext" + struct.pack("<I", 603) + bytes(604) + wav[12:] + b"LIST\x04\0\0\0INFO"
    return b"RIFF" + struct.pack("<I", len(body)) + body


FORMS = {
    "22 kHz": saved(rate=22050),
    "192 kHz 32-bit": saved(rate=192000, subtype="PCM_32"),
    "48 kHz extensible": saved(rate=48000, subtype="PCM_24", format="WAVEX"),
    "big-endian": saved(endian="BIG"),
    "A-law": saved(subtype="ALAW"),
    "double": saved(subtype="DOUBLE"),
    "float on the int16 scale": saved(lambda x: x * 2**15, subtype="FLOAT"),
    "float on the int32 scale": saved(lambda x: x * 2**31, subtype="FLOAT"),
    **{name: saved(name=f"take.{name}", rate=16000) for name in ("flac", "aiff", "caf", "w64", "rf64", "ogg", "mp3")},
    "wrong suffix": saved(format="FLAC"),
    "spaces, accents and capitals": saved(name="Prise n°1 é.WAV"),
    "a name that is not UTF-8": saved(name=os.fsdecode(b"caf\xe9.wav")),
    "extra chunks": saved(edit=with_chunks),
    "wav from a pipe": saved(edit=lambda wav: wav[:4] + b"\xff" * 4 + wav[8:40] + b"\xff" * 4 + wav[44:]),
    "flac from a pipe": saved(name="take.flac", edit=lambda flac: flac[:22] + bytes(20) + flac[42:]),
    "cut short": saved(edit=lambda wav: wav[:-1001]),
    "40 dB quieter": saved(lambda x: x / 100, subtype="PCM_24"),
    "DC offset": saved(lambda x: x - 0.4),
    "DC offset, resampled": saved(lambda x: x / 10 + 0.4, rate=44100),
    "zeros around": saved(lambda x: np.pad(x, 16000), rate=16000),
    "words at the very edges": saved(lambda x: x[3200:-3200]),
    "opposite phase": saved(lambda x: np.c_[x, -x]),
    "dead first channel": saved(lambda x: np.c_[0 * x, x], rate=16000),
    "one live channel of eight": saved(lambda x: np.outer(x, np.arange(8) == 5)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_words(recognizer, speak, tmp_path, form):
    FORMS[form](tmp_path, speak(TEXT))
    assert [(result.text, result.error) for result in recognizer.decode_all(tmp_path)] == [(TEXT, None)]


@pytest.mark.parametrize("samples", [np.zeros(16000), np.full(16000, 0.3), np.ones(1), np.zeros(0)])
@pytest.mark.parametrize("rate", [8000, 44100])
def test_silence_gives_no_word(recognizer, samples, rate):
    assert recognizer.decode(samples, rate).words == []


def test_files_arrays_and_streams_agree(recognizer, speak, tmp_path):
    pcm = (resample_poly(speak(TEXT), 2, 1) * 32768).astype(np.int16)
    soundfile.write(path := tmp_path / "take.wav", pcm, 16000)
    stream = recognizer.stream(rate=16000)
    streamed = [word for chunk in np.array_split(pcm, 97) for word in stream.feed(chunk)] + stream.flush()
    assert streamed == recognizer.decode(path).words == recognizer.decode(pcm / 32768, rate=16000).words
    assert streamed[0].word == "up"
    assert streamed[0].start == pytest.approx(0.4, abs=0.15)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros((2, 8000)), 8000, "transpose"),
        (np.zeros(80, np.uint8), 8000, "not uint8"),
        (np.full((80, 2), np.nan), 8000, "not finite"),
        (np.zeros(80), 16, "16 Hz"),
    ],
)
def test_wrong_samples_are_refused(recognizer, samples, rate, cause):
    for call in (lambda: recognizer.decode(samples, rate), lambda: recognizer.stream(rate).feed(samples)):
        with pytest.raises(LowvqError, match=cause):
            call()


def test_a_channel_can_be_picked(toy_model, speak):
    stereo = np.c_[speak("up")[:9000], speak("down")[:9000]]
    assert [Recognizer(toy_model(), channel=channel).decode(stereo).text for channel in (0, 1)] == ["up", "down"]


def test_a_canceller_takes_two_microphones_either_way_round_or_just_one(toy_model, recognizer, speak):
    model = toy_model().with_options(canceller="subband")
    speech = np.pad(speak(TEXT), (16000, 0))
    noise = np.random.default_rng(0).normal(0, 0.2, len(speech))
    microphones = np.c_[speech + np.convolve(noise, [0, 0.6, 0.3])[:-2], noise]
    assert TEXT in Recognizer(model).decode(microphones).text
    assert TEXT not in recognizer.decode(microphones).text
    assert Recognizer(model, swap=True).decode(microphones[:, ::-1]) == Recognizer(model).decode(microphones)
    assert Recognizer(model).decode(speech) == recognizer.decode(speech)
    for gains in (1, 0), (0, 1), (1, 0.5):
        assert Recognizer(model).decode(np.outer(speech, gains)).text == TEXT


def test_results_do_not_depend_on_order_or_executor(recognizer, toy_folder, monkeypatch):
    monkeypatch.setattr(batch, "BATCH_FILES", 5)
    paths = [*sorted(toy_folder.glob("*/*.wav")), toy_folder / "missing.wav"]
    expected = list(recognizer.decode_all(paths, batch.Inline()))
    assert [result.text for result in expected[:-1]] == [path.parent.name for path in paths[:-1]]
    assert expected[-1].error == f"{paths[-1]}: No such file or directory"
    assert list(recognizer.decode_all(reversed(paths))) == expected[::-1]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert list(recognizer.decode_all(paths, pool)) == expected


def test_memory_does_not_grow_with_a_recording(recognizer, tmp_path):
    def peak(blocks):
        soundfile.write(path := tmp_path / "long.wav", np.zeros(blocks * audio.BLOCK_SAMPLES, np.int16), 16000)
        tracemalloc.start()
        recognizer.decode(path)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    recognizer.warm_up()
    assert peak(20) < 1.1 * peak(3)


@pytest.mark.parametrize("shape", [(1, 32), (2, 64), (2, 8000)])
def test_channels_first_is_refused(shape):
    recognizer = Recognizer()
    for take in recognizer.decode, recognizer.stream().feed:
        with pytest.raises(LowvqError, match="transpose"):
            take(np.zeros(shape))


def test_a_list_of_files_is_sent_to_decode_all(clips):
    with pytest.raises(LowvqError, match="decode_all"):
        Recognizer().decode(list(clips.values()))
