"""Decode labelled takes, clean and in noise, with each method and canceller, and listen to a background."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from lowvq import audio
from lowvq.audio.mixing import check_snrs
from lowvq.corpus.labels import TEST, Phrases
from lowvq.corpus.reading import Data, read_corpus
from lowvq.corpus.takes import Take
from lowvq.errors import LowvqError, UsageError, counted, nearest
from lowvq.evaluation.background import Listener, kept_awake, pieces_of, replay, with_commands_awake
from lowvq.evaluation.false_accepts import FalseAccepts
from lowvq.evaluation.mixer import Mixer
from lowvq.evaluation.results import CLEAN, Condition, Results, Tally
from lowvq.model.model import Model, load
from lowvq.recognition.batch import batches, run_in_order
from lowvq.recognition.recognizer import Recognizer

log = logging.getLogger(__name__)

DEFAULT_SNRS = (24.0, 18.0, 12.0, 6.0)
Progress = Callable[[str, int, int], None]


def _quietly(what: str, done: int, total: int) -> None:
    pass


@dataclass
class Evaluation(Results):
    takes: list[Take]
    experiment: "_Experiment"

    def write_report(self, path: str | Path, executor: Executor | None = None, progress: Progress = _quietly) -> None:
        """Save one self-contained HTML page. For its curve of misses, the takes are decoded again with no threshold."""
        from lowvq.evaluation.report import write_report  # Matplotlib is slow to import

        variants = {name: model.with_options(threshold=0.0) for name, model in self.experiment.systems.items()}
        tallies, _ = replace(self.experiment, systems=variants).run(self.takes, executor, progress)
        write_report(self, replace(self, tallies=tallies), path)


def evaluate(
    model: Model | str | Path,
    *data: Data,
    noises: Sequence[str | Path] | str | Path = (),
    snrs: Sequence[float] = (),
    methods: Sequence[str] | str = (),
    cancellers: Sequence[str] | str = (),
    room: str | Path | None = None,
    background: Sequence[str | Path] | str | Path | None = None,
    channel: int | None = None,
    swap: bool = False,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress = _quietly,
) -> Evaluation:
    """Score what a model decodes in labelled data: as it is, and in each noise at each SNR.

    Each method is tried with each canceller. With a `room`, every take is heard across it. A `background` holds none
    of the words, so each that is reported there is a false accept; with one, there need be no data.
    """
    model = model if isinstance(model, Model) else load(model)
    noises, snrs = _listed(noises), list(dict.fromkeys(map(float, snrs)))
    check_snrs(snrs)
    variants = systems(model, _listed(methods), _listed(cancellers))
    _check_request(bool(data), bool(background), mixes=bool(noises or snrs or room))
    pieces = pieces_of(_listed(background or ()))
    corpus = read_corpus(*data, split=TEST, words=model.words)
    takes = _in_vocabulary(corpus.takes + [Take(path, ()) for path in corpus.noises], model.words)
    mixer = Mixer(noises, room, seed)
    settings: list[tuple[str, float | None]] = [(CLEAN, None)] if data else []
    if noises or snrs or room:
        mixer.prepare(model.recipe.rate)
        settings += product(mixer.sources, snrs or DEFAULT_SNRS)
    if room and mixer.rooms(model.recipe.rate)[0].microphones == 1 and set(_listed(cancellers)) - {"off"}:
        raise UsageError(f"{room}: has one microphone, and a canceller needs two")
    remarks = _waking_remarks(model, takes)
    experiment = _Experiment(variants, mixer, settings, model.recipe.rate, channel, swap, wakes=bool(remarks))
    tallies, errors = experiment.run(takes, executor, progress)
    _warn(remarks + errors)
    if data and len(errors) == len(takes):
        raise LowvqError("no take could be used")
    accepts: dict[str, FalseAccepts] = {}
    faults: list[str] = []
    if pieces:
        accepts, faults = Listener(with_commands_awake(variants), channel, swap).run(pieces, executor, progress)
        _warn(faults)
        if not all(counts.seconds for counts in accepts.values()):
            raise LowvqError("none of the background could be used")
    replay_accept = partial(replay, channel=channel)
    return Evaluation(
        model, tallies, errors + faults, experiment.replay, accepts, replay_accept, remarks, takes, experiment
    )


def _check_request(has_data: bool, has_background: bool, mixes: bool) -> None:
    if not (has_data or has_background):
        raise UsageError("there is nothing to evaluate: give labelled recordings, or --background")
    if mixes and not has_data:
        raise UsageError("--noise, --snr and --room need labelled recordings; a background is heard as it is")


def _warn(lines: list[str]) -> None:
    for line in lines:
        log.warning("%s", line)


def _waking_remarks(model: Model, takes: list[Take]) -> list[str]:
    """Commands that follow no wake phrase would all be missed."""
    if not (model.wake and (lone := sum(take.words[:1] not in ((), (model.wake,)) for take in takes))):
        return []
    return [
        f"commands come without '{model.wake}' in {counted(lone, 'take')},"
        " so every take that does not start with it is heard as if the device were awake"
    ]


def systems(model: Model, methods: Sequence[str], cancellers: Sequence[str]) -> dict[str, Model]:
    """The model with each method and canceller, by name."""
    found = {}
    as_it_is: list[str | None] = [None]
    for method, canceller in product([*methods] or as_it_is, [*cancellers] or as_it_is):
        variant = model.with_options(method=method, canceller=canceller)
        name = getattr(variant.recipe.scorer, "method", variant.recipe.name)
        if cancellers or variant.recipe.canceller.kind != "off":
            name += f", canceller {variant.recipe.canceller.kind}"
        found[name] = variant
    return found


def _listed(given: Any) -> list:
    return [given] if isinstance(given, str | Path) else list(given)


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


@dataclass
class _Experiment:
    systems: dict[str, Model]
    mixer: Mixer
    settings: list[tuple[str, float | None]]
    rate: int
    channel: int | None
    swap: bool
    wakes: bool  # whether a take that does not start with the wake phrase is heard as if it did

    def run(
        self, takes: list[Take], executor: Executor | None, progress: Progress
    ) -> tuple[dict[Condition, Tally], list[str]]:
        """The tallies, and a line for each take that could not be used."""
        tallies = {Condition(system, *setting): Tally() for system in self.systems for setting in self.settings}
        errors: list[str] = []
        progress("Evaluating", done := 0, len(takes))
        tasks = batches(takes, lambda take: take.path, passes=max(1, len(tallies) // 4))
        for count, some, faults in run_in_order(self._tally, tasks, executor):
            for condition, tally in some.items():
                tallies[condition] += tally
            errors += faults
            progress("Evaluating", done := done + count, len(takes))
        return tallies, errors

    def replay(self, path: Path, condition: Condition) -> tuple[np.ndarray, int]:
        return self._sound(audio.read(path, self.rate, self.channel), condition.noise, condition.snr), self.rate

    @cached_property
    def _as_they_are(self) -> dict[str, tuple[Recognizer, Recognizer]]:
        return {name: self._recognizers(model) for name, model in self.systems.items()}

    @cached_property
    def _awake(self) -> dict[str, tuple[Recognizer, Recognizer]]:
        return {name: self._recognizers(kept_awake(model)) for name, model in self.systems.items()}

    def _recognizers(self, model: Model) -> tuple[Recognizer, Recognizer]:
        """For takes as they are, and for mixtures, of which a device with no canceller has only the primary."""
        primary = 0 if model.recipe.canceller.kind == "off" else None
        return Recognizer(model, self.channel, self.swap), Recognizer(model, primary)

    def _sound(self, speech: np.ndarray, noise: str, snr: float | None) -> np.ndarray:
        return self.mixer.without_noise(speech, self.rate) if snr is None else self.mixer(speech, self.rate, noise, snr)

    def _tally(self, takes: list[Take]) -> tuple[int, dict[Condition, Tally], list[str]]:
        tallies: dict[Condition, Tally] = defaultdict(Tally)
        errors = []
        for take in takes:
            try:
                speech = audio.read(take.path, self.rate, self.channel)
            except LowvqError as error:
                errors.append(str(error))
                continue
            woken = self.wakes and take.words[:1] != (next(iter(self.systems.values())).wake,)
            for noise, snr in self.settings:
                sound = self._sound(speech, noise, snr)
                for system, (for_takes, for_mixtures) in (self._awake if woken else self._as_they_are).items():
                    found = for_takes.decode(take.path) if sound is speech else for_mixtures.decode(sound)
                    condition = Condition(system, noise, snr)
                    tallies[condition].add(take, condition, found.words, len(sound) / self.rate)
        return len(takes), dict(tallies), errors
