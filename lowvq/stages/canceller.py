"""What the two cancellers share: the microphones, the automaton and the spectral subtraction."""

from math import exp
from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.automaton import Automaton, AutomatonState
from lowvq.kernels.language import f32, floats, ints
from lowvq.kernels.microphones import Microphones
from lowvq.kernels.overlap import ShortTime, ShortTimeState
from lowvq.kernels.subtraction import Subtraction, SubtractionState
from lowvq.stages import Context, StageSettings, table
from lowvq.stages.fft import complexes, fft_tables

HOP = 128
FRAME = 2 * HOP
LINES = HOP + 1


def forgetting(step: float, memory: float) -> float:
    """The factor, applied every `step` seconds, that leaves 1/e after `memory` seconds."""
    return f32(exp(-step / memory))


def microphones(primary: int, reference: int) -> Microphones:
    """For channels that keep these many samples."""
    return Microphones(floats(primary), floats(reference), floats(3), floats(2), ints())


def short_time() -> tuple[ShortTime, ShortTimeState]:
    window = table(np.sin(np.pi * (np.arange(FRAME) + 0.5) / FRAME))
    return ShortTime(fft_tables(FRAME), window), ShortTimeState(complexes(HOP), floats(HOP))


class CancellerSettings(StageSettings, frozen=True):
    sections = ("canceller",)

    memory: Annotated[float, Meta(ge=0.2, le=5)] = 1.5
    margin: Annotated[float, Meta(ge=1, le=30)] = 6.0
    leak: Annotated[float, Meta(ge=-100, le=0)] = -30.0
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
            swing=f32(12),
            hangover=round(0.05 / step),
            patience=round(1.2 / step),
            longest_hold=round(1.8 / step),
            lock_time=round(0.3 / step),
        )
        return tables, AutomatonState._make([*(ints() for _ in range(5)), *(floats() for _ in range(7))])

    def subtractor(self, context: Context) -> tuple[Subtraction, SubtractionState]:
        rate = f32(1 - forgetting(HOP / context.rate, 0.3))
        tables = Subtraction(f32(self.subtraction), f32(self.floor), f32(self.law), rate, f32(10 ** (self.leak / 10)))
        return tables, SubtractionState(complexes(LINES), complexes(LINES), *(floats(LINES) for _ in range(4)))
