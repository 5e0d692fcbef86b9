"""A causal network with int8 weights, as the scorer."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from lowvq.kernels.language import ints
from lowvq.kernels.matrix import ROWS_AT_ONCE
from lowvq.kernels.network import LARGEST, TAPS, Dense, Network, NetworkState
from lowvq.stages import Context, Stage, StageSettings, table

MOST_SHIFT = 20
LARGEST_BIAS = 1 << 28
UNTRAINED_SCALE = 2.0**-8
FILTER_COST = 20  # of filtering and requantising a channel, in multiply-adds of a dense layer


def _dense(context: Context, name: str, layers: int, rows: int, columns: int) -> Dense:
    """A model holds int8 weights, and a float scale and bias for each row."""
    shapes = {
        f"{name}_weights": (layers, rows, columns),
        f"{name}_scale": (layers, rows),
        f"{name}_bias": (layers, rows),
    }
    weights, scale, bias = (np.asarray(values, float) for values in context.trained(shapes).values())
    multiplier = 2.0**16 * (scale if context.arrays else np.minimum(scale, UNTRAINED_SCALE))
    room = min(LARGEST / (np.abs(multiplier).max() + 1e-9), LARGEST_BIAS / (np.abs(bias).max() + 1), 2**MOST_SHIFT)
    if room < 1:
        raise ValueError(f"the network's {name} layer has a scale or a bias too large for integers")
    shift = int(np.log2(room))
    return Dense(
        weights=table(np.pad(weights, ((0, 0), (0, -rows % ROWS_AT_ONCE), (0, 0))), np.int8),
        multiplier=table(np.rint(multiplier * 2**shift), np.int16),
        bias=table(np.rint((bias + 0.5) * 2**shift), np.int32),  # the half rounds the output
        shift=shift,
    )


def _shares(stride: int, blocks: int, channels: int, inputs: int, states: int) -> list[int]:
    """Where to cut the blocks so that each frame of the stride does about as much work."""
    done = inputs + (channels + FILTER_COST) * np.arange(blocks + 1)
    whole = done[-1] + 1.5 * states  # the decoder runs in the frame of the last layer
    return [0, *(np.abs(done - whole * frame / stride).argmin().item() for frame in range(1, stride)), blocks]


class Settings(StageSettings, frozen=True):
    sections = ("scorer",)
    integers = True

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
            rings=table((TAPS - 1) * np.cumsum([0, *self.dilations[:-1]]), np.int16),
            mix=_dense(context, "mix", blocks, channels, channels),
            last=_dense(context, "last", 1, context.states, channels),
            shares=table(_shares(self.stride, blocks, channels, inputs, context.states), np.int16),
        )
        state = NetworkState(
            frames=np.zeros(inputs, np.int16),
            gathered=ints(),
            running=ints(),
            clock=ints(),
            history=np.zeros(((TAPS - 1) * sum(self.dilations), channels), np.int16),
            activations=np.zeros(channels, np.int16),
            filtered=np.zeros(channels, np.int16),
            sums=ints(max(channels, tables.last.weights.shape[1])),
        )
        return Stage(tables, state, context.states, self.delay(context) * context.hop, stride=self.stride)
