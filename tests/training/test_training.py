import shutil

import numpy as np
import pytest
import soundfile

import lowvq
from lowvq import LowvqError
from lowvq.corpus.takes import Take
from lowvq.model.recipe import load_recipe
from lowvq.training.calibration import hear
from lowvq.training.data.dataset import Recording, hold_out
from lowvq.training.trainers import MaximumLikelihoodTrainer

TEXT = "up go down down up"


def short_recipe(name, steps, **settings):
    return load_recipe(name).changed("training", steps=steps, **settings)


@pytest.mark.parametrize(("name", "steps"), [("vq", 800), ("net", 2000)])
def test_our_recipes_learn_from_five_takes_and_ignore_noise(toy_folder, tmp_path, speak, name, steps):
    shutil.copytree(toy_folder, tmp_path / "five", ignore=shutil.ignore_patterns("[5-9].wav", "1?.wav"))
    model = lowvq.train(tmp_path / "five", recipe=short_recipe(name, steps, rows=8))
    recognizer, speech = lowvq.Recognizer(model), speak(TEXT)
    noise = np.random.default_rng(0).normal(0, 0.01, len(speech))
    assert recognizer.decode(speech + noise, rate=8000).text == TEXT
    assert recognizer.decode(noise, rate=8000).text == ""
    assert model.recipe.decoder.grammar == "isolated"
    assert set(model.notes["held_out"]["accuracy"]) == {"clean", "18 dB", "6 dB"}


def test_the_seed_decides_the_model(toy_folder):
    recipe = short_recipe("missing-data", 0, speeds=(1.0,)).changed("scorer", codes=64)
    first, again, other = (lowvq.train(toy_folder, recipe=recipe, seed=seed).digest for seed in (1, 1, 2))
    assert first == again != other


def test_a_model_that_cannot_hear_its_takes_fails_aloud(toy_folder):
    recipe = short_recipe("missing-data", 0, speeds=(1.0,), held_out=0).changed("scorer", codes=64)
    with pytest.raises(LowvqError, match=r"training failed: .* none of its own takes"):
        lowvq.train(toy_folder, recipe=recipe.changed("decoder", word_penalty=1000))


def test_a_wake_phrase_is_as_sure_asleep_as_in_the_waking_streams_that_set_its_threshold(toy_folder, speak):
    recipe = short_recipe("missing-data", 0, speeds=(1.0,), held_out=0).changed("scorer", codes=64)
    model = lowvq.train(toy_folder, wake="up", recipe=recipe)
    ((awake,),) = hear(model, [speak("up")])
    assert lowvq.Recognizer(model).decode(speak("up"), rate=8000).words == [awake.word]


def test_tables_that_are_not_finite_fail_aloud(toy_folder, monkeypatch):
    monkeypatch.setattr(MaximumLikelihoodTrainer, "fit", lambda _: {"transitions": np.array([np.nan])})
    with pytest.raises(LowvqError, match=r"training failed: the table 'transitions' .* not finite"):
        lowvq.train(toy_folder, recipe="missing-data")


@pytest.mark.parametrize(("speakers", "new"), [(1, False), (6, True)])
def test_the_accuracy_says_whether_its_speakers_were_learned(toy_folder, speakers, new):
    takes = [Take(it, (it.parent.name,), f"s{int(it.stem) % speakers}") for it in sorted(toy_folder.glob("*/*.wav"))]
    model = lowvq.train(takes, recipe=short_recipe("missing-data", 0, speeds=(1.0,)).changed("scorer", codes=64))
    assert model.notes["held_out"]["new_speakers"] == new


def test_words_are_learned_from_strings_with_no_timings(tmp_path, speak, caplog):
    rng, rows, seen = np.random.default_rng(0), ["path,text", "gone.wav,up"], []
    for take in range(25):
        text = " ".join(rng.choice(["up", "go", "down"], 3))
        soundfile.write(tmp_path / f"{take}.wav", speak(text, seed=take + 1, pause=rng.uniform(0.02, 0.3)), 8000)
        rows.append(f"{take}.wav,{text}")
    (tmp_path / "takes.csv").write_text("\n".join(rows))
    model = lowvq.train(tmp_path / "takes.csv", recipe="missing-data", progress=lambda *step: seen.append(step))
    assert lowvq.Recognizer(model).decode(speak(TEXT, pause=0.05), rate=8000).text == TEXT
    assert "gone.wav" in caplog.text
    assert ("Reading", 26, 26) in seen


def test_whole_speakers_are_held_out_and_no_word_is_lost():
    recordings = [Recording(None, (word,), f"s{speaker}") for speaker in range(20) for word in (0, 1)]
    recordings += [Recording(None, (2,), "s3")] * 5
    for seed in range(10):
        held = hold_out(recordings, 0.1, np.random.default_rng(seed))
        speakers = {recordings[index].speaker for index in held}
        assert held == {index for index, recording in enumerate(recordings) if recording.speaker in speakers}
        assert 2 <= len(speakers) <= 3
        assert "s3" not in speakers
