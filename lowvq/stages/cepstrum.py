"""The cosine transform of the bands, with deltas: MFCCs, behind a mel filterbank."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.cepstrum import DELTA_FRAMES, Cepstrum, Deltas
from lowvq.kernels.language import floats, ints
from lowvq.stages import Context, Stage, StageSettings, table

DeltaOrders = Annotated[int, Meta(ge=0, le=2)]


def with_deltas(context: Context, width: int, orders: int) -> tuple[Deltas, int, int]:
    """The state for the deltas of `width` features, the size of the whole vector, and its delay in samples."""
    state = Deltas(floats(orders, DELTA_FRAMES, width), ints())
    return state, width * (orders + 1), orders * (DELTA_FRAMES // 2) * context.hop


class Settings(StageSettings, frozen=True):
    sections = ("features",)

    coefficients: Annotated[int, Meta(ge=2, le=64)] = 10
    deltas: DeltaOrders = 1

    def build(self, context: Context) -> Stage:
        if self.coefficients > context.size:
            raise ValueError(f"{context.size} bands cannot give {self.coefficients} cepstral coefficients")
        basis = np.cos(np.pi * np.outer(np.arange(context.size) + 0.5, np.arange(self.coefficients)) / context.size)
        basis /= np.linalg.norm(basis, axis=0)
        return Stage(Cepstrum(table(basis)), *with_deltas(context, self.coefficients, self.deltas))
