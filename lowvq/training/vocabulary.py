"""What the user typed, checked, and the model that a vocabulary and its tables make."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lowvq.errors import LowvqError, UsageError
from lowvq.kernels.confidence import LEAD, MEASURES
from lowvq.model.archive import Arrays
from lowvq.model.base import Base
from lowvq.model.model import Model
from lowvq.model.recipe import Recipe
from lowvq.training.calibration import usual_confidence
from lowvq.training.data.review import LONGEST_WORD, MOST_WORDS
from lowvq.training.phonetic import confidence
from lowvq.training.phonetic.typed import spelled_chains
from lowvq.vocabulary.graph import NONE
from lowvq.vocabulary.spelling import Entry, review_entries, split_entries

log = logging.getLogger(__name__)

MOST_PHONES = 12 * LONGEST_WORD  # at an unhurried pace
WAKE_THRESHOLD = 0.5
USUAL_LEAD = 18  # dB
FALSE_WAKES = 0.5  # an hour


def typed_texts(words: str | Iterable[str], wake: str | None) -> dict[str, str]:
    """From each entry's text to all that was typed for it, the wake phrase first. Letter case makes no new entry."""
    phrases = split_entries(wake or "")
    if wake is not None and len(phrases) != 1:
        raise UsageError(f"the wake phrase {wake!r} must be one phrase, with no comma in it")
    spellings: dict[str, str] = {}
    given: dict[str, str] = {}
    for typed in [*phrases, *split_entries(words)]:
        written, equals, phones = (part.strip() for part in typed.partition("="))
        text = spellings.setdefault(written.casefold(), written)
        if equals and given.setdefault(text, phones) != phones:
            raise UsageError(f"'{text}': is pronounced twice; list its ways as in 'zymo=Z AY M OW|Z IY M OW'")
    if len(spellings) > MOST_WORDS:
        raise UsageError(f"a vocabulary has 1 to {MOST_WORDS} words, not {len(spellings)}")
    return {text: f"{text}={given[text]}" if text in given else text for text in spellings.values()}


def check_entries(entries: Sequence[Entry], wake: str | None) -> None:
    for entry in (entry for entry in entries if min(map(len, entry.pronunciations)) > MOST_PHONES):
        raise UsageError(f"'{entry.text}': takes over {LONGEST_WORD} s to say; put commas between phrases")
    for warning in review_entries(entries, wake):
        log.warning("%s", warning)


@dataclass(frozen=True)
class Vocabulary:
    """The words that have takes come first, then those that are only typed."""

    recorded: tuple[str, ...]
    untaught: Mapping[str, Entry]
    wake: str | None
    false_per_hour: float
    unmeasured_wake: Entry | None = (
        None  # a recorded wake phrase's spelling, where no background will set its threshold
    )

    @property
    def words(self) -> tuple[str, ...]:
        return *self.recorded, *self.untaught

    def as_model(self, recipe: Recipe, base: Base | None, arrays: Arrays) -> Model:
        """Each word has the confidence and the threshold that are usual for its kind."""
        words = self.words
        thresholds = [WAKE_THRESHOLD if word == self.wake else recipe.decoder.threshold for word in words]
        weights = np.array([self._confidence(word, recipe, base) for word in words], np.float32)
        # A lone word has no rival to lead, and nor has a wake phrase while the commands sleep.
        unrivalled = [len(words) == 1 or word == self.wake for word in words]
        weights[unrivalled, MEASURES] += USUAL_LEAD * weights[unrivalled, LEAD]
        weights[unrivalled, LEAD] = 0
        wake = words.index(self.wake) if self.wake else NONE
        return Model(recipe, words, arrays).with_arrays(
            wake_and_pause=np.array([wake, arrays["wake_and_pause"][1]], np.int32),
            confidence=weights,
            thresholds=np.array(thresholds),
            active=np.ones(len(words), bool),
        )

    def _confidence(self, word: str, recipe: Recipe, base: Base | None) -> np.ndarray:
        kind, isolated = "alone" if len(self.words) == 1 else "followed", recipe.decoder.grammar == "isolated"
        if base is None:
            return usual_confidence(recipe)
        if word in self.recorded and word != self.wake:
            return confidence.recorded_command(isolated)
        if word in self.recorded:
            choices = [confidence.recorded_wake(kind)]
            if self.unmeasured_wake and base.tails:
                chains = spelled_chains(self.unmeasured_wake, base.inventory)
                choices.append(confidence.typed_wake(chains, base.tails, kind, self.false_per_hour))
            return min(choices, key=lambda weights: weights[MEASURES])
        chains = spelled_chains(self.untaught[word], base.inventory)
        if word != self.wake:
            return confidence.typed_command(chains, isolated, woken=self.wake is not None)
        if not base.tails:
            raise LowvqError(
                "this base had no held-out speech to fit thresholds on, so it cannot take a typed wake phrase"
            )
        return confidence.typed_wake(chains, base.tails, kind, self.false_per_hour)
