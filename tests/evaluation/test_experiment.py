from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import lowvq
from lowvq import LowvqError, Recognizer, Word, audio, evaluate
from lowvq.corpus.reading import Take, read_corpus
from lowvq.evaluation import Condition, Tally
from lowvq.recognition.scoring import Score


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
    tally.add(Take(Path("a.wav"), ("up", "go"), "ann"), Condition("x"), found, seconds=3)
    steps = [0, 20, 21, 60, 61, 91]
    assert tally.false_words[steps].tolist() == [1, 1, 0, 0, 0, 0]
    assert tally.misses[steps].tolist() == [0, 0, 0, 0, 1, 2]
    assert tally.speakers["ann"].insertions == 1


@pytest.mark.parametrize("threshold", [0.0, 0.5, 0.8, 0.95])
def test_the_score_is_that_of_what_decode_gives(clips, tmp_path, threshold):
    model, rng, takes = lowvq.load("digits").with_options(threshold=threshold), np.random.default_rng(0), []
    for text, path in clips.items():
        samples = np.tile(audio.read(path, 8000), 4)
        soundfile.write(tmp_path / path.name, samples + rng.normal(0, 0.8 * samples.std(), len(samples)), 8000)
        takes.append(Take(tmp_path / path.name, tuple(text.split()) * 4))
    scores = (Score.of(take.words, Recognizer(model).decode(take.path).text.split()) for take in takes)
    assert evaluate(model, takes).pooled().score == sum(scores, Score())


def test_the_clean_row_is_heard_in_the_room(toy_model, toy_folder, tmp_path):
    echoes = np.random.default_rng(0).normal(0, 0.1, (16000, 2))
    for source in "talker", "noise":
        soundfile.write(tmp_path / f"cave-{source}.wav", echoes, 8000, "FLOAT")
    result = evaluate(toy_model(), toy_folder, snrs=[40], room=tmp_path / "cave")
    assert result.pooled(noisy=False).score.word_accuracy < 80


def test_a_list_of_folders_and_only_their_test_split(toy_model, toy_folder, tmp_path):
    for split in "train", "test":
        (tmp_path / split).symlink_to(toy_folder)
    score = evaluate(toy_model(), [tmp_path, str(toy_folder / "up")], methods="weighted").pooled().score
    assert (score.takes, score.errors) == (36 + 12, 0)


def test_each_word_has_its_own_misses():
    tally = Tally()
    found = [Word("go", 0, 1, 0.9), Word("up", 1, 2, 0.3), Word("up", 2, 3, 0.5), Word("go", 3, 4, 0.6)]
    tally.add(Take(Path("a.wav"), ("go", "up", "go", "down")), Condition("x"), found, seconds=4)
    missed = {word: tally.missed(word)[[40, 70, 95]].tolist() for word in ("go", "up", "down")}
    assert missed == {"go": [0, 50, 100], "up": [0, 100, 100], "down": [100, 100, 100]}


def test_lone_commands_are_heard_awake(sleeping, toy_folder, caplog):
    after_the_phrase, other_speech, alone = (Take(toy_folder / "up/0.wav", it) for it in (("down", "up"), (), ("up",)))
    score = evaluate(sleeping, [after_the_phrase, other_speech]).pooled().score
    assert (score.hits, score.insertions, caplog.text) == (0, 0, "")
    score = evaluate(sleeping, [after_the_phrase, other_speech, alone]).pooled().score
    assert (score.hits, score.insertions) == (1, 1)
    assert "without 'down' in 1 take" in caplog.text


def test_a_room_may_be_responses_for_one_microphone(toy_model, toy_folder, tmp_path):
    def errors(room):
        return evaluate(toy_model(), toy_folder, snrs=[40], room=room).pooled(noisy=False).score.errors

    soundfile.write(dry := tmp_path / "dry.wav", np.eye(1, 400, 100)[0], 16000, "FLOAT")
    soundfile.write(cave := tmp_path / "cave.wav", np.random.default_rng(0).normal(0, 0.1, 16000), 8000, "FLOAT")
    assert errors(cave) > errors(tmp_path) > errors(dry) == 0
    with pytest.raises(LowvqError, match="has one microphone"):
        evaluate(toy_model(), toy_folder, room=dry, cancellers="subband")


def test_a_model_with_no_canceller_hears_only_the_primary(toy_model, toy_folder, tmp_path):
    for source, response in {"talker": [1.0, 0], "noise": [0.01, 10]}.items():
        soundfile.write(tmp_path / f"van-{source}.wav", np.pad([response], ((0, 30), (0, 0))), 8000, "FLOAT")
    result = evaluate(toy_model(), toy_folder, snrs=[30], room=tmp_path / "van-talker.wav")
    assert result.pooled(noisy=True).score.word_accuracy > 90
