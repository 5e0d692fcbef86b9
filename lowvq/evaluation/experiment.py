"""Decode labelled takes, clean and in noise, with each method and canceller."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowvq import audio
from lowvq.audio.mixing import check_snrs
from lowvq.corpus.labels import TEST, Phrases
from lowvq.corpus.reading import read_corpus
from lowvq.corpus.takes import Take
from lowvq.errors import LowvqError, nearest
from lowvq.evaluation.mixer import Mixer
from lowvq.evaluation.results import CLEAN, Condition, Evaluation, Tally
from lowvq.model.model import Model, load
from lowvq.recognition.batch import batches, run_in_order
from lowvq.recognition.recognizer import Recognizer

log = logging.getLogger(__name__)

DEFAULT_SNRS = (24.0, 18.0, 12.0, 6.0)


def evaluate(
    model: Model | str | Path,
    *data: str | Path | Iterable[Take],
    noises: Sequence[str | Path] | str | Path = (),
    snrs: Sequence[float] = (),
    methods: Sequence[str] = (),
    cancellers: Sequence[str] = (),
    room: str | Path | None = None,
    channel: int | None = None,
    swap: bool = False,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Callable[[str, int, int], None] = lambda what, done, total: None,
) -> Evaluation:
    """Score a model on folders per word, manifests or lists of takes: as they are, and in each noise at each SNR.

    Each method is tried with each canceller. With a `room`, the noisy takes are two-microphone scenes.
    """
    model = model if isinstance(model, Model) else load(model)
    check_snrs(snrs)
    recognizers = {
        name: _System(Recognizer(variant, channel, swap), Recognizer(variant))
        for name, variant in systems(model, methods, cancellers).items()
    }
    takes = _in_vocabulary([take for source in data for take in _takes(source, model.words)], model.words)
    mixer = Mixer([noises] if isinstance(noises, str | Path) else noises, room, seed)
    settings: list[tuple[str, float | None]] = [(CLEAN, None)]
    if noises or len(snrs) or room:
        mixer.prepare(model.recipe.rate)
        settings += product(mixer.sources, dict.fromkeys(map(float, snrs)) or DEFAULT_SNRS)
    experiment = _Experiment(recognizers, mixer, settings, model.recipe.rate, model.recipe.decoder.threshold, channel)
    tallies = {Condition(system, *setting): Tally() for system in recognizers for setting in settings}
    errors: list[str] = []
    done = 0
    progress("Evaluating", done, len(takes))
    tasks = batches(takes, lambda take: take.path, passes=max(1, len(tallies) // 4))
    for count, counted, faults in run_in_order(experiment, tasks, executor):
        for condition, tally in counted.items():
            tallies[condition] += tally
        for fault in faults:
            log.warning("%s", fault)
        errors += faults
        progress("Evaluating", done := done + count, len(takes))
    if len(errors) == len(takes):
        raise LowvqError("no take could be used")
    return Evaluation(model, tallies, errors, experiment.replay)


def systems(model: Model, methods: Sequence[str], cancellers: Sequence[str]) -> dict[str, Model]:
    """The model with each method and canceller, by name. They report every word: the threshold is applied later."""
    found = {}
    as_it_is: list[str | None] = [None]
    for method, canceller in product([*methods] or as_it_is, [*cancellers] or as_it_is):
        variant = model.with_options(method=method, canceller=canceller, threshold=0.0)
        name = getattr(variant.recipe.scorer, "method", variant.recipe.name)
        if cancellers or variant.recipe.canceller.kind != "off":
            name += f", canceller {variant.recipe.canceller.kind}"
        found[name] = variant
    return found


def _takes(source: str | Path | Iterable[Take], vocabulary: Sequence[str]) -> Iterable[Take]:
    if not isinstance(source, str | Path):
        return source
    corpus = read_corpus(source, split=TEST, words=vocabulary)
    return corpus.takes + [Take(path, ()) for path in corpus.noises]


def _in_vocabulary(takes: list[Take], vocabulary: Sequence[str]) -> list[Take]:
    """Spell each text as the model does, phrases included. Words that it lacks are other speech, to be ignored."""
    phrases, known = Phrases(vocabulary), set(vocabulary)
    texts = [phrases.joined(" ".join(take.words).split()) for take in takes]
    unknown = Counter(word.casefold() for text in texts for word in text if word not in known)
    takes = [
        Take(Path(take.path).absolute(), tuple(word for word in text if word in known), take.speaker)
        for take, text in zip(takes, texts, strict=True)
    ]
    if unknown:
        names = [word for word, _ in unknown.most_common(5)]
        listed = ", ".join(map(repr, names)) + (f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else "")
        log.warning("counted as other speech, since the model lacks them: %s%s", listed, nearest(names[0], vocabulary))
    return takes


class _System(NamedTuple):
    for_takes: Recognizer  # which may hold several real microphones
    for_mixtures: Recognizer


@dataclass
class _Experiment:
    recognizers: dict[str, _System]
    mixer: Mixer
    settings: list[tuple[str, float | None]]
    rate: int
    threshold: float
    channel: int | None

    def __call__(self, takes: list[Take]) -> tuple[int, dict[Condition, Tally], list[str]]:
        tallies: dict[Condition, Tally] = defaultdict(Tally)
        errors = []
        for take in takes:
            try:
                speech = audio.read(take.path, self.rate, self.channel)
            except LowvqError as error:
                errors.append(str(error))
                continue
            for noise, snr in self.settings:
                sound = speech if snr is None else self.mixer(speech, self.rate, noise, snr)
                for system, (for_takes, for_mixtures) in self.recognizers.items():
                    found = (for_takes.decode(take.path) if snr is None else for_mixtures.decode(sound)).words
                    condition = Condition(system, noise, snr)
                    tallies[condition].add(take, condition, found, self.threshold, len(sound) / self.rate)
        return len(takes), dict(tallies), errors

    def replay(self, path: Path, condition: Condition) -> tuple[np.ndarray, int]:
        speech = audio.read(path, self.rate, self.channel)
        clean = condition.snr is None
        return speech if clean else self.mixer(speech, self.rate, condition.noise, condition.snr or 0.0), self.rate
