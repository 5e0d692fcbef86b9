"""A model's pipeline, translated: where the C generator and the counter both start."""

from typing import Any

import numpy as np

from lowvq.embedded.compiler.frontend import Frontend
from lowvq.embedded.compiler.layout import Layout
from lowvq.embedded.compiler.tree import Call, Function, Place, functions_under, walk
from lowvq.embedded.compiler.types import Array, Scalar, type_of
from lowvq.errors import UsageError
from lowvq.kernels import control, flow
from lowvq.kernels.decimator import feed_decimated
from lowvq.kernels.decoder import WORD_COLUMNS
from lowvq.model.model import Assembly
from lowvq.stages import Context, decimator

FLOW = "flow"
STAGES = ("decimator", *flow.STAGES, FLOW)
CONTROLS = control.set_active, control.set_threshold, control.wake_up, control.was_awake


class Program:
    """`feed` and `flush` as a chip runs them: on int16 samples at `input_rate`, with room for one word.

    `values` and `types` hold the tables and states that they take, by the names of their parameters. `entries`
    are all the kernels that the C's interface calls.
    """

    def __init__(self, assembly: Assembly, input_rate: int | None = None) -> None:
        self.assembly = assembly
        self.values: dict[str, Any] = {"pipeline": assembly.tables, "state": assembly.state}
        self.factor, feed = 1, flow.feed
        if input_rate is not None and input_rate != assembly.rate:
            self.values = _decimator(assembly, input_rate) | self.values
            self.factor, feed = int(input_rate // assembly.rate), feed_decimated  # type: ignore[assignment]
        self.input_rate, self.hop = assembly.rate * self.factor, assembly.hop * self.factor
        self.block = self.hop * assembly.channels
        self.types: dict[str, Any] = {
            name: type_of(value, not name.endswith("state"), "decimator" if "decimator" in name else "")
            for name, value in self.values.items()
        }
        self.tables, self.state = self.types["pipeline"], self.types["state"]
        samples = Array("int16", (self.block,), constant=True, name="samples")
        words = Array("int32", (1, WORD_COLUMNS), constant=False, name="words")
        self.frontend = Frontend()
        self.feed = self.frontend.translate(feed, (*self.types.values(), samples, Scalar.INT, Scalar.INT, words))
        self.flush = self.frontend.translate(flow.flush, (self.tables, self.state, words))
        self.entries: dict[str, Function] = {"feed": self.feed, "flush": self.flush}
        settings = self.tables["decoder"]["control"], self.state["decoder"]["control"]
        for kernel in CONTROLS:
            numbers = [Scalar.INT] * (kernel.source.__code__.co_argcount - len(settings))
            self.entries[kernel.source.__name__] = self.frontend.translate(kernel, (*settings, *numbers))
        self.layout = Layout(self.entries.values())

    def packed(self, name: str) -> np.ndarray:
        """One of `values`, as it lies in a chip's memory."""
        return np.frombuffer(self.layout.pack(self.types[name], self.values[name]), np.int32)

    def packed_tables(self) -> np.ndarray:
        return self.packed("pipeline")

    @property
    def has_floats(self) -> bool:
        nodes = (node for function in functions_under(*self.entries.values()) for node in walk(*function.body))
        return any(getattr(node, "type", None) is Scalar.FLOAT for node in nodes)

    @property
    def table_bytes(self) -> int:
        return sum(self.layout.size(kind) for kind in self.types.values() if kind.constant)

    @property
    def state_bytes(self) -> int:
        return sum(self.layout.size(kind) for kind in self.types.values() if not kind.constant)

    @property
    def stage_bytes(self) -> dict[str, dict[str, int]]:
        """The size of each stage's tables, and of its state."""
        parts = {"tables": self.tables, "state": self.state}
        return {part: {stage: self.layout.size(kind[stage]) for stage in flow.STAGES} for part, kind in parts.items()}


def _decimator(assembly: Assembly, input_rate: int) -> dict[str, Any]:
    try:
        stage = decimator.build(Context(assembly.rate, assembly.hop, assembly.channels), input_rate)
    except ValueError as fault:
        raise UsageError(str(fault)) from None
    return {"decimator": stage.tables, "decimator_state": stage.state}


def stage_of(call: Call) -> str | None:
    """The flow enters a stage by calling a kernel on that stage's tables."""
    match call.arguments:
        case (Place(path=("pipeline", stage) | ("decimator" as stage,)), *_) if stage in STAGES:
            return stage
    return None
