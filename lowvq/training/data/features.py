"""Whole recordings through the run-time kernels, so that training sees what the recogniser will."""

from typing import Any, NamedTuple

import numpy as np

from lowvq.kernels.language import Floats, floats, kernel
from lowvq.kernels.roles import analyse, describe
from lowvq.kernels.tracker import track
from lowvq.model.recipe import Recipe
from lowvq.recognition.stream import INT16_SCALE, blank


class Frames(NamedTuple):
    vectors: Floats  # [frame, feature]
    speech: np.ndarray  # as the tracker has it


@kernel
def _analyse_all(spectrum: Any, state: Any, hops: Floats, powers: Floats) -> None:
    for frame in range(len(hops)):
        analyse(spectrum, state, hops[frame], powers[frame])


@kernel
def _describe_all(tables: Any, state: Any, powers: Floats, bands: Floats, frames: Frames) -> None:
    tracker, features = tables
    tracker_state, features_state = state
    for frame in range(len(powers)):
        frames.speech[frame] = track(tracker, tracker_state, powers[frame], True, bands)
        describe(features, features_state, bands, frames.vectors[frame])


class FrontEnd:
    """The two halves of a recipe's front end. Augmentation works between them, on band powers."""

    def __init__(self, recipe: Recipe) -> None:
        _, self.spectrum, self.tracker, self.features = recipe.front_end()
        self.hop = recipe.hop
        self.delay = (self.tracker.delay + self.features.delay) // recipe.hop

    def powers(self, samples: np.ndarray) -> Floats:
        """[frame, band], up to the last frame that holds a sample."""
        padding = -len(samples) % self.hop + 2 * self.spectrum.delay // self.hop * self.hop
        hops = np.pad(samples.astype(np.float32) * INT16_SCALE, (0, padding), "edge").reshape(-1, self.hop)
        powers = floats(len(hops), self.spectrum.size)
        _analyse_all(self.spectrum.tables, blank(self.spectrum.state), hops, powers)
        return powers

    def delayed_frames(self, powers: Floats) -> Frames:
        """What the scorer is given as each frame of `powers` arrives."""
        frames = Frames(floats(len(powers), self.features.size), np.zeros(len(powers), bool))
        tables = self.tracker.tables, self.features.tables
        state = blank(self.tracker.state), blank(self.features.state)
        _describe_all(tables, state, powers, floats(self.spectrum.size), frames)
        return frames

    def frames(self, powers: Floats) -> Frames:
        """A frame for each frame of `powers`, with the delay taken out."""
        flushed = np.concatenate([powers, floats(self.delay, powers.shape[1])])
        return Frames(*(values[self.delay :] for values in self.delayed_frames(flushed)))
