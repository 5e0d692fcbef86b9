"""The two ways to learn a scorer's tables. Each call of `learn` adds recordings to those that came before."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lowvq.kernels.language import Floats
from lowvq.model.model import Model
from lowvq.stages import Context
from lowvq.training.data.alignment import find_words
from lowvq.training.data.augmentation import Augmenter
from lowvq.training.data.batches import Writer
from lowvq.training.data.dataset import AnalysedTake, Progress, Recording, count_states, examples
from lowvq.training.data.features import FrontEnd
from lowvq.training.discrete import Arrays, fit_discrete
from lowvq.training.tables import TableTrainer
from lowvq.vocabulary.graph import WordGraph

FULL_CORPUS = 2500  # spoken words that get all of the recipe's steps; fewer get fewer, by the square root
FEWEST_STEPS = 0.15  # of the recipe's
SECOND_STEPS, SECOND_RATE = 0.15, 0.2  # of the first round's
TAIL_SECONDS = 0.06  # after a row's last word, beyond the stages' delays


class MaximumLikelihoodTrainer:
    """Maximum likelihood on the takes as they are, as in the papers."""

    def __init__(
        self, model: Model, noises: list[Floats], made: list[Floats], rng: np.random.Generator, progress: Progress
    ) -> None:
        self.recipe, self.vocabulary = model.recipe, len(model.words)
        self.noises, self.made, self.rng, self.progress = noises, made, rng, progress
        self.examples: list[AnalysedTake] = []
        self.word_states = np.zeros(0, int)

    def _add(self, recordings: Sequence[Recording]) -> None:
        self.examples += examples(self.recipe, recordings, self.noises, self.rng, self.progress)
        if not len(self.word_states):
            self.word_states = count_states(self.recipe, self.examples, self.vocabulary)

    def learn(self, recordings: Sequence[Recording]) -> Arrays:
        self._add(recordings)
        fitted = fit_discrete(self.recipe, self.examples, self.word_states, self.rng, self.progress)
        return fitted.arrays | WordGraph.of_counts(self.word_states).arrays()


class MmiTrainer(MaximumLikelihoodTrainer):
    """The sequence loss, on endless augmented batches."""

    trainer: Any = None

    def learn(self, recordings: Sequence[Recording]) -> Arrays:
        self._add(recordings)
        recipe, first = self.recipe, self.trainer is None
        spoken = sum(len(example.words) for example in self.examples) / len(recipe.training.speeds)
        share = np.clip(np.sqrt(spoken / FULL_CORPUS), FEWEST_STEPS, 1) * (1 if first else SECOND_STEPS)
        steps = max(round(recipe.training.steps * share), 1)
        delay = recipe.scorer.delay(Context(recipe.rate, recipe.hop)) if recipe.scorer.kind == "network" else 0
        augmenter = self._augmenter(delay)
        if first and recipe.scorer.kind == "network":
            from lowvq.training.network import NetworkTrainer  # JAX takes seconds to import

            self.trainer = NetworkTrainer(recipe.scorer, delay, augmenter, self.word_states)
        elif first:
            self.trainer = TableTrainer(recipe, augmenter, self.word_states)
        self.trainer.augmenter = augmenter
        what = "Learning" if first else "Learning from all speakers"
        self.trainer.train(steps, 1 if first else SECOND_RATE, lambda done: self.progress(what, done, steps))
        transitions = np.zeros((2, self.word_states.sum()), np.float32)  # the scores hold all that was learned
        return self.trainer.arrays() | WordGraph.of_counts(self.word_states).arrays() | {"transitions": transitions}

    def _augmenter(self, delay: int) -> Augmenter:
        recipe, front_end = self.recipe, FrontEnd(self.recipe)
        second = recipe.rate / recipe.hop
        takes = find_words(recipe, self.examples, self.vocabulary, self.rng, self.progress)
        writer = Writer(takes, second, recipe.decoder.grammar == "loop", self.rng)
        own, made = ([front_end.powers(noise) for noise in noises] for noises in (self.noises, self.made))
        return Augmenter(front_end, writer, own, made, front_end.delay + delay + round(TAIL_SECONDS * second))
