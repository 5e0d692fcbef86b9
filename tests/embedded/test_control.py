"""The C's setters and its questions, against the host's stream."""

import ctypes
from dataclasses import replace

import msgspec
import numpy as np
import pytest

import lowvq
from lowvq.embedded.compiler.program import Program
from lowvq.embedded.export.host import Host
from lowvq.model.recipe import load_recipe

pytestmark = pytest.mark.needs("gcc")


class Word(ctypes.Structure):
    _fields_ = (
        ("text", ctypes.c_char_p), ("index", ctypes.c_int32), ("confidence", ctypes.c_int32),
        ("start", ctypes.c_int64), ("end", ctypes.c_int64),
    )  # fmt: skip


class Chip:
    """An export, built as a shared library. `chip.wake()` is `lowvq_wake(&state)`."""

    def __init__(self, path, program):
        self._library, self.heard = ctypes.CDLL(str(path)), []
        self.state = ctypes.create_string_buffer(program.state_bytes + 16)
        self.listener = ctypes.CFUNCTYPE(None, ctypes.POINTER(Word), ctypes.c_void_p)(self._hear)
        self.init()

    def __getattr__(self, name):
        function = getattr(self._library, f"lowvq_{name}")
        function.restype = ctypes.c_bool
        return lambda *arguments: function(self.state, *arguments)

    def _hear(self, pointer, _):
        word = pointer.contents
        self.heard.append((word.index, word.start, word.end, word.confidence))


@pytest.fixture(scope="module")
def model(toy):
    """The first word, "down", is its wake phrase, and it has the gate of today's recipe."""
    recipe = msgspec.structs.replace(toy.recipe, gate=load_recipe("net").gate)
    return (
        replace(toy, recipe=recipe)
        .with_arrays(wake_and_pause=np.array([0, -1]), confidence=toy.arrays["confidence"] / 4)
        .with_options(awake=2, words=["go"])
    )


@pytest.fixture(scope="module")
def library(model, tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("control")
    lowvq.export(model, folder)
    run("gcc", "-O1", "-shared", "-fPIC", "lowvq.c", "-o", "lowvq.so", cwd=folder)
    return folder / "lowvq.so"


@pytest.fixture
def both(model, library):
    """A chip, a host, and play(samples), which holds them to the same bits and gives the words and the rests."""
    program = Program(model.assemble())
    chip, host = Chip(library, program), Host(program)

    def play(samples):
        heard, rests = [], []
        chip.heard.clear()
        pcm = np.rint(samples * 32768).astype(np.int16)
        for block in pcm[: len(pcm) // program.block * program.block].reshape(-1, program.block):
            heard += host.feed(block)
            chip.feed(block.tobytes(), ctypes.c_size_t(len(block)), chip.listener, None)
            assert chip.state.raw.startswith(b"".join(host.memory().values()))
            assert (chip.awake(), chip.resting()) == (host.stream.awake, host.stream.state.resting[0])
            rests.append(chip.resting())
        assert chip.heard == heard
        return " ".join(model.words[index] for index, *_ in heard), rests

    return chip, host.stream, play


def hiss(seconds):
    return np.random.default_rng(0).normal(0, 1e-3, round(8000 * seconds))


def test_the_setters_steer_the_c_as_they_steer_the_host(both, model, speak):
    chip, stream, play = both
    go, up = model.words.index("go"), model.words.index("up")

    def hear(text):
        return play(np.concatenate([speak(text), hiss(0.6)]))[0]

    assert (hear("go"), chip.awake()) == ("", False)
    assert (hear("down go up"), chip.awake()) == ("down go", True)
    play(hiss(2))
    assert not chip.awake()

    chip.wake(), chip.set_active(up, True), chip.set_active(go, False)
    stream.wake(), stream.set_active("up"), stream.set_active("go", False)
    assert hear("up go") == "up"

    chip.wake(), chip.set_active(go, True), chip.set_threshold(up, 1000)
    stream.wake(), stream.set_active("go"), stream.set_threshold({"up": 1})
    assert hear("go up") == "go"


def test_it_rests_in_a_steady_sound_and_not_in_speech(both, speak):
    _, _, play = both
    assert play(hiss(3))[1][-1]
    assert not all(play(speak("down"))[1])


def test_a_setter_refuses_what_is_out_of_range_and_changes_nothing(both):
    chip, _, _ = both
    before = chip.state.raw
    assert not any(chip.set_active(word, False) or chip.set_threshold(word, 5) for word in (-1, 3))
    assert not any(chip.set_threshold(0, threshold) for threshold in (-1, 1001))
    assert chip.state.raw == before


def test_a_flush_keeps_the_settings_and_nothing_else(both):
    chip, _, _ = both
    assert chip.set_active(1, False) and chip.set_threshold(2, 700)
    settings = chip.state.raw
    chip.wake()
    chip.feed(bytes(range(200)) * 10, ctypes.c_size_t(1000), chip.listener, None)
    chip.flush(chip.listener, None)
    assert chip.state.raw == settings
