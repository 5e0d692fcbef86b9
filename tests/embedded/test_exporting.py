import errno
import os
import re
from dataclasses import replace
from importlib.metadata import version
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

import lowvq
from bench.stand_ins import METHODS, stand_in
from lowvq.embedded.export import names
from lowvq.errors import LowvqError, UsageError
from lowvq.recognition.stream import Stream

pytestmark = pytest.mark.needs("make", "gcc")
FORMATS = Path(__file__).parents[1] / "formats"
ODD_WORDS = ('say "hi"', "*/", "نعم", "what??/", "back\\", "%s%n", "{{ name }}", "count", "two\nlines", "caf\udce9")
CREDITS = (
    "© Zoë, CC BY-SA 4.0 */\n#error in the credits\n*\\\n/ ??/\n{{ name }} $(shell false) \0\r\u202e /* the end \\"
)


def words_heard(make_test):
    return int(re.search(r"passed: \d+ frames and (\d+) word", make_test)[1])


@pytest.mark.parametrize(
    ("path", "options"),
    [
        *((path.name, {}) for path in sorted(FORMATS.glob("*.lowvq"))),
        ("1-two-mic-mfcc.lowvq", {"canceller": "subband"}),
        *(("1-missing-data.lowvq", {"method": method}) for method in METHODS),
    ],
    ids=str,
)
def test_the_c_is_clean_and_hears_a_word_with_pythons_bits(path, options, tmp_path, run, strict, sanitizers, clang):
    lowvq.export(lowvq.load(FORMATS / path).with_options(**options), tmp_path)
    assert words_heard(run("make", "-C", tmp_path, "test", "CC=gcc", f"CFLAGS={' '.join(strict + sanitizers)}")) > 0
    run(*clang, *strict, "-c", "lowvq.c", cwd=tmp_path)


@pytest.mark.parametrize("name", ["digits", "commands"])
def test_the_self_test_of_a_bundled_model_hears_a_word_and_is_the_same_each_time(name, tmp_path, run):
    model = lowvq.load(name)
    first = {path: path.read_text() for path in lowvq.export(model, tmp_path, words=model.words[-1:])}
    assert {path: path.read_text() for path in lowvq.export(model, tmp_path, words=model.words[-1:])} == first
    assert words_heard(run("make", "-C", tmp_path, "test", "CFLAGS=")) > 0


def test_the_self_test_hears_a_word_even_if_no_sound_reaches_the_models_threshold(toy, tmp_path, run):
    weights = np.zeros_like(toy.arrays["confidence"])
    lowvq.export(toy.with_arrays(confidence=weights).with_options(threshold=0.9), tmp_path, words=["go"])
    assert words_heard(run("make", "-C", tmp_path, "test", "CFLAGS=")) > 0


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_listen_hears_what_python_hears_and_needs_no_library(compiler, toy, speak, tmp_path, run, strict, clang):
    lowvq.export(toy, tmp_path)
    command = " ".join(clang) if compiler == "clang" else compiler
    run("make", "-C", tmp_path, "listen", "test", f"CC={command}", f"CFLAGS=-O2 -ffreestanding {' '.join(strict)}")
    samples = np.rint(speak("up go down go") * 32768).astype(np.int16)
    stream = Stream(toy.assemble())
    expected = [f"{w.word} {w.start:.3f} {w.end:.3f} {w.confidence:.3f}" for w in stream.feed(samples) + stream.flush()]
    assert len(expected) == 4
    assert run(tmp_path / "listen", input=samples.tobytes()).splitlines() == expected
    assert run(tmp_path / "listen", input=b"") == ""
    symbols = [line.split()[-2:] for line in run("nm", tmp_path / "lowvq.o").splitlines()]
    compilers_own = {"memcpy", "memmove", "memset", "_GLOBAL_OFFSET_TABLE_", "__stack_chk_fail"}
    assert {name for kind, name in symbols if kind == "U"} - compilers_own <= {"sqrtf"}
    assert not [name for kind, name in symbols if kind in "bBC"]


