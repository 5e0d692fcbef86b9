import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import lowvq
from bench.stand_ins import METHODS, stand_in
from lowvq.errors import LowvqError, UsageError
from lowvq.recognition.stream import Stream
from lowvq.settings import bundled

ODD_WORDS = ('say "hi"', "*/", "نعم", "what??/", "back\\", "%s%n", "{{ name }}", "é1", "two\nlines")


@pytest.fixture(scope="module")
def digits():
    return lowvq.load("digits")


@pytest.mark.parametrize(
    "variant",
    [*bundled("recipes"), "two-mic-mfcc canceller=subband", *(f"missing-data method={method}" for method in METHODS)],
)
def test_the_c_is_clean_and_gives_pythons_bits(variant, tmp_path, run, strict, sanitizers):
    lowvq.export(stand_in(variant), tmp_path)
    assert "passed" in run("make", "-C", tmp_path, "test", "CC=gcc", f"CFLAGS={' '.join(strict + sanitizers)}")
    run("clang", *strict, "-fsyntax-only", "lowvq.c", "main.c", "test.c", cwd=tmp_path)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_listen_hears_what_python_hears_and_needs_no_library(compiler, digits, clips, tmp_path, run, strict):
    lowvq.export(digits, tmp_path)
    run("make", "-C", tmp_path, "listen", "test", f"CC={compiler}", f"CFLAGS=-O2 -ffreestanding {' '.join(strict)}")
    samples = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in clips.values()])
    stream = Stream(digits.assemble())
    expected = [f"{w.word} {w.start:.3f} {w.end:.3f} {w.confidence:.3f}" for w in stream.feed(samples) + stream.flush()]
    assert len(expected) > 5
    assert run(tmp_path / "listen", input=samples.tobytes()).splitlines() == expected
    assert run(tmp_path / "listen", input=b"") == ""
    symbols = [line.split()[-2:] for line in run("nm", tmp_path / "lowvq.o").splitlines()]
    compilers_own = {"memcpy", "memmove", "memset", "_GLOBAL_OFFSET_TABLE_", "__stack_chk_fail"}
    assert {name for kind, name in symbols if kind == "U"} - compilers_own <= {"sqrtf"}
    assert not [name for kind, name in symbols if kind in "bBC"]


def test_make_test_fails_when_the_c_is_wrong(digits, tmp_path, run):
    lowvq.export(digits, tmp_path)
    source = tmp_path / "lowvq.c"
    source.write_text(source.read_text().replace("#define DB_PER_OCTAVE 3.0103f", "#define DB_PER_OCTAVE 3.010301f"))
    with pytest.raises(AssertionError, match=r"FAILED: in frame \d+, state.pipeline.tracker differs"):
        run("make", "-C", tmp_path, "test", "CFLAGS=")


def test_two_models_link_together_and_any_word_stays_a_string(digits, tmp_path, run, strict):
    odd = replace(digits, words=ODD_WORDS + digits.words[len(ODD_WORDS) :])
    lowvq.export(odd, tmp_path, name="odd")
    lowvq.export(stand_in("net"), tmp_path, name="other")
    (tmp_path / "both.c").write_text("""
        #include <stdio.h>
        #include "odd.h"
        #include "other.h"
        int main(void) {
            static odd_state first; static other_state second;
            odd_init(&first); other_init(&second);
            for (int i = 0; i < ODD_WORD_COUNT; i++) printf("%s|", odd_words[i]);
            return 0;
        }
    """)
    run("gcc", *strict, "both.c", "odd.c", "other.c", "-lm", "-o", "both", cwd=tmp_path)
    assert tuple(run(tmp_path / "both").split("|")[:-1]) == odd.words


def test_only_the_stages_in_use_are_exported(tmp_path):
    lowvq.export(stand_in("missing-data method=baseline"), tmp_path)
    files = set(re.findall(r"/\* (\w+)\.py: ", (tmp_path / "lowvq.c").read_text()))
    assert {"fft", "vq", "viterbi"} <= files
    assert not files & {"lattice", "network", "weighted", "bounded", "cepstrum"}


def test_export_replaces_its_own_files_and_no_others(digits, tmp_path):
    first = {path: path.read_text() for path in lowvq.export(digits, tmp_path)}
    assert {path: path.read_text() for path in lowvq.export(digits, tmp_path)} == first
    (tmp_path / "Makefile").write_text("mine")
    (tmp_path / "lowvq.c").unlink()
    with pytest.raises(LowvqError, match="Makefile: was not written by lowvq export"):
        lowvq.export(digits, tmp_path)
    assert (tmp_path / "Makefile").read_text() == "mine"
    assert not (tmp_path / "lowvq.c").exists()


@pytest.mark.parametrize("name", ["", "2nd", "my model", "../up", "main"])
def test_a_name_must_suit_c(name, digits, tmp_path):
    with pytest.raises(UsageError, match="cannot name the C"):
        lowvq.export(digits, tmp_path, name)
