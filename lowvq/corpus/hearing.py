"""What a sample of the recordings says about the parts of their paths."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowvq import audio
from lowvq.audio.mixing import frame_powers
from lowvq.corpus.columns import Column
from lowvq.corpus.likeness import likeness
from lowvq.corpus.sayings import find_sayings
from lowvq.errors import LowvqError

RATE = 8000
TAKES_HEARD = 200
FEWEST_TO_RULE_OUT = 40
ONE_WORD = 0.45  # the mean likeness from which takes seem to be of one word
CLEAR = 0.15  # standard deviations of likeness


class _Heard(NamedTuple):
    indices: list[int]
    words: np.ndarray  # [take, take]: how alike what they say sounds
    conditions: np.ndarray  # and how alike their levels of speech and of noise are


class Hearing:
    """The recordings are read only when a question is first asked."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files

    @property
    def chance(self) -> float:
        """The contrast that so few takes might show by luck."""
        return max(CLEAR, 8 / max(1, len(self._heard.indices)))

    def one_word(self, apart: Column | None = None) -> bool:
        """Whether the takes sound like one word, even those that differ in a column."""
        pairs = ~(np.eye(len(self._heard.indices), dtype=bool) if apart is None else self._agree(apart))
        return bool(pairs.any() and self._heard.words[pairs].mean() >= ONE_WORD)

    def rules_out(self, column: Column) -> bool:
        """Whether a column plainly holds no words, like the folders of speakers who each say them all."""
        enough = len(self._heard.indices) >= max(FEWEST_TO_RULE_OUT, 3 * len(column.names))
        return enough and self.contrast(column) < CLEAR / 2

    def contrast(self, column: Column, others: Sequence[Column] = ()) -> float:
        """By how many standard deviations takes sound more alike for agreeing in this column and in no other.

        A speaker's takes sound somewhat alike too, but they also share their levels, which counts against the column.
        """
        agree, pairs = self._agree(column), ~np.eye(len(self._heard.indices), dtype=bool)
        for other in others:
            pairs &= self._agree(other) if column.decides(other) else ~self._agree(other)
        if not (pairs & agree).any() or not (pairs & ~agree).any():
            return 0.0

        def gain(alike: np.ndarray) -> float:
            return float((alike[pairs & agree].mean() - alike[pairs & ~agree].mean()) / (alike[pairs].std() + 1e-9))

        return gain(self._heard.words) - 0.5 * max(gain(self._heard.conditions), 0)

    def _agree(self, column: Column) -> np.ndarray:
        values = np.array([column.values[index].casefold() for index in self._heard.indices])
        return values[:, None] == values

    @cached_property
    def _heard(self) -> _Heard:
        indices, sayings, levels = [], [], []
        for index in np.random.default_rng(0).permutation(len(self._files))[:TAKES_HEARD].tolist():
            try:
                samples = audio.read(self._files[index], RATE)
            except LowvqError:
                continue  # whoever uses the take reports it
            indices.append(index)
            sayings.append(samples[slice(*find_sayings(samples, RATE)[0])].copy())
            levels.append(10 * np.log10(np.percentile(frame_powers(samples, RATE), [10, 100]) + 1e-12))
        if not indices:
            return _Heard([], np.zeros((0, 0)), np.zeros((0, 0)))
        scaled = np.array(levels) / (np.std(levels, axis=0) + 1)
        return _Heard(indices, likeness(sayings, RATE), -np.abs(scaled[:, None] - scaled).sum(2))
