"""Our two-microphone canceller: a filter in each spectral line."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels.kalman import LineFilters
from lowvq.kernels.language import f32, floats, ints
from lowvq.kernels.subband import Subband, SubbandState
from lowvq.stages import Context, Stage, table
from lowvq.stages.canceller import HOP, CancellerSettings, forgetting, microphones, short_time
from lowvq.stages.fft import complexes

# Seconds.
LOCK_MEMORY = 0.06
CROSSTALK_MEMORY = 60.0
ECHO = 0.016  # a tap this far from the direct sound is expected to hold half its power
CROSSTALK_VARIANCE = 0.005


def line_filters(lines: int, taps: int) -> LineFilters:
    return LineFilters(complexes(lines, taps), complexes(lines, taps), floats(lines, taps))


class Settings(CancellerSettings, frozen=True):
    taps: Annotated[int, Meta(ge=1, le=32)] = 4
    frame: Literal[256, 512] = 256
    lead: Annotated[float, Meta(ge=0, le=0.05)] = 0.0  # lets it predict noise that reaches the primary first
    crosstalk: Annotated[int, Meta(ge=0, le=32)] = 0
    learn_every: Literal[1, 2, 4] = 2

    def build(self, context: Context) -> Stage:
        self.check_hop(context)
        step, lines = HOP / context.rate, self.frame // 2 + 1
        lead = min(context.frames(self.lead), self.taps - 1)
        automaton, automaton_state = self.automaton(step)
        frames, frames_state = short_time(self.frame)
        subtraction, subtraction_state = self.subtractor(context, lines)
        tables = Subband(
            automaton,
            self.forgetting_by_mode(step, LOCK_MEMORY, self.learn_every),
            self.learn_every,
            prior=table(1 / (1 + ((np.arange(self.taps) - lead) * step / ECHO) ** 2)),
            crosstalk_prior=table(np.full(self.crosstalk, CROSSTALK_VARIANCE)),
            crosstalk_growth=f32(1 / forgetting(step, CROSSTALK_MEMORY)),
            short_time=frames,
            subtraction=subtraction,
        )
        state = SubbandState(
            microphones(self.frame + lead * HOP, self.frame),
            automaton_state,
            noise=line_filters(lines, self.taps),
            turn=ints(),
            gain=floats(lines),
            crosstalk=line_filters(lines, self.crosstalk),
            overheard=complexes(lines),
            short_time=frames_state,
            subtraction=subtraction_state,
        )
        return Stage(tables, state, size=2, delay=self.frame + (lead - 1) * HOP)
