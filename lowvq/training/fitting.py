"""From recordings to a calibrated model: learn from most speakers, calibrate on the others, then learn from all."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lowvq.errors import LowvqError, some
from lowvq.model.archive import Arrays, check_finite
from lowvq.model.model import Model
from lowvq.training import calibration
from lowvq.training.background import Background
from lowvq.training.data.dataset import Recording, hold_out
from lowvq.training.data.features import FrontEnd
from lowvq.training.data.noises import STEADY
from lowvq.training.trainers import Trainer

FEWEST_TO_SPARE = 8  # takes of a word on a base, under which each is too precious to hold out
CHECKED_TAKES = 10  # of each word


def fit(
    trainer: Trainer,
    recordings: Sequence[Recording],
    as_model: Callable[[Arrays], Model],
    background: Background | None,
) -> Model:
    recipe, words, sounds, rng, progress = trainer.job
    takes = Counter(word for recording in recordings for word in recording.words)
    scarce = recipe.base and np.median(list(takes.values())) < FEWEST_TO_SPARE
    held = set() if scarce else hold_out(recordings, recipe.training.held_out, rng)
    first = [recording for index, recording in enumerate(recordings) if index not in held]
    held_out = [recordings[index] for index in sorted(held)]
    trainer.background = background.takes(FrontEnd(recipe)) if background else []

    model = as_model(_finite(trainer.learn(first)))
    if any(recording.words for recording in held_out):
        trials = calibration.make_trials(model, held_out, sounds.own_noises or sounds.made_noises[:STEADY], rng)
        if commands := [number for number, word in enumerate(words) if word != model.wake]:
            model = calibration.calibrate(model, trials, commands, progress)
        speakers = {recording.speaker for recording in held_out}
        notes = {
            "takes": min(len(held_out), calibration.MOST_TAKES),
            "speakers": len(speakers - {""}),
            "new_speakers": "" not in speakers and speakers.isdisjoint(recording.speaker for recording in first),
        }
        model = replace(model, notes=model.notes | {"held_out": notes | calibration.expected_accuracy(model, trials)})
    if background:
        trainer.background += background.hard_negatives(model)
    if held_out or background:
        learned = _finite(trainer.learn(held_out))
        model = model.with_arrays(**learned | {"wake_and_pause": model.arrays["wake_and_pause"]})
    speakers = {recording.speaker for recording in recordings} - {""}
    return replace(model, notes={"takes": len(recordings), "speakers": len(speakers), **model.notes})


def check_hearing(model: Model, recordings: Sequence[Recording]) -> None:
    """A model that misses what it was taught is no model."""
    counts, tried = Counter[int](), []
    for recording in recordings:
        if any(counts[word] < CHECKED_TAKES for word in recording.words):
            counts.update(recording.words)
            tried.append(recording)
    found, thresholds = Counter[int](), model.thresholds
    for recording, candidates in zip(tried, calibration.hear(model, [it.samples for it in tried]), strict=True):
        heard = {word.word for word, *_ in candidates if word.confidence >= thresholds[word.word]}
        found.update(word for word in recording.words if model.words[word] in heard)
    if deaf := [repr(model.words[word]) for word in counts if not found[word] and counts[word] >= 3]:
        raise LowvqError(
            f"training failed: the model hears {some(deaf)} in none of its own takes;"
            " check that the takes say what their labels do, and the recipe"
        )


def _finite(arrays: Arrays) -> Arrays:
    try:
        check_finite(arrays)
    except LowvqError as fault:
        raise LowvqError(f"training failed: {fault}; lower the recipe's learning_rate") from None
    return arrays
