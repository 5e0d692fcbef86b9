"""From labelled recordings to a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from lowvq.corpus.reading import Data, read_corpus
from lowvq.kernels.language import Floats
from lowvq.model.model import Model
from lowvq.model.recipe import DEFAULT_RECIPE, Recipe, load_recipe
from lowvq.training.calibration import calibrate, expected_accuracy, make_trials, usual_confidence, with_decoder
from lowvq.training.data.dataset import Progress, Recording, hold_out, read_noises, read_recordings
from lowvq.training.data.noises import STEADY, made_noises
from lowvq.training.trainers import MaximumLikelihoodTrainer, MmiTrainer

Paths = str | Path | Iterable[str | Path]


def train(
    *data: Data,
    recipe: str | Path | Recipe = DEFAULT_RECIPE,
    noise: Paths | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Model:
    """Train on folders per word, manifests or lists of takes. The same data, recipe and seed give the same model.

    `progress(what, done, total)` is called as the work goes on. Faults in the data are logged as warnings.
    """
    progress = progress or (lambda *_: None)
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(recipe)
    corpus = read_corpus(*data)
    noises = read_noises(corpus.noises, noise, recipe.rate)
    words, recordings = read_recordings(corpus.takes, recipe.rate, progress)
    # Threads would sum in an order that depends on the machine, and these matrices are too small to gain from them.
    with threadpool_limits(1):
        return _fit(Model(recipe, words, {}), recordings, noises, np.random.default_rng(seed), progress)


def _fit(
    model: Model, recordings: Sequence[Recording], noises: list[Floats], rng: np.random.Generator, progress: Progress
) -> Model:
    """Learn from most speakers, calibrate on the others, then learn from those too."""
    if model.recipe.decoder.grammar == "auto":
        connected = any(len(recording.words) > 1 for recording in recordings)
        model = with_decoder(model, grammar="loop" if connected else "isolated")
    recipe = model.recipe
    held = hold_out(recordings, recipe.training.held_out, rng)
    first = [recording for index, recording in enumerate(recordings) if index not in held]
    held_out = [recordings[index] for index in sorted(held)]
    made = made_noises([recording.samples for recording in first], recipe.rate, rng)

    learner = (MmiTrainer if recipe.training.steps else MaximumLikelihoodTrainer)(model, noises, made, rng, progress)
    count = len(model.words)
    model = replace(model, arrays=learner.learn(first)).with_arrays(
        confidence=np.tile(usual_confidence(recipe), (count, 1)),
        thresholds=np.full(count, recipe.decoder.threshold),
        active=np.ones(count, bool),
    )
    if any(recording.words for recording in held_out):
        trials = make_trials(model, held_out, noises or made[:STEADY], rng)
        model = calibrate(model, trials, range(count), progress)
        notes = {"speakers": len({recording.speaker for recording in held_out} - {""}), "takes": len(held_out)}
        model = replace(model, notes={"held_out": notes | expected_accuracy(model, trials)})
    if held_out:
        model = replace(model, arrays={**model.arrays, **learner.learn(held_out)})
    speakers = {recording.speaker for recording in recordings} - {""}
    return replace(model, notes={"takes": len(recordings), "speakers": len(speakers), **model.notes})
