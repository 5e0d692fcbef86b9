"""Euclidean codebooks before discrete word models."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from lowvq.kernels.discrete import Centroids, Discrete, DiscreteState
from lowvq.kernels.language import Bytes, Shorts, ints
from lowvq.kernels.passthrough import Nothing
from lowvq.stages import Context, Stage, StageSettings, table
from lowvq.stages.vq import Codes, in_blocks, query


def _emission_tables(emissions: np.ndarray) -> tuple[Bytes, Shorts]:
    """Each distinct distribution once, and which each state uses, if that is the smaller form."""
    distinct, tied = zip(*(np.unique(book, axis=1, return_inverse=True) for book in emissions), strict=True)
    most, (books, codes, states) = max(book.shape[1] for book in distinct), emissions.shape
    if most * codes + 2 * states > 0.9 * states * codes:
        return table(emissions, np.int8), table(np.zeros((0, books)), np.int16)
    padded = [np.pad(book, ((0, 0), (0, most - book.shape[1]))) for book in distinct]
    return table(padded, np.int8), table(np.column_stack([index.ravel() for index in tied]), np.int16)


class Settings(StageSettings, frozen=True):
    sections = ("scorer",)

    codes: Codes = 256
    codebooks: Annotated[int, Meta(ge=1, le=16)] = 1
    distributions: Annotated[int, Meta(ge=0, le=4096)] = 0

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
        tables = Discrete(Centroids(in_blocks(trained["centroids"])), scale, *_emission_tables(trained["emissions"]))
        return Stage(tables, DiscreteState(query(scale.shape[1]), Nothing(), ints(self.codebooks)), context.states)
