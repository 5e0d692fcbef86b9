"""The two-microphone paper's experiment on commands-ar: python -m bench.two_microphone CORPUS"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

import lowvq
from bench.accuracy import Accuracy, Trial, measure
from bench.cancelling import PAGE, in_a_row, read_noises
from bench.pages import changed, publish, table, trained_on, with_settings_of
from lowvq import audio
from lowvq.audio.rooms import load_room
from lowvq.corpus.reading import read_corpus
from lowvq.model.recipe import Recipe, load_recipe

RATE, SNR, DRIVES = 11025, 5.0, 48
FRONT_ENDS = ("lpc", "mfcc", "plp")
DEPARTURES = {
    "The automaton compares the error": ["canceller.compare"],
    "The filter is frozen in speech": ["canceller.freeze"],
    "Words start only where the automaton finds speech": ["canceller.gate"],
    "A filter that adds noise is bypassed": ["canceller.guard"],
    "A near sound is speech": ["canceller.near"],
    "Overheard speech is put back": ["canceller.leak"],
    "A floor under the subtraction": ["canceller.floor"],
    "The filter tracks on half the samples": ["canceller.learn_every"],
    "Four codebooks of 64": ["scorer.codes", "scorer.codebooks"],
    "Three speeds": ["training.speeds"],
    "Smoothed emissions": ["training.smoothing"],
}


def literal_recipe(front_end: str) -> Recipe:
    """The paper's system with another of its front ends."""
    ours = load_recipe(f"two-mic-{front_end}")
    return structs.replace(load_recipe("two-mic-literal"), spectrum=ours.spectrum, features=ours.features)


class Experiment:
    """The test words, one to a recording, and in continuous recordings in the car."""

    def __init__(self, corpus: Path) -> None:
        takes, rng = read_corpus(corpus / "commands-ar/test.csv").takes, np.random.default_rng(0)
        car, noises = load_room(corpus / "rooms/car", RATE), read_noises(corpus, RATE)
        # As in the paper, each speaker says each word once for training.
        said_once = {(take.speaker, take.words): take for take in read_corpus(corpus / "commands-ar/train.csv").takes}
        self.training = list(said_once.values())
        self.clean: list[Trial] = [(take.words, audio.read(take.path, RATE)) for take in takes]
        self.drives: list[Trial] = []
        for drive, indices in enumerate(np.array_split(rng.permutation(len(takes)), DRIVES)):
            said, sounds = zip(*(self.clean[index] for index in indices), strict=True)
            scene = car.record(in_a_row(sounds, RATE), noises[drive % len(noises)], SNR, rng)
            self.drives.append((sum(said, ()), scene))

    def trained(self, recipe: Recipe) -> lowvq.Model:
        return trained_on(self.training, recipe)

    def set_ups(self, model: lowvq.Model) -> list[Accuracy]:
        """Clean, noisy, A and B."""
        primaries = [(said, scene[:, 0]) for said, scene in self.drives]
        filter_alone = changed(model, "canceller", subtraction=0.0)
        runs = (model, self.clean), (model, primaries), (filter_alone, self.drives), (model, self.drives)
        return [measure(*run) for run in runs]


def side_by_side(experiment: Experiment) -> tuple[str, str]:
    """Each system's accuracy, and the paper's two conclusions."""
    rows, cancelled = [], {}
    for system, recipe_of in (("Literal", literal_recipe), ("Ours", lambda name: load_recipe(f"two-mic-{name}"))):
        for front_end in FRONT_ENDS:
            results = experiment.set_ups(experiment.trained(recipe_of(front_end)))
            cancelled[system, front_end] = results[-1]
            rows.append((system, front_end.upper(), *results))
    claims = [
        (f"LPC over {other.upper()}, {system.lower()}", cancelled[system, "lpc"].over(cancelled[system, other]))
        for system in ("Literal", "Ours")
        for other in FRONT_ENDS[1:]
    ]
    for front_end in FRONT_ENDS:
        filtered = experiment.trained(literal_recipe(front_end).changed("training", filtered=True))
        lead = measure(filtered, experiment.drives).over(cancelled["Literal", front_end])
        claims.append((f"Filtered training copies over none, literal {front_end.upper()}", lead))
    return table(("System", "Front end", "Clean", "Noisy", "A", "B"), rows), table(("Lead", "Points in B"), claims)


def departures(experiment: Experiment) -> str:
    literal, ours = (experiment.trained(recipe) for recipe in (literal_recipe("mfcc"), load_recipe("two-mic-mfcc")))

    def like(model: lowvq.Model, other: lowvq.Model, settings: list[str]) -> Accuracy:
        recipe = with_settings_of(other.recipe, model.recipe, settings)
        same_tables = settings[0].startswith("canceller")
        return measure(replace(model, recipe=recipe) if same_tables else experiment.trained(recipe), experiment.drives)

    without_any, with_all = (measure(model, experiment.drives) for model in (literal, ours))
    rows = [
        (name, like(literal, ours, settings).over(without_any), with_all.over(like(ours, literal, settings)))
        for name, settings in DEPARTURES.items()
    ]
    subband = measure(ours.with_options(canceller="subband"), experiment.drives)
    rows.append(("`subband` for the lattice, which no recipe has", "", subband.over(with_all)))
    return table(("Departure", "Added alone to the literal recipe", "Ours with it, over ours without"), rows)


def main(corpus: Path) -> None:
    experiment = Experiment(corpus)
    for block, text in zip(("accuracy", "conclusions"), side_by_side(experiment), strict=True):
        publish(PAGE, block, text)
    publish(PAGE, "departures", departures(experiment))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
