"""Euclidean codebooks before discrete word models."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.discrete import Centroids, Discrete, DiscreteState
from lowvq.kernels.language import ints
from lowvq.kernels.passthrough import Nothing
from lowvq.stages import Context, Stage, StageSettings, table
from lowvq.stages.vq import Codes, in_blocks, query


class Settings(StageSettings, frozen=True):
    sections = ("scorer",)

    codes: Codes = 256
    codebooks: Annotated[int, Meta(ge=1, le=16)] = 1

    def shapes(self, context: Context) -> dict[str, tuple[int, ...]]:
        width, left_over = divmod(context.size, self.codebooks)
        if left_over:
            raise ValueError(f"{context.size} features cannot be shared evenly by {self.codebooks} codebooks")
        return {
            "centroids": (self.codebooks, self.codes, width),
            "feature_scale": (self.codebooks, width),
            "emissions": (self.codebooks, self.codes, context.states),
        }

    def build(self, context: Context) -> Stage:
        trained = context.trained(self.shapes(context))
        scale = table(trained["feature_scale"])
        tables = Discrete(Centroids(in_blocks(trained["centroids"])), scale, table(trained["emissions"], np.int8))
        return Stage(tables, DiscreteState(query(scale.shape[1]), Nothing(), ints(self.codebooks)), context.states)
