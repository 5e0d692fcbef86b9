"""The word models' transitions, the grammar, and when and whether a word is reported."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels import viterbi
from lowvq.kernels.confidence import CERTAIN, Confidence, Sounds
from lowvq.kernels.language import Ints, f32, ints
from lowvq.settings import Section
from lowvq.stages import Context, Stage, table

# How much later than `delay` a word may still become final, while a longer word that it might start is in the lead,
# and while a slower saying of the same word is.
PATIENCE, OVERDUE = 0.6, 0.1
# Seconds on each side of a word that may be its own sound, and how far before and after it other sounds crowd it.
OWN, BEFORE, AFTER = 0.19, 0.7, 0.32
REMEMBERED = 3.5  # seconds of loudness, to reach back past the longest phrase


def _transitions(nats: np.ndarray, allowed: np.ndarray | bool = True) -> Ints:
    steps = np.round(nats * viterbi.STEPS_PER_NAT) * viterbi.SCORE_STEP
    return table(np.where(allowed, steps, viterbi.FORBIDDEN), np.int32)


class DecoderSettings(Section, frozen=True):
    states: Annotated[int, Meta(ge=1, le=32)] | Literal["auto"] = 6
    state_length: Annotated[float, Meta(ge=0.02, le=1)] = 0.08
    grammar: Literal["loop", "isolated", "auto"] = "loop"
    gap: Annotated[float, Meta(ge=0, le=2)] = 0.2
    delay: Annotated[float, Meta(ge=0, le=2)] = 0.25
    word_penalty: Annotated[float, Meta(ge=-100, le=1000)] = 0.0
    crowding: Annotated[float, Meta(ge=0, le=20)] = 0.0
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.0

    def build(self, context: Context, word_states: np.ndarray, active: np.ndarray) -> Stage:
        """`context.hop` is the time between two sets of scores, and `context.delay` how far they trail the tracker."""
        trained = context.trained({"transitions": (2, context.states), "confidence": (3,)})
        stay, leave = trained["transitions"]
        last_state = np.cumsum(word_states) - 1
        first_state = last_state - word_states + 1
        first = np.isin(np.arange(context.states), first_state)
        # A word pays on entry for leaving its last state, so that a finished word's token needs nothing added.
        entry = np.repeat(leave[last_state], word_states) - self.word_penalty
        gap = context.frames(self.gap) if self.grammar == "isolated" else 0
        lag = context.frames(self.delay)
        crowding = self.crowding if self.grammar == "isolated" else 0
        reaches = map(context.frames, (context.delay / context.rate, OWN, BEFORE, AFTER))
        tables = viterbi.Decoder(
            stay=_transitions(stay),
            advance=_transitions(np.roll(leave, 1), ~first),
            enter=_transitions(entry, first & np.repeat(active, word_states)),
            last_state=table(last_state, np.int16),
            gap=gap,
            lag=lag,
            overdue=lag + context.frames(OVERDUE),
            confidence=Confidence._make([*map(f32, (*trained["confidence"], crowding)), *reaches]),
            threshold=round(self.threshold * CERTAIN),
        )
        ring = 1 << (max(gap, lag) + context.frames(PATIENCE)).bit_length()
        word, length, lead = (np.zeros(ring, np.int16) for _ in range(3))
        tokens, moved = ints(context.states + 1), ints(context.states)
        sounds = Sounds(np.zeros(1 << context.frames(REMEMBERED if crowding else 0).bit_length(), np.int8), ints())
        state = viterbi.DecoderState(tokens, moved, ints(ring), word, length, lead, ints(), ints(), ints(), sounds)
        return Stage(tables, state, len(word_states))
