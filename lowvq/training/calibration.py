"""What held-out speakers settle: the word penalty, the confidence, the threshold, and the accuracy to expect."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize
from scipy.special import logit

from lowvq.audio.mixing import mix, with_pauses
from lowvq.kernels.language import Floats
from lowvq.model.model import Model
from lowvq.recognition.scoring import Score, align
from lowvq.recognition.stream import Stream, Word
from lowvq.training.data.dataset import Progress, Recording

CONDITIONS = {"clean": None, "18 dB": 18.0, "6 dB": 6.0}
MOST_TAKES = 400
PENALTY_STEPS = (-1.0, 0.0, 1.0, 2.0, 4.0)  # nats from the recipe's penalty
THRESHOLD_STEPS = np.arange(0, 0.7, 0.02)  # only up from the recipe's: a few takes say little of rare false words
# The share of the words whose errors a step has to save, so that chance moves neither: a nat, and all of the threshold.
PENALTY_INERTIA, THRESHOLD_INERTIA = 0.004, 0.02
USUAL_CONFIDENCE = np.array([0.8, 0.8, -7.0])  # the weights of gain and lead, and the bias, before any evidence


class Trial(NamedTuple):
    condition: str
    samples: Floats
    said: tuple[str, ...]


def make_trials(
    model: Model, recordings: Sequence[Recording], noises: Sequence[Floats], rng: np.random.Generator
) -> list[Trial]:
    """Each take clean, and in noise that starts a second before it."""
    rate, trials = model.recipe.rate, []
    lacks_other_speech = model.recipe.decoder.grammar == "isolated" and all(take.words for take in recordings)
    for index in rng.permutation(len(recordings))[:MOST_TAKES]:
        samples, words, _ = recordings[index]
        for condition, snr in CONDITIONS.items():
            noise = noises[int(rng.integers(len(noises)))]
            sound = samples if snr is None else mix(with_pauses(samples, rate), noise, snr, rate, rng)
            trials.append(Trial(condition, sound, tuple(model.words[word] for word in words)))
        # Backwards, a take is speech that holds no word, for a corpus that has none of its own.
        if lacks_other_speech and len(trials) % 2:
            trials.append(Trial("backwards", samples[::-1], ()))
    return trials


def with_decoder(model: Model, **settings: Any) -> Model:
    return replace(model, recipe=model.recipe.changed("decoder", **settings))


def _with_confidence(model: Model, weights: Sequence[float] | np.ndarray) -> Model:
    return replace(model, arrays={**model.arrays, "confidence": np.array(weights, np.float32)})


def _hear(model: Model, trials: Sequence[Trial]) -> list[list[Word]]:
    assembly = model.with_options(canceller="off").assemble()
    streams = ((Stream(assembly), trial) for trial in trials)
    return [stream.feed(trial.samples) + stream.flush() for stream, trial in streams]


def _score(trials: Sequence[Trial], heard: Sequence[list[Word]], condition: str | None = None) -> Score:
    total = Score()
    for trial, words in zip(trials, heard, strict=True):
        if condition in (None, trial.condition):
            total += Score.of(trial.said, [word.word for word in words])
    return total


def _error_rate(trials: Sequence[Trial], heard: Sequence[list[Word]]) -> float:
    score = _score(trials, heard)
    return score.errors / score.words


def fit_confidence(model: Model, trials: Sequence[Trial]) -> Model:
    """Logistic regression of whether a word is right on its gain and lead, drawn towards the usual weights."""
    open_model = with_decoder(model, threshold=0.0, crowding=0.0)
    # A gentle slope on one measure alone makes the decoder report that measure as the confidence.
    probes = [_hear(_with_confidence(open_model, (*weights, -2)), trials) for weights in np.eye(2) / 4]
    measures = [4 * (logit([word.confidence for words in heard for word in words]) + 2) for heard in probes]
    evidence = np.c_[*measures, np.ones(len(measures[0]))]
    pairs = (align(trial.said, [word.word for word in words]) for trial, words in zip(trials, probes[0], strict=True))
    sign = np.array([1 if said == heard else -1 for aligned in pairs for said, heard in aligned if heard])

    def loss(weights: np.ndarray) -> float:
        prior = (weights - USUAL_CONFIDENCE) ** 2 @ [2.0, 2.0, 0.1]
        return np.logaddexp(0, -sign * (evidence @ weights)).sum() + prior

    return _with_confidence(model, minimize(loss, USUAL_CONFIDENCE, bounds=[(0, 4), (0, 4), (-40, 10)]).x)


def expected_accuracy(model: Model, trials: Sequence[Trial]) -> dict[str, Any]:
    heard = _hear(model, trials)
    scores = {condition: _score(trials, heard, condition) for condition in CONDITIONS}
    return {
        "accuracy": {condition: round(score.word_accuracy or 0.0, 1) for condition, score in scores.items()},
        "confusions": [list(row) for row in _score(trials, heard).confusions()[:10]],
    }


def _best_penalty(model: Model, trials: Sequence[Trial]) -> float:
    def cost(step: float) -> float:
        heard = _hear(with_decoder(model, word_penalty=usual + step), trials)
        return _error_rate(trials, heard) + PENALTY_INERTIA * abs(step)

    usual = model.recipe.decoder.word_penalty
    return usual + min(PENALTY_STEPS, key=cost)


def _best_threshold(model: Model, trials: Sequence[Trial]) -> float:
    heard, thresholds = _hear(model, trials), (model.recipe.decoder.threshold + THRESHOLD_STEPS).clip(max=1).round(2)
    kept = ([[word for word in words if word.confidence >= least] for words in heard] for least in thresholds)
    errors = uniform_filter1d([_error_rate(trials, words) for words in kept], 7, mode="nearest")
    return float(thresholds[np.argmin(errors + THRESHOLD_INERTIA * THRESHOLD_STEPS)])


def calibrate(
    model: Model, held_out: Sequence[Recording], noises: Sequence[Floats], rng: np.random.Generator, progress: Progress
) -> Model:
    """The model with its confidence fitted and its accuracy noted, and with the decoder tuned if the recipe asks."""
    model = _with_confidence(model, USUAL_CONFIDENCE)
    if not any(recording.words for recording in held_out):
        return model
    trials, tune = make_trials(model, held_out, noises, rng), model.recipe.training.tune
    progress("Testing on held-out takes", 0, 3)
    if tune:
        model = with_decoder(model, word_penalty=_best_penalty(model, trials))
    progress("Testing on held-out takes", 1, 3)
    model = fit_confidence(model, trials)
    progress("Testing on held-out takes", 2, 3)
    if tune:
        model = with_decoder(model, threshold=_best_threshold(model, trials))
    speakers = {recording.speaker for recording in held_out} - {""}
    notes = {"speakers": len(speakers), "takes": min(len(held_out), MOST_TAKES), **expected_accuracy(model, trials)}
    progress("Testing on held-out takes", 3, 3)
    return replace(model, notes={"held_out": notes})
