"""Hear some speech once with all of a base's units, then search it quickly for any phrase."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lowvq.kernels.confidence import MEASURES
from lowvq.kernels.decoder import WORD_COLUMNS, Decoder, DecoderState, decode
from lowvq.kernels.flow import Pipeline, PipelineState, feed
from lowvq.kernels.language import Bytes, Floats, Ints, ints, kernel
from lowvq.model.archive import Arrays
from lowvq.model.base import Base
from lowvq.model.model import Model
from lowvq.recognition.stream import blank
from lowvq.training.phonetic.typed import Chains, cut_to, with_offsets, word_graph
from lowvq.training.weights import quantised
from lowvq.vocabulary.graph import WordGraph
from lowvq.vocabulary.units import SILENCE

FAINTEST = 127
PAUSE = 0.6  # seconds after each recording, which let its last word become final


class Scored(NamedTuple):
    scores: Bytes  # [unit, frame]
    prominence: Bytes


@kernel
def _score_all(pipeline: Pipeline, state: PipelineState, samples: Any, words: Ints, scored: Scored) -> int:
    frames, hop = 0, len(state.block)
    for start in range(0, len(samples) - hop + 1, hop):
        feed(pipeline, state, samples, start, start + hop, words)
        if state.decoder.search.clock[0] > frames:
            for unit in range(len(state.scores)):
                heard = min(max(state.scores[unit], -FAINTEST), FAINTEST)
                scored.scores[frames, unit] = heard if not state.resting[0] else 0 if unit == SILENCE else -FAINTEST
            scored.prominence[frames] = state.decoder.sounds.prominence[state.decoder.sounds.newest[0]]
            frames += 1
    return frames


@kernel
def _decode_all(decoder: Decoder, state: DecoderState, scored: Scored, units: Ints, scores: Ints, words: Ints) -> int:
    count = 0
    for frame in range(len(scored.prominence)):
        for column in range(len(units)):
            scores[column] = scored.scores[units[column], frame]
        count += decode(decoder, state, scores, scored.prominence[frame], words, count)
    return count


def _model(base: Base, arrays: Arrays) -> Model:
    """Of one word, with every measure of the evidence in use."""
    recipe = base.recipe.changed("decoder", grammar="isolated")
    return Model(recipe, ("",), arrays).with_arrays(
        confidence=np.r_[np.full(MEASURES, 0.01), -9][None], thresholds=np.zeros(1), active=np.ones(1)
    )


def score_recordings(base: Base, recordings: Iterable[Floats]) -> Scored:
    """Each is a stream of its own."""
    graph = WordGraph.of_chains([[[len(base.inventory) - 1]]], pause=SILENCE).arrays() | {
        "transitions": np.zeros((2, 1))
    }
    assembly, parts = _model(base, quantised(with_offsets(base.weights, base.offsets)) | graph).assemble(), []
    for samples in recordings:
        padded = np.pad(np.rint(samples.clip(-1, 1) * 32767), (0, int(PAUSE * assembly.rate)), "edge").astype(np.int16)
        room = len(padded) // assembly.frame_samples + 1
        part = Scored(np.empty((room, len(base.inventory)), np.int8), np.empty(room, np.int8))
        frames = _score_all(assembly.tables, blank(assembly.state), padded, ints(1, WORD_COLUMNS), part)
        parts.append(Scored(part.scores[:frames].T.copy(), part.prominence[:frames]))
    return Scored(*(np.concatenate(arrays, -1) for arrays in zip(*parts, strict=True)))


def replay(base: Base, chains: Chains, scored: Scored) -> Ints:
    """The decoder's row for each candidate of a word with these chains of units."""
    assembly = _model(base, cut_to(base.weights, [chains])).assemble()
    units, words = word_graph([chains])[1].astype(np.int32), np.empty((len(scored.prominence), WORD_COLUMNS), np.int32)
    decoder, state = assembly.tables.decoder._replace(candidates=1), blank(assembly.state.decoder)
    return words[: _decode_all(decoder, state, scored, units, ints(len(units)), words)].copy()
