"""The filters between a microphone's rate and the model's. No recipe names this stage: an export adds it."""

import numpy as np

from lowvq.kernels.decimator import DELAYS, TAP_BITS, Decimator, DecimatorState
from lowvq.kernels.language import ints
from lowvq.stages import Context, Stage, table

MOST_FACTOR = 12
PASSED, STOPPED = 0.45, 0.55  # of the model's rate
STOP_DB = 54


def build(context: Context, input_rate: int) -> Stage:
    """`context.size` is the number of microphones. Raises ValueError for a rate that it cannot take."""
    factor, left_over = divmod(input_rate, context.rate)
    if left_over or not 2 <= factor <= MOST_FACTOR:
        rates = ", ".join(str(context.rate * multiple) for multiple in (1, 2, 4))
        raise ValueError(
            f"the C of a {context.rate} Hz model takes a whole multiple of that rate, up to {MOST_FACTOR} times "
            f"({rates}...), not {input_rate}; choose one, or train with a recipe whose `rate` divides yours"
        )
    factor = int(factor)
    halves = factor % 2 == 0
    step, channels = factor // (1 + halves), context.size
    taps = _low_pass(PASSED / factor, (2 - STOPPED if halves else STOPPED) / factor) if step > 1 else np.zeros(0)
    kept, hop = max(len(taps) - step, 0) * channels, context.hop * channels
    incoming, filtered, outgoing = (np.zeros(size, np.int16) for size in (kept + factor * hop, 2 * hop, hop))
    return Stage(
        Decimator(table(taps[: len(taps) // 2], np.int16), step, halves, channels, kept),
        DecimatorState(incoming, filtered, ints(channels, DELAYS), outgoing, ints(), ints()),
        channels,
    )


def _low_pass(passed: float, stopped: float) -> np.ndarray:
    """An even number of whole taps, by Kaiser's formulas. The edges are shares of the input's rate."""
    count = 2 * round((STOP_DB - 8) / (2.285 * 2 * np.pi * (stopped - passed)) / 2 + 1)
    taps = np.sinc((passed + stopped) * (np.arange(count) - (count - 1) / 2))
    taps *= np.kaiser(count, 0.1102 * (STOP_DB - 8.7))
    # Rounding the running sum keeps the gain at 0 Hz exactly one.
    half = np.diff(np.rint(taps[: count // 2].cumsum() / taps.sum() * (1 << TAP_BITS)), prepend=0)
    return np.concatenate([half, half[::-1]])
