"""Forced alignment: the best path through a transcript, with every pronunciation and optional pauses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lowvq.kernels.host import host_loop
from lowvq.kernels.language import Floats, Ints
from lowvq.vocabulary.units import SILENCE

INNER = -1  # a state that neither starts nor ends a chain
Chain = Sequence[int]


class Transcript(NamedTuple):
    """Chains of states, end to end. Junction n lies before word n, and a chain leads from one junction to another."""

    units: Ints
    sources: Ints  # the junction from which each state is entered
    sinks: Ints  # and that to which it leads


def transcript(words: Sequence[Sequence[Chain]]) -> Transcript:
    """Each word is a choice of chains of units."""
    states = [(SILENCE, 0, 0)]
    for place, chains in enumerate(words):
        for chain in chains:
            inner = [INNER] * (len(chain) - 1)
            states += zip(chain, [place, *inner], [*inner, place + 1], strict=True)
        states.append((SILENCE, place + 1, place + 1))
    return Transcript._make(np.array(states, np.int32).T.copy())


@host_loop
def _best_path(scores: Floats, columns: Ints, sources: Ints, sinks: Ints, repeats: int) -> tuple[Ints, float]:
    frames, never = len(scores) * repeats, np.float32(-1e30)
    tokens, junctions = np.full(len(columns) + 1, never), np.full(sinks[-1] + 1, never)
    entered = np.empty((frames, len(columns)), np.bool_)
    arrivals = np.zeros((frames, len(junctions)), np.int32)
    junctions[0] = 0
    for frame in range(frames):
        for state in range(len(columns) - 1, -1, -1):
            before = tokens[state] if sources[state] == INNER else junctions[sources[state]]
            entered[frame, state] = before > tokens[state + 1]
            tokens[state + 1] = max(before, tokens[state + 1]) + scores[frame // repeats, columns[state]]
        junctions[:] = never
        for state in range(len(columns)):
            if sinks[state] != INNER and tokens[state + 1] > junctions[sinks[state]]:
                junctions[sinks[state]], arrivals[frame, sinks[state]] = tokens[state + 1], state
    path = np.empty(frames if junctions[-1] > never / 2 else 0, np.int32)
    state = arrivals[-1, -1]
    for frame in range(len(path) - 1, -1, -1):
        path[frame] = state
        if entered[frame, state]:
            state = state - 1 if sources[state] == INNER else arrivals[frame - 1, sources[state]]
    return path, junctions[-1] / repeats


def force_align(
    scores: Floats, said: Transcript, columns: np.ndarray | None = None, repeats: int = 1
) -> tuple[Ints, float]:
    """The state in each frame and the path's score. The path is empty if the frames are too few.

    `scores` is [frame, column], each for `repeats` frames. A unit reads its entry of `columns`, or else its own number.
    """
    read = said.units if columns is None else columns[said.units].astype(np.int32)
    return _best_path(scores, read, said.sources, said.sinks, repeats)
