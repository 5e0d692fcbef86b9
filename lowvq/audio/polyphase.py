"""A resampler for live audio: a windowed sinc, applied as each sample arrives."""

from math import gcd

import numpy as np

REACH = 0.008  # seconds on each side of an output sample, and so the delay
KAISER_BETA = 7.9  # the stop band is 80 dB down
TRANSITION = 320  # Hz from the pass band to the stop band, at that reach and that depth
MOST_PHASES = 1024
OUTPUTS_AT_ONCE = 256


class Polyphase:
    """Has the interface of `soxr.ResampleStream`. It gives no sample until all the input in its reach has come."""

    def __init__(self, from_rate: int, to_rate: int, channels: int) -> None:
        self._from_rate, self._to_rate = from_rate, to_rate
        self._reach = int(REACH * from_rate)
        phases = min(to_rate // gcd(from_rate, to_rate), MOST_PHASES)
        offsets = np.arange(1 - self._reach, self._reach + 1) - np.arange(phases)[:, None] / phases
        window = np.i0(KAISER_BETA * np.sqrt(1 - (offsets / self._reach) ** 2))
        taps = window * np.sinc((min(from_rate, to_rate) - TRANSITION) / from_rate * offsets)
        self._taps = taps / taps.sum(1, keepdims=True)
        self._held = np.zeros((channels, self._reach - 1))
        self._dropped = self._given = 0

    def resample_chunk(self, chunk: np.ndarray, last: bool = False) -> np.ndarray:
        """From float32 [n, channels] to the same. The caller pads the `last` chunk."""
        held, width = np.concatenate([self._held, chunk.T], axis=1), 2 * self._reach
        windows = max(0, self._dropped + held.shape[1] - width + 1)  # so far, counted from the stream's start
        due = -(-windows * self._to_rate // self._from_rate)
        output = np.empty((due - self._given, len(held)), np.float32)
        for first in range(0, len(output), OUTPUTS_AT_ONCE):
            numbers = np.arange(first, min(first + OUTPUTS_AT_ONCE, len(output)))
            starts, parts = np.divmod((self._given + numbers) * self._from_rate, self._to_rate)
            near = np.lib.stride_tricks.sliding_window_view(held, width, axis=1)[:, starts - self._dropped]
            output[numbers] = (near * self._taps[parts * len(self._taps) // self._to_rate]).sum(2).T
        self._held, self._dropped, self._given = held[:, windows - self._dropped :], windows, due
        return output
