"""A model's pipeline, translated: where the C generator and the counter both start."""

from typing import Any

import numpy as np

from lowvq.embedded.compiler.frontend import Frontend
from lowvq.embedded.compiler.layout import Layout
from lowvq.embedded.compiler.tree import Call, Place
from lowvq.embedded.compiler.types import Array, Scalar, type_of
from lowvq.kernels import flow
from lowvq.kernels.viterbi import WORD_COLUMNS
from lowvq.model.model import Assembly

FLOW = "flow"
STAGES = ("canceller", "spectrum", "tracker", "features", "scorer", "decoder", FLOW)


class Program:
    """`feed` and `flush` as a chip runs them: on int16 samples, with room for one word."""

    def __init__(self, assembly: Assembly) -> None:
        self.assembly = assembly
        self.block = assembly.hop * assembly.channels
        self.tables: Any = type_of(assembly.tables, constant=True)
        self.state: Any = type_of(assembly.state, constant=False)
        samples = Array("int16", (self.block,), constant=True, name="samples")
        words = Array("int32", (1, WORD_COLUMNS), constant=False, name="words")
        self.frontend = Frontend()
        self.feed = self.frontend.translate(
            flow.feed, (self.tables, self.state, samples, Scalar.INT, Scalar.INT, words)
        )
        self.flush = self.frontend.translate(flow.flush, (self.tables, self.state, words))
        self.layout = Layout([self.feed, self.flush])

    def packed_tables(self) -> np.ndarray:
        return np.frombuffer(self.layout.pack(self.tables, self.assembly.tables), np.int32)


def stage_of(call: Call) -> str | None:
    """The flow enters a stage by calling a kernel on that stage's tables."""
    match call.arguments:
        case (Place(path=("pipeline", stage)), *_) if stage in STAGES:
            return stage
    return None
