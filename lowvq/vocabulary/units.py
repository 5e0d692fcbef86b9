"""The sounds that a base scores: each half of each phone, beside each class of neighbour.

A phone's first half knows the class of the phone before it, and its second half that of the phone after. At a word's
edge the neighbour is the boundary, so a word's units never depend on the words around it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

SILENCE = 0  # the unit of a pause
BOUNDARY = 0  # the context at a word's edge
CLASSES = 8
CONTEXTS = CLASSES + 1


@dataclass(frozen=True)
class Inventory:
    phones: tuple[str, ...]
    classes: tuple[int, ...]  # of each phone, from 1 to CLASSES

    def __len__(self) -> int:
        return 1 + 2 * len(self.phones) * CONTEXTS

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {phone: number for number, phone in enumerate(self.phones)}

    def units(self, word: Sequence[str]) -> list[int]:
        """Two for each phone of one word."""
        numbers = [self._numbers[phone] for phone in word]
        contexts = [BOUNDARY, *(self.classes[number] for number in numbers), BOUNDARY]
        return [
            1 + (2 * number + half) * CONTEXTS + contexts[place + 2 * half]
            for place, number in enumerate(numbers)
            for half in (0, 1)
        ]

    @cached_property
    def halves(self) -> np.ndarray:
        """Each unit without its context: 0 for silence, then two for each phone."""
        return (np.arange(len(self)) + CONTEXTS - 1) // CONTEXTS


def starts_word(units: np.ndarray) -> np.ndarray:
    return (units > SILENCE) & (units % (2 * CONTEXTS) == 1 + BOUNDARY)


def ends_word(units: np.ndarray) -> np.ndarray:
    return (units > SILENCE) & (units % (2 * CONTEXTS) == 1 + CONTEXTS + BOUNDARY)
