"""Whole recordings through the run-time kernels, so that training sees what the recogniser will."""

from typing import Any, NamedTuple

import numpy as np

from lowvq.kernels.gate import Gate, GateState, is_steady
from lowvq.kernels.language import Floats, Ints, Numbers, floats, kernel
from lowvq.kernels.logarithm import level_of
from lowvq.kernels.roles import analyse, describe
from lowvq.kernels.tracker import track
from lowvq.model.recipe import Recipe
from lowvq.recognition.stream import INT16_SCALE, blank
from lowvq.stages.energy import powers_heard


class Frames(NamedTuple):
    vectors: Floats  # [frame, feature]
    speech: np.ndarray  # as the tracker has it


@kernel
def _analyse_all(spectrum: Any, state: Any, hops: Floats, powers: Numbers) -> None:
    for frame in range(len(hops)):
        analyse(spectrum, state, hops[frame], powers[frame])


@kernel
def _describe_all(tables: Any, state: Any, powers: Floats, bands: Floats, frames: Frames) -> None:
    tracker, features = tables
    tracker_state, features_state = state
    for frame in range(len(powers)):
        frames.speech[frame] = track(tracker, tracker_state, powers[frame], True, bands)
        describe(features, features_state, bands, frames.vectors[frame])


@kernel
def _gate_all(gate: Gate, state: GateState, heard: Ints, resting: np.ndarray) -> None:
    for frame in range(len(heard)):
        resting[frame] = is_steady(gate, state, level_of(heard[frame, 0]), level_of(heard[frame, 1]))


class FrontEnd:
    """The two halves of a recipe's front end. Augmentation works between them, on band powers."""

    def __init__(self, recipe: Recipe) -> None:
        _, self.spectrum, self.tracker, self.features = recipe.front_end()
        self.gate = recipe.built_gate()  # whose look-ahead delays no frame here, but moves its decisions
        self.hop = recipe.hop
        self._recipe = recipe
        self.delay = (self.tracker.delay + self.features.delay) // recipe.hop

    def powers(self, samples: np.ndarray) -> Floats:
        """[frame, band], up to the last frame that holds a sample."""
        padding = -len(samples) % self.hop + 2 * self.spectrum.delay // self.hop * self.hop
        hops = np.pad(samples.astype(np.float32) * INT16_SCALE, (0, padding), "edge").reshape(-1, self.hop)
        powers = floats(len(hops), self.spectrum.size)
        written = powers.view(np.int32) if self._recipe.spectrum.integers else powers
        _analyse_all(self.spectrum.tables, blank(self.spectrum.state), hops, written)
        return powers

    def resting(self, powers: Floats) -> np.ndarray:
        """Whether the gate keeps back each frame of `powers`. The scorer is given the other frames, end to end."""
        resting = np.zeros(len(powers), bool)
        if isinstance(self.gate.tables, Gate) and len(powers):
            heard = powers @ powers_heard(self._recipe.rate, self.spectrum.centres, self._recipe.spectrum.flat_above)
            ahead = self.gate.delay // self.hop
            _gate_all(self.gate.tables, blank(self.gate.state), heard.view(np.int32), resting)
            resting = resting[np.minimum(np.arange(len(powers)) + ahead, len(powers) - 1)]
        return resting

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