@pytest.mark.parametrize("rate", [16000, 24000, 48000])
def test_at_the_microphones_rate_it_hears_the_words_in_time_under_a_whistle(
    rate, toy, speak, tmp_path, run, strict, sanitizers
):
    lowvq.export(toy, tmp_path, input_rate=rate)
    assert words_heard(run("make", "-C", tmp_path, "listen", "test", f"CFLAGS={' '.join(strict + sanitizers)}")) > 0
    expected = lowvq.Recognizer(toy).decode(speech := speak("up go down"), rate=8000).words
    faster = resample_poly(speech, rate, 8000)
    faster += speech.std() * np.sin(2 * np.pi * 6500 / rate * np.arange(len(faster))) * np.hanning(len(faster))
    lines = run(tmp_path / "listen", input=(faster * 32768).astype(np.int16).tobytes()).splitlines()
    assert [line.split()[0] for line in lines] == ["up", "go", "down"]
    assert [float(line.split()[2]) for line in lines] == pytest.approx([word.end for word in expected], abs=0.1)


def test_two_microphones_are_decimated_too(tmp_path, run, strict, sanitizers):
    lowvq.export(lowvq.load(FORMATS / "1-two-mic-mfcc.lowvq"), tmp_path, input_rate=44100)
    assert words_heard(run("make", "-C", tmp_path, "test", f"CFLAGS={' '.join(strict + sanitizers)}")) > 0


@pytest.mark.parametrize("rate", [44100, 4000, 0, -16000, 8000 * 13, 16000.5])
def test_a_rate_that_the_decimator_cannot_take_is_refused(rate, toy, tmp_path):
    with pytest.raises(UsageError, match="whole multiple"):
        lowvq.export(toy, tmp_path, input_rate=rate)


def test_make_test_fails_when_the_c_is_wrong(toy, tmp_path, run):
    lowvq.export(toy, tmp_path, input_rate=16000)
    source = tmp_path / "lowvq.c"
    source.write_text(source.read_text().replace("#define OLDER_FIRST 402", "#define OLDER_FIRST 403"))
    with pytest.raises(AssertionError, match=r"FAILED: in frame \d+, state\.\S+ differs"):
        run("make", "-C", tmp_path, "test", "CFLAGS=")


@pytest.mark.parametrize("flag", ["-ffast-math", "-funsafe-math-optimizations"])
def test_a_model_with_floats_refuses_flags_that_change_them(flag, tmp_path, run):
    if flag != "-ffast-math" and int(run("gcc", "-dumpversion").split(".")[0]) < 12:
        pytest.skip("needs GCC 12, the first to announce this flag")
    lowvq.export(lowvq.load(FORMATS / "1-missing-data.lowvq"), tmp_path)
    with pytest.raises(AssertionError, match="each float operation as written"):
        run("gcc", flag, "-E", "lowvq.c", "-o", "lowvq.i", cwd=tmp_path)


def test_two_models_link_together_and_any_word_or_credit_stays_text(toy, tmp_path, run, strict):
    odd = replace(stand_in("net"), words=ODD_WORDS, credits=CREDITS)
    lowvq.export(odd, tmp_path, name="odd")
    for file in "odd.h", "odd.c", "NOTICE":
        text = (tmp_path / file).read_text(encoding="utf-8")
        assert all(part in text for part in ("© Zoë, CC BY-SA 4.0", "the end", odd.digest, version("lowvq")))
    lowvq.export(toy, tmp_path, name="other")
    (tmp_path / "both.c").write_text("""
        #include <stdio.h>
        #include "odd.h"
        #include "other.h"
        int main(void) {
            static odd_state first; static other_state second;
            odd_init(&first); other_init(&second);
            for (int i = 0; i < ODD_WORD_COUNT; i++) printf("%s|", odd_words[i]);
            printf("%s|%s|%s", odd_words[ODD_WORD_SAY_HI], other_words[OTHER_WORD_GO], ODD_MODEL_DIGEST);
            return 0;
        }
    """)
    run("gcc", *strict, "both.c", "odd.c", "other.c", "-lm", "-o", "both", cwd=tmp_path)
    assert run(tmp_path / "both").split("|") == [*ODD_WORDS[:-1], "café", 'say "hi"', "go", odd.digest]


