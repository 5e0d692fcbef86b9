"""The word graph as the decoder's tables, and when and whether a word is reported."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels import viterbi
from lowvq.kernels.confidence import (
    CERTAIN,
    CURVE_BITS,
    EVIDENCE_STEPS,
    FIT,
    LOUD_BEFORE,
    MEASURES,
    ODDS_BITS,
    Confidence,
)
from lowvq.kernels.control import Control, ControlState
from lowvq.kernels.decoder import Decoder, DecoderState
from lowvq.kernels.endpointing import Endpointing
from lowvq.kernels.language import Ints, ints
from lowvq.kernels.surroundings import Sounds, Surroundings
from lowvq.kernels.viterbi import Ends, Fits, Search, SearchState
from lowvq.settings import Section
from lowvq.stages import Context, Stage, table
from lowvq.vocabulary.graph import WordGraph

# How much later than `delay` a word may still become final, while a longer word that it might start is in the lead,
# and while a slower saying of the same word is.
PATIENCE, OVERDUE = 0.6, 0.1
# Seconds on each side of a word that may be its own sound, and how far before and after it other sounds crowd it.
OWN, BEFORE, AFTER = 0.1, 0.9, 0.32
REMEMBERED = 4.0  # seconds of sound, to reach back past the longest phrase
FITTED_FRAMES = 31  # of a state; the scores of so many fit an int16
LARGEST_WEIGHT, LARGEST_BIAS = 20, 1000  # with a fit's weight under 2, no sum of log-odds overflows
SUREST = 8  # log-odds
MOST_WORDS = 128  # that a byte can number


def _transitions(nats: np.ndarray, allowed: np.ndarray | bool = True) -> Ints:
    steps = np.round(nats * viterbi.STEPS_PER_NAT) * viterbi.SCORE_STEP
    return table(np.where(allowed, steps, viterbi.FORBIDDEN), np.int32)


def _confidence(weights: np.ndarray) -> Confidence:
    limits = np.r_[np.where(np.arange(MEASURES) == FIT, 2, LARGEST_WEIGHT), LARGEST_BIAS]
    scales = (1 << ODDS_BITS) / np.r_[np.full(MEASURES, EVIDENCE_STEPS), 1]
    odds = np.linspace(0, SUREST, (SUREST << (ODDS_BITS - CURVE_BITS)) + 1)
    curve = np.round(CERTAIN / (1 + np.exp(-odds)))
    return Confidence(table(np.round(weights.clip(-limits, limits) * scales), np.int32), table(curve, np.int16))


class DecoderSettings(Section, frozen=True):
    states: Annotated[int, Meta(ge=1, le=32)] | Literal["auto"] = 6
    state_length: Annotated[float, Meta(ge=0.02, le=1)] = 0.08
    grammar: Literal["loop", "isolated", "auto"] = "loop"
    gap: Annotated[float, Meta(ge=0, le=2)] = 0.2
    delay: Annotated[float, Meta(ge=0, le=2)] = 0.25
    word_penalty: Annotated[float, Meta(ge=-100, le=1000)] = 0.0
    crowding: Annotated[float, Meta(ge=0, le=20)] = 0.0
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.0
    awake: Annotated[float, Meta(ge=0.5, le=3600)] = 5.0

    def crowded(self) -> tuple[float, float]:
        """The weights of loud sounds before a word and after it."""
        return (-self.crowding, -self.crowding / 2) if self.grammar == "isolated" else (0, 0)

    def build(self, context: Context, graph: WordGraph) -> Stage:
        """`context.hop` is the time between two sets of scores, and `context.delay` how far they trail the tracker."""
        words, states = graph.words, graph.states
        if words > MOST_WORDS or max(graph.scores, len(graph.chain_words)) > viterbi.LARGEST:
            raise ValueError("the word graph is too large for the decoder")
        shapes = {"transitions": (2, states), "confidence": (words, MEASURES + 1), "thresholds": (words,)}
        transitions, weights, thresholds, active = context.trained(shapes | {"active": (words,)}).values()
        lag = context.frames(self.delay)
        reaches = map(context.frames, (context.delay / context.rate, OWN, BEFORE, AFTER))
        thresholds = table(np.round(thresholds.clip(0, 1) * CERTAIN), np.int16)
        tables = Decoder(
            self._search(context, graph, transitions),
            Endpointing(lag, lag + context.frames(OVERDUE)),
            Surroundings._make([*reaches, lag]),
            _confidence(weights),
            Control(thresholds, table(active != 0, np.int8), graph.wake, context.frames(self.awake)),
            pause=graph.pause,
            candidates=0,
        )
        ring = 1 << (max(tables.search.gap, lag) + context.frames(PATIENCE)).bit_length()
        fitted = states if weights[:, FIT].any() else 0
        search = SearchState(
            tokens=ints(states + 1),
            moved=ints(states),
            fits=Fits(np.zeros(fitted, np.int32), np.zeros(fitted, np.int16), np.zeros(fitted, np.int8)),
            ends=Ends(ints(ring), *(np.zeros(ring, np.int16) for _ in range(4))),
            clock=ints(),
            recent_rise=ints(),
        )
        remembered = 1 << context.frames(REMEMBERED * weights[:, LOUD_BEFORE:MEASURES].any()).bit_length()
        sounds = Sounds(np.zeros(remembered, np.int8), np.zeros(remembered, np.int8), ints())
        control = ControlState(np.zeros(words, np.int16), np.zeros(words, np.int8), ints())
        return Stage(tables, DecoderState(search, ints(), sounds, ints(MEASURES), control, ints()), words)

    def _search(self, context: Context, graph: WordGraph, transitions: np.ndarray) -> Search:
        stay, leave = transitions
        first = np.isin(np.arange(graph.states), graph.first_states)
        # A word pays on entry for leaving its last state, so that a finished word's token needs nothing added.
        entry = np.repeat(leave[graph.last_states], graph.chain_states) - self.word_penalty
        waking = np.flatnonzero(graph.state_words == graph.wake)
        return Search(
            reads=table(graph.state_scores, np.int16),
            stay=_transitions(stay),
            advance=_transitions(np.roll(leave, 1), ~first),
            enter=_transitions(entry, first),
            last_state=table(graph.last_states, np.int32),
            word=table(graph.chain_words, np.int8),
            gap=context.frames(self.gap) if self.grammar == "isolated" else 0,
            first_waking=int(waking.min(initial=graph.states)),
            last_waking=int(waking.max(initial=0)),
            shares=table((1 << viterbi.SHARE_BITS) / np.arange(FITTED_FRAMES + 1).clip(1), np.int16),
        )
