"""The flow between the stages: samples in, words out."""

from typing import Any, NamedTuple

from lowvq.kernels.confidence import note_sound
from lowvq.kernels.language import Floats, Int, Ints, kernel
from lowvq.kernels.roles import analyse, cancel, describe, score
from lowvq.kernels.tracker import Tracker, TrackerState, track
from lowvq.kernels.viterbi import Decoder, DecoderState, decode, rule_out_words


class Pipeline(NamedTuple):
    canceller: Any
    spectrum: Any
    tracker: Tracker
    features: Any
    scorer: Any
    decoder: Decoder
    channels: int
    tail: int  # hops that push the last sample through every stage


class PipelineState(NamedTuple):
    canceller: Any
    spectrum: Any
    tracker: TrackerState
    features: Any
    scorer: Any
    decoder: DecoderState
    block: Floats  # one hop of each microphone, interleaved
    hop: Floats
    powers: Floats
    bands: Floats
    vector: Floats
    scores: Ints
    filled: Int  # samples in `block`
    flushed: Int  # hops of the tail that are done
    heard: Int  # rows of `words` that the last call wrote


@kernel
def step(pipeline: Pipeline, state: PipelineState, words: Ints) -> None:
    """Take one full block through every stage."""
    talking = cancel(pipeline.canceller, state.canceller, state.block, state.hop)
    analyse(pipeline.spectrum, state.spectrum, state.hop, state.powers)
    speech = track(pipeline.tracker, state.tracker, state.powers, talking, state.bands)
    describe(pipeline.features, state.features, state.bands, state.vector)
    if score(pipeline.scorer, state.scorer, state.vector, state.tracker.level[0], speech, state.scores):
        note_sound(state.decoder.sounds, state.tracker.prominence[0])
        state.heard[0] += decode(pipeline.decoder, state.decoder, state.scores, words, state.heard[0])
    state.filled[0] = 0


@kernel
def feed(pipeline: Pipeline, state: PipelineState, samples: Floats, start: int, stop: int, words: Ints) -> int:
    """Take interleaved samples, on the int16 scale, from `start` up to `stop` or until `words` is full.

    Returns where it stopped.
    """
    state.heard[0] = 0
    while start < stop and state.heard[0] < len(words):
        filled = state.filled[0]
        count = min(stop - start, len(state.block) - filled)
        for i in range(count):
            state.block[filled + i] = float(samples[start + i])
        start += count
        state.filled[0] += count
        if state.filled[0] == len(state.block):
            step(pipeline, state, words)
    return start


@kernel
def flush(pipeline: Pipeline, state: PipelineState, words: Ints) -> bool:
    """End the stream. Returns False if `words` filled up first: then call it again."""
    size = len(state.block)
    state.heard[0] = 0
    while state.heard[0] < len(words):
        if state.flushed[0] < pipeline.tail:
            # Holding the last sample makes no click, whatever the DC offset.
            for i in range(state.filled[0], size):
                state.block[i] = state.block[(i + size - pipeline.channels) % size]
            step(pipeline, state, words)
            state.flushed[0] += 1
        elif state.decoder.undecided[0] > 0:
            rule_out_words(state.scores)
            note_sound(state.decoder.sounds, 0.0)
            state.heard[0] += decode(pipeline.decoder, state.decoder, state.scores, words, state.heard[0])
        else:
            return True
    return False
