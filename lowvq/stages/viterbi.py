"""The word models' transitions, the grammar, and when and whether a word is reported."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels import viterbi
from lowvq.kernels.language import Ints, f32, ints
from lowvq.stages import Context, Section, Stage, table

# How much later than `delay` a word may still become final, while a longer word that it might start is in the lead.
PATIENCE = 0.6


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
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.0

    def build(self, context: Context, word_states: np.ndarray, active: np.ndarray) -> Stage:
        """`context.hop` is the time between two sets of scores."""
        trained = context.trained({"transitions": (2, context.states), "confidence": (3,)})
        stay, leave = trained["transitions"]
        last_state = np.cumsum(word_states) - 1
        first_state = last_state - word_states + 1
        first = np.isin(np.arange(context.states), first_state)
        # A word pays on entry for leaving its last state, so that a finished word's token needs nothing added.
        entry = np.repeat(leave[last_state], word_states) - self.word_penalty
        gap = context.frames(self.gap) if self.grammar == "isolated" else 0
        lag = context.frames(self.delay)
        gain_weight, lead_weight, bias = map(f32, trained["confidence"])
        tables = viterbi.Decoder(
            stay=_transitions(stay),
            advance=_transitions(np.roll(leave, 1), ~first),
            enter=_transitions(entry, first & np.repeat(active, word_states)),
            last_state=table(last_state, np.int16),
            gap=gap,
            lag=lag,
            gain_weight=gain_weight,
            lead_weight=lead_weight,
            bias=bias,
            threshold=round(self.threshold * viterbi.CERTAIN),
        )
        ring = 1 << (max(gap, lag) + context.frames(PATIENCE)).bit_length()
        word, length, lead = (np.zeros(ring, np.int16) for _ in range(3))
        tokens, moved = ints(context.states + 1), ints(context.states)
        state = viterbi.DecoderState(tokens, moved, ints(ring), word, length, lead, ints(), ints(), ints())
        return Stage(tables, state, len(word_states))
