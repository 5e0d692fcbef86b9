"""A small causal network that scores the word states: int8 weights, int16 activations, int32 sums.

x = relu(first(frames)); then in each block x = relu(x + mix(filter(x))); scores = last(x).
`filter` runs over each channel's own past, and the others are dense layers.
"""

from typing import Any, NamedTuple

from lowvq.kernels.fixed import read_fixed
from lowvq.kernels.language import Bytes, Int, Ints, Numbers, Shorts, kernel, scaled
from lowvq.kernels.logarithm import DB
from lowvq.kernels.matrix import multiply
from lowvq.kernels.roles import score

TAPS = 5
TAP_BITS = 8  # a filter's taps add up to less than 1 << TAP_BITS in size, so its output fits its input's type
LARGEST = 32767  # activation, in the units of a model's arrays
SATURATED = LARGEST >> 1  # and in the kernel's, which leave the matrix product its room
LARGEST_SCORE = 1023
INPUT_SHIFT = 10
INPUT_STEPS = DB >> INPUT_SHIFT  # for each dB


class Dense(NamedTuple):
    """output = (scaled(weights . input + cross, multiplier) + bias) >> shift. Every bias is within ±2^29."""

    weights: Bytes  # [layer, row, column]
    crosses: Ints  # [layer, row]
    multiplier: Shorts
    bias: Ints
    shift: int


class Network(NamedTuple):
    first: Dense
    taps: Bytes  # [block, age, channel]
    dilations: Shorts  # powers of two
    rings: Shorts  # the row of the history at which each block's ring starts
    mix: Dense
    last: Dense
    shares: Shorts  # frame f of a run computes the blocks from shares[f] up to shares[f + 1]


class NetworkState(NamedTuple):
    frames: Shorts  # the frames of one stride, end to end
    gathered: Int  # of those frames
    running: Int  # 0 until the first stride is whole
    clock: Int
    history: Shorts  # [row, channel]: for each block, a ring of its last (TAPS - 1) * dilation inputs
    activations: Shorts
    filtered: Shorts
    sums: Ints


@kernel
def requantise(dense: Dense, layer: int, row: int, total: int) -> int:
    """A row's output, from its sum of products."""
    return int(int(scaled(total, dense.multiplier[layer, row]) + dense.bias[layer, row]) >> dense.shift)


@kernel
def run_first(first: Dense, state: NetworkState) -> None:
    """activations = relu(first(frames)), saturating."""
    multiply(first.weights, first.crosses, 0, state.frames, state.sums)
    for row in range(len(state.activations)):
        state.activations[row] = min(max(requantise(first, 0, row, state.sums[row]), int(0)), int(SATURATED))


@kernel
def filter_past(network: Network, block: int, state: NetworkState) -> None:
    """filtered[c] = sum of taps[age, c] activations[t - age * dilation, c]. The activations replace the oldest."""
    dilation = network.dilations[block]
    mask = (TAPS - 1) * dilation - 1
    one_ago = network.rings[block] + ((state.clock[0] + 3 * dilation) & mask)
    two_ago = network.rings[block] + ((state.clock[0] + 2 * dilation) & mask)
    three_ago = network.rings[block] + ((state.clock[0] + dilation) & mask)
    oldest = network.rings[block] + (state.clock[0] & mask)
    for channel in range(len(state.filtered)):
        total = (
            network.taps[block, 0, channel] * state.activations[channel]
            + network.taps[block, 1, channel] * state.history[one_ago, channel]
            + network.taps[block, 2, channel] * state.history[two_ago, channel]
            + network.taps[block, 3, channel] * state.history[three_ago, channel]
            + network.taps[block, 4, channel] * state.history[oldest, channel]
        )
        state.history[oldest, channel] = state.activations[channel]
        state.filtered[channel] = int(total) >> TAP_BITS


@kernel
def run_block(network: Network, block: int, state: NetworkState) -> None:
    """activations = relu(activations + mix(filter(activations))), saturating."""
    filter_past(network, block, state)
    multiply(network.mix.weights, network.mix.crosses, block, state.filtered, state.sums)
    for row in range(len(state.activations)):
        output = int(state.activations[row] + requantise(network.mix, block, row, state.sums[row]))
        state.activations[row] = min(max(output, int(0)), int(SATURATED))


@kernel
def run_last(last: Dense, state: NetworkState, scores: Ints) -> None:
    """scores = last(activations)."""
    multiply(last.weights, last.crosses, 0, state.activations, state.sums)
    for row in range(len(scores)):
        scores[row] = min(max(requantise(last, 0, row, state.sums[row]), int(-LARGEST_SCORE)), int(LARGEST_SCORE))


@score.kernel
def score_frames(
    network: Network, state: NetworkState, vector: Numbers, level: Any, speech: bool, scores: Ints
) -> bool:
    """Gather a stride of frames. Its run starts with its last frame, and is spread over one stride.

    frames     0   1        2        3        4
    stride 2       first    blocks   first    blocks
                   blocks   last     blocks   last
    scores                  of 0, 1           of 2, 3
    """
    stride = len(network.shares) - 1
    start = state.gathered[0] * len(vector)
    for i in range(len(vector)):
        state.frames[start + i] = int(read_fixed(vector, i, DB) + (1 << (INPUT_SHIFT - 1))) >> INPUT_SHIFT
    frame = state.gathered[0] + 1 if state.gathered[0] + 1 < stride else 0
    state.gathered[0] = frame
    if frame == 0:
        run_first(network.first, state)
        state.running[0] = 1
    if state.running[0] == 0:
        return False
    for block in range(network.shares[frame], network.shares[frame + 1]):
        run_block(network, block, state)
    if frame < stride - 1:
        return False
    run_last(network.last, state, scores)
    state.clock[0] = (state.clock[0] + 1) & 255
    return True
