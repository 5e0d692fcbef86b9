"""Bands of the transfer function of a linear predictor, evenly spaced on the mel scale."""

from math import exp
from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.language import f32, floats
from lowvq.kernels.lpc import Lpc, LpcState
from lowvq.stages import Context, Stage, StageSettings, table
from lowvq.stages.fft import complexes, frame, hann
from lowvq.stages.filterbank import SCALES

POINTS = 3  # in each band


class Settings(StageSettings, frozen=True):
    sections = ("spectrum",)

    order: Annotated[int, Meta(ge=2, le=32)] = 14
    bands: Annotated[int, Meta(ge=8, le=64)] = 20
    memory: Annotated[float, Meta(ge=0.004, le=0.1)] = 0.012
    low: Annotated[float, Meta(ge=0)] = 100.0
    high: Annotated[float, Meta(gt=0)] = 3700.0
    flat_above: Annotated[float, Meta(gt=0)] = 2000.0  # the frame's first difference is undone above this

    def build(self, context: Context) -> Stage:
        if not self.low < self.high <= context.rate / 2:
            raise ValueError(f"the predictor's bands need low < high <= {context.rate / 2:g} Hz, half the rate")
        to_mel, to_hz = SCALES["mel"]
        edges = to_hz(np.linspace(to_mel(self.low), to_mel(self.high), self.bands * POINTS + 1))
        hz = (edges[1:] + edges[:-1]) / 2
        angles = 2 * np.pi * np.outer(np.arange(1, self.order + 1), hz) / context.rate
        tilt = np.sin(np.pi * hz / context.rate) ** 2 + np.sin(np.pi * self.flat_above / context.rate) ** 2
        size = 2 * context.hop
        weights = 4 * size * np.diff(edges) / context.rate / tilt  # on the filterbank's scale
        tables = Lpc(
            f32(exp(-1 / (self.memory * context.rate))),
            hann(size) ** 2,
            table(np.cos(angles)),
            table(np.sin(angles)),
            table(weights.reshape(self.bands, POINTS)),
        )
        state = LpcState._make([frame(size), *(floats(self.order) for _ in range(4)), *complexes(len(hz))])
        return Stage(tables, state, self.bands, context.hop // 2, tuple(hz[POINTS // 2 :: POINTS]))
