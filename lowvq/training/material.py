"""The takes of a corpus, as the band powers that every trainer starts from."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from lowvq.kernels.language import Floats
from lowvq.recipe import Recipe
from lowvq.training.features import FrontEnd

Progress = Callable[[str, int, int], None]
LOUD_DEPTH = 25.0  # dB under a take's peak
MOST_STATES = 32


class Recording(NamedTuple):
    samples: Floats
    words: tuple[int, ...]
    speaker: str


class Example(NamedTuple):
    powers: Floats  # [frame, band]
    words: tuple[int, ...]
    speaker: str


def loud_frames(powers: Floats) -> np.ndarray:
    """The frames near the peak, and well above the quietest if the take has a pause."""
    loudness = 10 * np.log10(powers.sum(1) + 1e-9)
    peak, floor = loudness.max(), np.percentile(loudness, 10)
    return loudness >= max(peak - LOUD_DEPTH, (2 * floor + peak) / 3)


def examples(
    recipe: Recipe,
    recordings: Sequence[Recording],
    noises: Sequence[Floats],
    rng: np.random.Generator,
    progress: Progress,
) -> Iterator[Example]:
    """Each recording at each of the recipe's speeds, and the copies that the recipe asks for."""
    front_end = FrontEnd(recipe)
    for done, (samples, words, speaker) in enumerate(recordings, 1):
        copies = [soxr.resample(samples, speed, 1, "MQ") if speed != 1 else samples for speed in recipe.training.speeds]
        for copy in copies:
            yield Example(front_end.powers(copy), words, speaker)
        progress("Analysing", done, len(recordings))


def count_states(recipe: Recipe, examples: Sequence[Example], vocabulary: int) -> np.ndarray:
    """The number of states in each word: the recipe's, or one for each `state_length` of the word's usual length."""
    if recipe.decoder.states != "auto":
        return np.full(vocabulary, recipe.decoder.states)
    lengths: list[list[float]] = [[] for _ in range(vocabulary)]
    for example in examples:
        for word in example.words:
            lengths[word].append(loud_frames(example.powers).sum() / len(example.words))
    seconds = np.array([np.median(frames) for frames in lengths]) * recipe.hop / recipe.rate
    return np.round(seconds / recipe.decoder.state_length).clip(3, MOST_STATES).astype(int)
