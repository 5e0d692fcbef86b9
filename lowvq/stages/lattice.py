"""The paper's two-microphone canceller. With `subtraction = 0` it is the paper's set-up A, and otherwise B."""

from typing import Annotated, Literal

from msgspec import Meta

from lowvq.kernels.ladder import STEP, Errors, Stages
from lowvq.kernels.language import floats
from lowvq.kernels.lattice import Lattice, LatticeState
from lowvq.stages import Context, Stage, table
from lowvq.stages.canceller import HOP, CancellerSettings, microphones, short_time

FRAME = 2 * HOP
LOCK_MEMORY = 0.05  # seconds


class Settings(CancellerSettings, frozen=True):
    order: Annotated[int, Meta(ge=8, le=512)] = 64
    lead: Annotated[float, Meta(ge=0, le=0.01)] = 0.001  # lets it predict noise that reaches the primary first
    learn_every: Literal[1, 2, 4] = 1

    def build(self, context: Context) -> Stage:
        self.check_hop(context)
        lead = round(self.lead * context.rate)
        if lead >= self.order:
            raise ValueError(f"the canceller's lead of {lead} samples leaves nothing of its order of {self.order}")
        automaton, automaton_state = self.automaton(STEP / context.rate)
        frames, frames_state = short_time(FRAME)
        subtraction, subtraction_state = self.subtractor(context, FRAME // 2 + 1)
        forgetting = self.forgetting_by_mode(1 / context.rate, LOCK_MEMORY, self.learn_every)
        state = LatticeState(
            microphones(FRAME + self.order + lead, HOP),
            automaton_state,
            Stages._make(table(floats(self.order)) for _ in Stages._fields),
            Errors._make(table(floats(self.order - 1 + STEP)) for _ in Errors._fields),
            floats(),
            floats(FRAME),
            frames_state,
            subtraction_state,
        )
        delay = lead + self.order + (HOP if self.subtraction else 0)
        return Stage(Lattice(automaton, forgetting, self.learn_every, frames, subtraction), state, size=2, delay=delay)
