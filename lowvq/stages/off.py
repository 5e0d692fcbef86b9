"""No canceller, no gate, or the bands themselves as features."""

from lowvq.kernels.passthrough import Nothing
from lowvq.stages import Context, Stage, StageSettings


class Settings(StageSettings, frozen=True):
    sections = ("canceller", "gate", "features")
    integers = True

    def build(self, context: Context) -> Stage:
        return Stage(Nothing(), Nothing(), size=context.size)
