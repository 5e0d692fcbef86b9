"""The bands themselves, with their deltas."""

import numpy as np

from lowvq.kernels.cepstrum import Cepstrum
from lowvq.stages import Context, Stage, StageSettings, table
from lowvq.stages.cepstrum import DeltaOrders, with_deltas


class Settings(StageSettings, frozen=True):
    sections = ("features",)

    deltas: DeltaOrders = 1

    def build(self, context: Context) -> Stage:
        return Stage(Cepstrum(table(np.eye(context.size))), *with_deltas(context, context.size, self.deltas))
