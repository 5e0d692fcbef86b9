from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from lowvq import LowvqError, Word, evaluate
from lowvq.corpus.reading import Take, read_corpus
from lowvq.evaluation import Condition, Tally


def test_accuracy_falls_with_the_snr(toy_model, toy_folder):
    result = evaluate(toy_model(), toy_folder, noises=["white", "pink"], snrs=[40, -20])
    accuracy = [result.pooled(**which).score.word_accuracy for which in ({"noisy": False}, {"snr": 40}, {"snr": -20})]
    assert accuracy[0] == 100
    assert accuracy[1] > 90
    assert accuracy[2] < 30
    assert [(row["noise"], row["snr"], row["takes"]) for row in result.rows()][:2] == [
        ("clean", None, 36),
        ("white", 40, 36),
    ]
    assert result.table()[1][-1][1] == "all noisy"


def test_the_order_of_takes_changes_nothing(toy_model, toy_folder):
    takes = read_corpus(toy_folder).takes
    forward, backward = (evaluate(toy_model(), order, snrs=[-3]) for order in (takes, takes[::-1]))
    assert forward.rows() == backward.rows()
    assert forward.pooled().worst == backward.pooled().worst != []


def test_texts_are_matched_to_the_vocabulary(toy_model, speak, tmp_path, caplog):
    soundfile.write(path := tmp_path / "take.wav", speak("up go"), 8000)
    model = replace(toy_model(), words=("down", "go on", "up"))
    takes = [Take(path, ("UP", "please", "go", "on")), Take(tmp_path / "missing.wav", ("up",))]
    result = evaluate(model, takes)
    assert (result.pooled().score.words, result.pooled().score.errors) == (2, 0)
    assert "'please'" in caplog.text
    assert result.errors == [f"{takes[1].path}: No such file or directory"]
    with pytest.raises(LowvqError, match="no take"):
        evaluate(model, takes[1:])


def test_a_canceller_helps_in_a_room(toy_model, toy_folder, tmp_path):
    responses = {"talker": [[1, 0.02], [0, 0]], "noise": [[0, 0.9], [0.8, 0]]}
    for source, response in responses.items():
        soundfile.write(tmp_path / f"van-{source}.wav", np.pad(response, ((0, 30), (0, 0))), 8000, "FLOAT")
    options = {"noises": "white", "snrs": [-10], "cancellers": ["off", "subband"], "room": tmp_path / "van"}
    result = evaluate(toy_model(), toy_folder, **options)
    without, cancelled = (result.pooled(system, noisy=True).score.hits for system in result.systems)
    assert cancelled > without + 10


def test_each_threshold_has_its_misses_and_false_words():
    tally = Tally()
    found = [Word("up", 0, 1, 0.9), Word("down", 1, 2, 0.2), Word("go", 2, 3, 0.6)]
    tally.add(Take(Path("a.wav"), ("up", "go"), "ann"), Condition("x"), found, threshold=0.5, seconds=3)
    steps = [0, 20, 21, 60, 61, 91]
    assert tally.false_words[steps].tolist() == [1, 1, 0, 0, 0, 0]
    assert tally.misses[steps].tolist() == [0, 0, 0, 0, 1, 2]
    assert tally.speakers["ann"].take_accuracy == 100
