"""A gate on the energy in two wide bands. Times are in seconds and levels in dB."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.gate import GROUP, Gate, GateState
from lowvq.kernels.language import Floats, ints
from lowvq.kernels.logarithm import DB
from lowvq.stages import Context, Stage, StageSettings

Margin = Annotated[float, Meta(ge=0, le=20)]


class Settings(StageSettings, frozen=True):
    sections = ("gate",)

    low_margin: Margin = 3.5
    high_margin: Margin = 2.5
    hold: Annotated[float, Meta(ge=0.3, le=10)] = 0.5
    look_ahead: Annotated[float, Meta(ge=0, le=0.25)] = 0.048

    def build(self, context: Context) -> Stage:
        margins = round(DB * self.low_margin), round(DB * self.high_margin)
        # A second difference of sums has up to 29 bits.
        shift = (context.hop // GROUP - 1).bit_length() - 1
        tables = Gate(*margins, context.frames(self.hold), shift)
        delay = context.frames(self.look_ahead) * context.hop
        return Stage(tables, GateState(ints(2), ints(2), ints(), ints()), context.size, delay)


def powers_heard(rate: int, centres: tuple[float, ...], flat_above: float) -> Floats:
    """[band, (low, high)]: how much of each of a spectrum's bands reaches the gate's two."""
    angles = np.pi * np.array(centres) / rate
    emphasis = np.sin(angles) ** 2 / (np.sin(angles) ** 2 + np.sin(np.pi * flat_above / rate) ** 2)
    low = np.sin(GROUP * angles) ** 6 / np.sin(angles) ** 2
    return (np.stack([low, np.sin(angles) ** 4], 1) / emphasis[:, None]).astype(np.float32)
