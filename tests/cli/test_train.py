import json
import resource
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import lowvq
from lowvq.model.base import load_base


@pytest.fixture
def data(toy_folder, tmp_path):
    return shutil.copytree(toy_folder, tmp_path / "data")


def test_train_warns_of_bad_takes_and_saves_a_model(cli, data, tmp_path):
    soundfile.write(data / "up/silent.wav", np.zeros(8000), 8000)
    (data / "go/broken.wav").touch()
    status, out, problems = cli("train", data, "-o", model := tmp_path / "new/toy.lowvq", "--recipe", "missing-data")
    assert status == 0
    assert "3 words: down, go, up" in out and "That flatters" in out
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

    monkeypatch.setattr("lowvq.train", train)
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
    assert all(
        fact in out for fact in ("from its takes", "8,000 Hz", "9 held-out takes from 2 speakers: 88.9%", "[up]")
    )
    assert json.loads(cli("info", "--format", "json").out)["words"] == list(lowvq.load("digits").words)


def test_typed_words_make_a_model_without_jax(start, cli, tmp_path):
    (credits := tmp_path / "credits.txt").write_text("Words by Zoë\n", encoding="utf-8-sig")
    typed = "--wake", "Hey Lantern", "--words", "lights on,zymo=Z AY M OW", "--words", "go,no"
    running = start("train", *typed, "--credits", credits, "-o", model := tmp_path / "m", python=("-X", "importtime"))
    status, out, lines = running.finish()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert status == 0 and "5 words: Hey Lantern, lights on, zymo, go, no" in out
    assert "numpy" in imported and not imported & {"jax", "optax", "sklearn"}
    assert any("so short" in line and "'go', 'no'" in line for line in lines)
    shown = cli("info", model).out
    assert all(fact in shown for fact in ("Hey Lantern (wake)", "L AY T S AA N", "Z AY M OW", "Words by Zoë"))
    assert lowvq.load(model).credits == f"Words by Zoë\n\n{load_base('english').credits}"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--words", "свет"), "record the word"),
        (("--wake", "hey lantern", "--background", "gone"), "needs 10 s"),
        (("--words", "stop", "--base", "gone"), "no such file or bundled base"),
        ((), "nothing to learn"),
    ],
)
def test_a_refusal_names_its_cause_and_saves_nothing(cli, tmp_path, options, cause):
    status, _, problems = cli("train", *options, "-o", tmp_path / "m")
    assert status and cause in problems[-1]
    assert not list(tmp_path.iterdir())


def test_a_room_is_refused_by_a_recipe_that_cannot_learn_it(cli, toy_folder, tmp_path):
    status, _, problems = cli("train", toy_folder, "--recipe", "missing-data", "--room", "car", "-o", tmp_path / "m")
    assert status == 2 and "no use for a room" in problems[-1]


def test_a_model_that_misses_its_budget_is_saved_and_exits_with_1(cli, toy_model, tmp_path, monkeypatch):
    def train(*_, **__):
        raise lowvq.OverBudgetError("it needs --ram 9KiB", toy_model())

    monkeypatch.setattr("lowvq.train", train)
    done = cli("train", "data", "--ram", "8KiB", "-o", model := tmp_path / "toy.lowvq")
    assert (done.status, done.problems) == (1, ["lowvq: it needs --ram 9KiB"])
    assert lowvq.load(model).words == toy_model().words
