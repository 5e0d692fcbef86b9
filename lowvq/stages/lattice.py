"""The paper's two-microphone canceller. With `subtraction = 0` it is the paper's set-up A, and otherwise B."""

from typing import Annotated

from msgspec import Meta

from lowvq.kernels.ladder import Ladder
from lowvq.kernels.language import floats
from lowvq.kernels.lattice import STEP, Lattice, LatticeState
from lowvq.stages import Context, Stage
from lowvq.stages.canceller import FRAME, HOP, CancellerSettings, forgetting, microphones, short_time

LOCK_MEMORY = 0.05  # seconds


class Settings(CancellerSettings, frozen=True):
    order: Annotated[int, Meta(ge=8, le=512)] = 64
    lead: Annotated[float, Meta(ge=0, le=0.01)] = 0.001  # lets it predict noise that reaches the primary first

    def build(self, context: Context) -> Stage:
        self.check_hop(context)
        lead = round(self.lead * context.rate)
        if lead >= self.order:
            raise ValueError(f"the canceller's lead of {lead} samples leaves nothing of its order of {self.order}")
        automaton, automaton_state = self.automaton(STEP / context.rate)
        frames, frames_state = short_time()
        subtraction, subtraction_state = self.subtractor(context)
        tracking, locking = (forgetting(1 / context.rate, memory) for memory in (self.memory, LOCK_MEMORY))
        state = LatticeState(
            microphones(HOP + self.order + lead, HOP + self.order),
            automaton_state,
            Ladder(*(floats(self.order + 1) for _ in range(4)), *(floats(self.order) for _ in range(6))),
            floats(),
            floats(FRAME),
            floats(FRAME),
            frames_state,
            subtraction_state,
        )
        delay = lead + self.order + (HOP if self.subtraction else 0)
        return Stage(Lattice(automaton, tracking, locking, frames, subtraction), state, size=2, delay=delay)
