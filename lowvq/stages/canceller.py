"""What the two cancellers share: the microphones, the automaton and the spectral subtraction."""

from math import exp
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels.automaton import Automaton, AutomatonState
from lowvq.kernels.language import Floats, f32, floats, ints
from lowvq.kernels.microphones import Microphones
from lowvq.kernels.overlap import ShortTime, ShortTimeState
from lowvq.kernels.subtraction import Subtraction, SubtractionState
from lowvq.stages import Context, StageSettings, table
from lowvq.stages.fft import complexes, fft_tables

HOP = 128
LOUDEST_ERROR = 2.0  # times the primary's peak power
UNGUARDED = 1e9
SPEECH_MEMORY = 10  # times that of pauses, where the filter is not frozen


def forgetting(step: float, memory: float) -> float:
    """The factor, applied every `step` seconds, that leaves 1/e after `memory` seconds."""
    return f32(exp(-step / memory))


def microphones(primary: int, reference: int) -> Microphones:
    """For channels that keep these many samples."""
    return Microphones(floats(primary), floats(reference), floats(3), floats(2), ints())


def short_time(frame: int) -> tuple[ShortTime, ShortTimeState]:
    window = table(np.sin(np.pi * (np.arange(frame) + 0.5) / frame))
    return ShortTime(fft_tables(frame), window), ShortTimeState(complexes(frame // 2), floats(frame - HOP))


class CancellerSettings(StageSettings, frozen=True):
    sections = ("canceller",)

    memory: Annotated[float, Meta(ge=0.2, le=5)] = 1.5
    margin: Annotated[float, Meta(ge=1, le=30)] = 6.0
    near: Annotated[float, Meta(ge=1, le=200)] = 9.0
    compare: Literal["error", "primary"] = "error"
    freeze: bool = True
    gate: bool = True
    guard: bool = True
    leak: Annotated[float, Meta(ge=-200, le=0)] = -27.0
    subtraction: Annotated[float, Meta(ge=0, le=4)] = 0.9
    floor: Annotated[float, Meta(ge=0, le=1)] = 0.1
    law: Annotated[float, Meta(ge=0, le=1)] = 0.5

    def check_hop(self, context: Context) -> None:
        if context.hop != HOP:
            raise ValueError(f"the {self.kind} canceller needs a hop of {HOP} samples")

    def automaton(self, step: float) -> tuple[Automaton, AutomatonState]:
        """For a step of this many seconds."""
        tables = Automaton(
            smoothing=f32(1 - forgetting(step, 0.008)),
            release=f32(1 - forgetting(step, 0.04)),
            settling=f32(1 - forgetting(step, 0.3)),
            margin=f32(self.margin),
            near=f32(self.near),
            creep=f32(0.5 * step),
            waking=f32(10**step),
            limit=f32(LOUDEST_ERROR if self.guard else UNGUARDED),
            swing=f32(12),
            hangover=round(0.05 / step),
            patience=round(1.2 / step),
            longest_hold=round(1.8 / step),
            lock_time=round(0.3 / step),
            reads_error=int(self.compare == "error"),
            gates=int(self.gate),
        )
        return tables, AutomatonState._make([*(ints() for _ in range(6)), *(floats() for _ in range(10))])

    def forgetting_by_mode(self, step: float, lock_memory: float, learn_every: int = 1) -> Floats:
        """In the order of the automaton's modes, with 0 where the filter learns nothing."""
        holding = 0 if self.freeze else forgetting(step, SPEECH_MEMORY * self.memory)
        return table([0, holding, forgetting(learn_every * step, self.memory), forgetting(step, lock_memory)])

    def subtractor(self, context: Context, lines: int) -> tuple[Subtraction, SubtractionState]:
        rate = f32(1 - forgetting(HOP / context.rate, 0.3))
        tables = Subtraction(f32(self.subtraction), f32(self.floor), f32(self.law), rate, f32(10 ** (self.leak / 10)))
        return tables, SubtractionState(complexes(lines), complexes(lines), *(floats(lines) for _ in range(4)))
