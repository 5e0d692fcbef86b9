"""Our two-microphone canceller: least squares in each spectral line."""

from typing import Annotated

from msgspec import Meta

from lowvq.kernels.language import floats, ints
from lowvq.kernels.subband import Subband, SubbandState
from lowvq.stages import Context, Stage
from lowvq.stages.canceller import FRAME, HOP, LINES, CancellerSettings, forgetting, microphones, short_time
from lowvq.stages.fft import complexes

LOCK_MEMORY = 0.06  # seconds


class Settings(CancellerSettings, frozen=True):
    taps: Annotated[int, Meta(ge=1, le=32)] = 4

    def build(self, context: Context) -> Stage:
        self.check_hop(context)
        step = HOP / context.rate
        automaton, automaton_state = self.automaton(step)
        frames, frames_state = short_time()
        subtraction, subtraction_state = self.subtractor(context)
        tables = Subband(automaton, forgetting(step, self.memory), forgetting(step, LOCK_MEMORY), frames, subtraction)
        state = SubbandState(
            microphones(FRAME, FRAME),
            automaton_state,
            primary=complexes(LINES),
            references=complexes(LINES, self.taps),
            taps=complexes(LINES, self.taps),
            cross=complexes(LINES, self.taps),
            covariance=floats(LINES, self.taps, self.taps),
            row=ints(),
            short_time=frames_state,
            subtraction=subtraction_state,
        )
        return Stage(tables, state, size=2, delay=HOP)
