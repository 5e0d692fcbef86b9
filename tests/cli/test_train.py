import json
import resource
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import lowvq


@pytest.fixture
def data(toy_folder, tmp_path):
    return shutil.copytree(toy_folder, tmp_path / "data")


def test_train_warns_of_bad_takes_and_saves_a_model(cli, data, tmp_path):
    soundfile.write(data / "up/silent.wav", np.zeros(8000), 8000)
    (data / "go/broken.wav").touch()
    status, out, problems = cli("train", data, "-o", model := tmp_path / "new/toy.lowvq", "--recipe", "missing-data")
    assert status == 0
    assert "3 words: down, go, up" in out
    assert all(any(name in line for line in problems) for name in ("silent.wav", "broken.wav"))
    assert cli("decode", data / "up/0.wav", "-m", model).out.endswith("up\n")


def test_a_refused_run_leaves_the_old_model(cli, data, tmp_path):
    (model := tmp_path / "toy.lowvq").write_text("old")
    (data / "stop").mkdir()
    shutil.copy(data / "up/0.wav", data / "stop")
    status, _, problems = cli("train", data, "-o", model)
    assert (status, len(problems), model.read_text()) == (1, 1, "old")
    assert "too few takes of 'stop'" in problems[0]


def test_a_disk_that_fills_up_leaves_the_old_model(cli, toy_model, tmp_path, monkeypatch):
    (model := tmp_path / "toy.lowvq").write_text("old")
    trained, limits = toy_model(), resource.getrlimit(resource.RLIMIT_FSIZE)

    def train(*_, **__):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        return trained

    monkeypatch.setattr("lowvq.training.train", train)
    try:
        done = cli("train", "data", "-o", model)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done == (1, "", [f"lowvq: {model}: cannot write: File too large"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_info_describes_a_model(cli, toy_model, tmp_path):
    held_out = {"speakers": 2, "takes": 9, "accuracy": {"clean": 88.9}, "confusions": [["[up]", "", 1]]}
    replace(toy_model(), notes={"held_out": held_out}).save(path := tmp_path / "toy.lowvq")
    out = cli("info", path).out
    assert all(fact in out for fact in ("down, go, up", "8,000 Hz", "9 held-out takes from 2 speakers: 88.9%", "[up]"))
    assert json.loads(cli("info", "--format", "json").out)["words"] == list(lowvq.load("digits").words)
