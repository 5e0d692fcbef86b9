import json
import resource
import shutil

import numpy as np
import pytest
import soundfile

from lowvq.audio.mixing import speech_level
from lowvq.corpus.reading import read_corpus


def test_a_file_keeps_its_rate_and_gets_noise_before_and_after(cli, speak, tmp_path):
    soundfile.write(source := tmp_path / "in.wav", speech := speak("up"), 16000)
    assert cli("mix", source, "-o", tmp_path / "out.wav", "--noise", "white", "--snr", 6).status == 0
    mixed, rate = soundfile.read(tmp_path / "out.wav")
    assert (rate, len(mixed)) == (16000, len(speech) + 24000)
    assert 20 * np.log10(speech_level(speech, rate) / mixed[:16000].std()) == pytest.approx(6, abs=0.3)


def test_a_mixed_manifest_scores_as_evaluate_does(cli, toy_file, toy_folder, tmp_path):
    rows = "".join(f"{path},{path.parent.name},ann\n" for path in sorted(toy_folder.glob("*/*.wav")))
    (manifest := tmp_path / "takes.csv").write_text(f"path,text,speaker\n{rows}")
    assert cli("mix", manifest, "-o", tmp_path / "out", "--snr", -3, "--snr", 20).status == 0
    mixed = tmp_path / "out/-3dB/manifest.csv"
    assert read_corpus(mixed).takes[0] == (mixed.parent / "down/0.wav", ("down",), "ann")
    (written,) = json.loads(cli("evaluate", mixed, "-m", toy_file, "--format", "json").out)
    _, direct = json.loads(cli("evaluate", manifest, "-m", toy_file, "--snr", -3, "--format", "json").out)
    assert written["seconds"] == direct["seconds"]
    assert written["take_accuracy"] == pytest.approx(direct["take_accuracy"], abs=3)  # the files are rounded to 16 bits


def test_a_folder_is_mirrored_past_a_bad_file(cli, toy_folder, tmp_path):
    data = shutil.copytree(toy_folder / "up", tmp_path / "data/up").parent
    (data / "up/1.wav").write_bytes(b"")
    status, out, problems = cli("mix", data, "-o", tmp_path / "out")
    assert (status, "11 mixtures" in out, len(problems)) == (1, True, 1)
    assert len(list(tmp_path.glob("out/up/*.wav"))) == 11


@pytest.mark.parametrize(("source", "output"), [("up/0.wav", "up/0.wav"), (".", "."), (".", "noisy"), ("up", "x.wav")])
def test_recordings_are_never_overwritten(cli, toy_folder, source, output):
    before = {path: path.stat().st_mtime_ns for path in toy_folder.rglob("*")}
    assert cli("mix", toy_folder / source, "-o", toy_folder / output).status == 2
    assert {path: path.stat().st_mtime_ns for path in toy_folder.rglob("*")} == before


@pytest.mark.parametrize("name", ["out.wav", "out.flac"])
@pytest.mark.parametrize("missing_bytes", [10, 10000])
def test_a_disk_that_fills_up_leaves_no_file(cli, toy_folder, tmp_path, name, missing_bytes):
    args = "mix", toy_folder / "up/0.wav", "-o", (output := tmp_path / name)
    cli(*args)
    size, limits = output.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    output.unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - missing_bytes, limits[1]))
    try:
        status, _, problems = cli(*args)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, len(problems), list(tmp_path.iterdir())) == (1, 1, [])
    assert f"{name}: cannot write" in problems[0]