def test_each_word_has_an_enumerator_of_its_own():
    words = "lights on", "lights-on", "Éteins", "count", "نعم", "4", "lights on 1"
    assert names.enumerators(words) == ["LIGHTS_ON", "LIGHTS_ON_1", "ETEINS", "COUNT_3", "4", "4_5", "LIGHTS_ON_1_6"]


def test_any_name_that_could_collide_compiles(toy, tmp_path, run, strict):
    """The names tried are all those that would turn one of the export's own into a name that the C already has."""
    text = "".join(
        path.read_text() for path in lowvq.export(toy, tmp_path, input_rate=48000) if path.suffix[1:] in ("c", "h")
    )
    used = set(re.findall(r"\w+", text))
    endings = {name[len("lowvq") :] for name in used if name.lower().startswith("lowvq_")}
    starts = {name.removesuffix(ending).lower() for name in used for ending in endings if name.endswith(ending)}
    risky = sorted(start for start in starts if re.fullmatch(r"(?!lowvq)[a-z]\w*", start))
    assert "check" in risky
    for name in [*risky, "stdio", "listen", "int"]:
        lowvq.export(toy, tmp_path, name, input_rate=48000)
        run("gcc", *strict, "-fsyntax-only", f"{name}.c", "main.c", "test.c", cwd=tmp_path)


def test_the_interface_keeps_its_name_and_text_is_left_alone():
    source = f'{names.INTERFACE}a_word(); a_word("a_word"); /* a_word */ {names.COMPILER}a_word; a_word_;'
    assert names.settled({"a.c": source}) == {"a.c": 'a_word(); a_word_("a_word"); /* a_word */ a_word___; a_word__;'}


@pytest.mark.parametrize("name", ["", "2nd", "my model", "../up", "main"])
def test_a_name_must_suit_c(name, toy, tmp_path):
    with pytest.raises(UsageError, match="cannot name the C"):
        lowvq.export(toy, tmp_path, name)


def test_only_the_stages_in_use_are_exported(tmp_path):
    lowvq.export(lowvq.load(FORMATS / "1-missing-data.lowvq").with_options(method="baseline"), tmp_path)
    files = set(re.findall(r"/\* (\w+)\.py: ", (tmp_path / "lowvq.c").read_text()))
    assert {"fft", "vq", "viterbi"} <= files
    assert not files & {"lattice", "network", "weighted", "bounded", "cepstrum", "decimator"}


def test_export_replaces_no_file_that_it_did_not_write(toy, tmp_path):
    lowvq.export(toy, tmp_path)
    (tmp_path / "Makefile").write_text("mine")
    (tmp_path / "lowvq.c").unlink()
    with pytest.raises(LowvqError, match="Makefile: was not written by lowvq export"):
        lowvq.export(toy, tmp_path)
    assert (tmp_path / "Makefile").read_text() == "mine"
    assert not (tmp_path / "lowvq.c").exists()


@pytest.mark.parametrize("step", ["os.fsync", "os.replace"])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()], ids=repr)
def test_a_failed_export_leaves_every_file_as_it_was(step, fault, toy, tmp_path, monkeypatch):
    lowvq.export(toy, tmp_path)
    (tmp_path / "lowvq.c").unlink()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    real, calls = getattr(os, step.removeprefix("os.")), count()

    def fail_the_fifth(*arguments, **options):
        if next(calls) == 4:
            raise fault
        return real(*arguments, **options)

    monkeypatch.setattr(step, fail_the_fifth)
    with pytest.raises((LowvqError, KeyboardInterrupt)):
        lowvq.export(toy, tmp_path, input_rate=16000)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
