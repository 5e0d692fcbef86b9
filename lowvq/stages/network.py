"""A causal network with int8 weights, as the scorer."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels.language import ints
from lowvq.kernels.network import ROWS_AT_ONCE, TAPS, Dense, Network, NetworkState
from lowvq.stages import Context, Stage, StageSettings, table


def _dense(context: Context, name: str, layers: int, rows: int, columns: int) -> Dense:
    shapes = {
        f"{name}_weights": (layers, rows, columns),
        f"{name}_scale": (layers, rows),
        f"{name}_bias": (layers, rows),
    }
    weights, scale, bias = context.trained(shapes).values()
    padding = (0, 0), (0, -rows % ROWS_AT_ONCE)
    return Dense(table(np.pad(weights, (*padding, (0, 0))), np.int8), table(scale), table(bias))


class Settings(StageSettings, frozen=True):
    sections = ("scorer",)

    channels: Annotated[int, Meta(ge=8, le=256, multiple_of=ROWS_AT_ONCE)] = 64
    dilations: Annotated[tuple[Literal[1, 2, 4, 8, 16], ...], Meta(min_length=1, max_length=16)] = (1, 1, 2, 2, 2)
    stride: Annotated[int, Meta(ge=1, le=4)] = 2
    look_ahead: Annotated[float, Meta(ge=0, le=0.5)] = 0.128

    def delay(self, context: Context) -> int:
        """How many frames late the network names a sound."""
        return context.frames(self.look_ahead)

    def build(self, context: Context) -> Stage:
        blocks, channels, inputs = len(self.dilations), self.channels, self.stride * context.size
        if inputs % ROWS_AT_ONCE or inputs > 512:
            raise ValueError(f"the network's stride times its features must be a multiple of {ROWS_AT_ONCE}, up to 512")
        tables = Network(
            first=_dense(context, "first", 1, channels, inputs),
            taps=table(context.trained({"taps": (blocks, TAPS, channels)})["taps"], np.int8),
            dilations=table(self.dilations, np.int16),
            mix=_dense(context, "mix", blocks, channels, channels),
            last=_dense(context, "last", 1, context.states, channels),
        )
        state = NetworkState(
            frames=np.zeros(inputs, np.int16),
            filled=ints(),
            clock=ints(),
            history=np.zeros(((TAPS - 1) * sum(self.dilations), channels), np.int16),
            activations=np.zeros(channels, np.int16),
            filtered=np.zeros(channels, np.int16),
            sums=ints(max(channels, tables.last.weights.shape[1])),
        )
        return Stage(tables, state, context.states, self.delay(context) * context.hop, stride=self.stride)
