"""A small causal network that scores the word states: int8 weights, int16 activations, int32 sums.

x = relu(first(frames)); then in each block x = relu(x + mix(filter(x))); scores = last(x).
`filter` runs over each channel's own past, and the others are dense layers.
"""

from typing import NamedTuple

from lowvq.kernels.language import Bytes, Floats, Int, Ints, Shorts, kernel
from lowvq.kernels.roles import score
from lowvq.kernels.viterbi import RULED_OUT

TAPS = 5
TAP_BITS = 8  # a filter's taps add up to less than 1 << TAP_BITS in size, so its output fits its input's type
ROWS_AT_ONCE = 4
LARGEST = 32767
INPUT_STEPS = 64.0  # for each dB


class Dense(NamedTuple):
    """output = scale * (weights . input) + bias. Rows and columns are multiples of ROWS_AT_ONCE, at most 512.

    The scales keep every output far inside an int32.
    """

    weights: Bytes  # [layer, row, column]
    scale: Floats  # [layer, row]
    bias: Floats


class Network(NamedTuple):
    first: Dense
    taps: Bytes  # [block, age, channel]
    dilations: Shorts  # powers of two
    mix: Dense
    last: Dense


class NetworkState(NamedTuple):
    frames: Shorts  # the frames of one stride, end to end
    filled: Int
    clock: Int
    history: Shorts  # [row, channel]: for each block, a ring of its last (TAPS - 1) * dilation inputs
    activations: Shorts
    filtered: Shorts
    sums: Ints


@kernel
def multiply(weights: Bytes, layer: int, inputs: Shorts, sums: Ints) -> None:
    """sums[row] = weights[layer, row] . inputs. Four rows share each load of an input."""
    for row in range(0, weights.shape[1], ROWS_AT_ONCE):
        sum0 = int(0)
        sum1 = int(0)
        sum2 = int(0)
        sum3 = int(0)
        for column in range(len(inputs)):
            sum0 = int(sum0 + weights[layer, row, column] * inputs[column])
            sum1 = int(sum1 + weights[layer, row + 1, column] * inputs[column])
            sum2 = int(sum2 + weights[layer, row + 2, column] * inputs[column])
            sum3 = int(sum3 + weights[layer, row + 3, column] * inputs[column])
        sums[row] = sum0
        sums[row + 1] = sum1
        sums[row + 2] = sum2
        sums[row + 3] = sum3


@kernel
def add_layer(dense: Dense, layer: int, inputs: Shorts, sums: Ints, activations: Shorts) -> None:
    """activations = relu(activations + the layer's output), saturating."""
    multiply(dense.weights, layer, inputs, sums)
    for row in range(len(activations)):
        output = int(float(sums[row]) * dense.scale[layer, row] + dense.bias[layer, row])
        activations[row] = min(max(int(output + activations[row]), int(0)), int(LARGEST))


@kernel
def filter_past(network: Network, block: int, first_row: int, state: NetworkState) -> None:
    """filtered[c] = sum of taps[age, c] activations[t - age * dilation, c]. Then remember the activations."""
    dilation = network.dilations[block]
    ring = (TAPS - 1) * dilation
    now = state.clock[0] + ring
    for channel in range(len(state.filtered)):
        total = int(network.taps[block, 0, channel] * state.activations[channel])
        for age in range(1, TAPS):
            row = first_row + ((now - age * dilation) & (ring - 1))
            total = int(total + network.taps[block, age, channel] * state.history[row, channel])
        state.filtered[channel] = total >> TAP_BITS
    for channel in range(len(state.filtered)):
        state.history[first_row + (now & (ring - 1)), channel] = state.activations[channel]


@score.kernel
def score_frames(
    network: Network, state: NetworkState, vector: Floats, level: float, speech: bool, scores: Ints
) -> bool:
    """Gather one stride of frames, each within ±500 dB, then run the network. It listens in pauses too."""
    filled = state.filled[0]
    for i in range(len(vector)):
        state.frames[filled + i] = int(INPUT_STEPS * vector[i])
    state.filled[0] = (filled + len(vector)) % len(state.frames)
    if state.filled[0] != 0:
        return False

    for channel in range(len(state.activations)):
        state.activations[channel] = 0
    add_layer(network.first, 0, state.frames, state.sums, state.activations)
    first_row = 0
    for block in range(len(network.dilations)):
        filter_past(network, block, first_row, state)
        add_layer(network.mix, block, state.filtered, state.sums, state.activations)
        first_row += (TAPS - 1) * network.dilations[block]
    state.clock[0] = (state.clock[0] + 1) & 255

    multiply(network.last.weights, 0, state.activations, state.sums)
    for i in range(len(scores)):
        value = int(float(state.sums[i]) * network.last.scale[0, i] + network.last.bias[0, i])
        scores[i] = min(max(value, int(RULED_OUT)), int(-RULED_OUT))
    return True
