"""Perceptual linear prediction, with deltas, behind a Bark filterbank."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.language import floats
from lowvq.kernels.plp import LOUDNESS_LAW, Plp, PlpState
from lowvq.stages import Context, Stage, StageSettings, table
from lowvq.stages.cepstrum import DeltaOrders, with_deltas


def equal_loudness(hz: np.ndarray) -> np.ndarray:
    """The ear's sensitivity to power, from 0 to 1 (Hermansky's curve)."""
    square = (2 * np.pi * hz) ** 2
    return (square + 56.8e6) * square**2 / ((square + 6.3e6) ** 2 * (square + 0.38e9))


class Settings(StageSettings, frozen=True):
    sections = ("features",)

    coefficients: Annotated[int, Meta(ge=2, le=32)] = 10
    deltas: DeltaOrders = 2

    def build(self, context: Context) -> Stage:
        if self.coefficients > context.size:
            raise ValueError(f"{context.size} bands cannot give {self.coefficients} PLP coefficients")
        angles = np.pi * (np.arange(context.size) + 0.5) / context.size
        sensitivity = equal_loudness(np.array(context.centres)) ** LOUDNESS_LAW
        cosines = sensitivity[:, None] * np.cos(np.outer(angles, np.arange(self.coefficients))) / context.size
        deltas, size, delay = with_deltas(context, self.coefficients, self.deltas)
        state = PlpState(floats(self.coefficients), floats(self.coefficients - 1), deltas)
        return Stage(Plp(table(cosines)), state, size, delay)
