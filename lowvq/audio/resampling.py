"""A stream of samples at another rate."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from lowvq.audio.polyphase import Polyphase

EDGE_SECONDS = 0.05  # longer than the resampler rings
RESAMPLED_STEP = 2.0**-20  # of full scale: above the resampler's rounding errors, and far below int16's


class Resampler:
    """Converts a stream's rate. The output is aligned with the input, and any chunking gives the same samples.

    Chunks are float32, [n] or [n, channels], and come back in the same form. soxr is fast, but works in blocks that
    hold samples back for up to 160 ms. With `low_latency`, a slower filter holds them for 8 ms.
    """

    def __init__(
        self, from_rate: int, to_rate: int, channels: int = 1, full_scale: float = 1.0, low_latency: bool = False
    ) -> None:
        self._step = np.float32(full_scale * RESAMPLED_STEP)
        kind = Polyphase if low_latency else soxr.ResampleStream
        self._stream = None if from_rate == to_rate else kind(from_rate, to_rate, channels)
        self._ratio = to_rate / from_rate
        self._padding = round(EDGE_SECONDS * from_rate)
        self._taken = self._given = 0
        self._first = self._latest = np.zeros((1, channels), np.float32)

    def __call__(self, chunk: np.ndarray, last: bool = False) -> np.ndarray:
        if self._stream is None:
            return chunk
        block = np.asarray(chunk, np.float32).reshape(-1, self._first.shape[1])
        if len(block):
            self._latest = block[-1:].copy()
            self._first = self._first if self._taken else block[:1].copy()
            self._taken += len(block)
        # A step at either end would ring, so the signal starts from zero and its last value is held.
        if last:
            block = np.concatenate([block, self._latest.repeat(self._padding, axis=0)])
        output = self._stream.resample_chunk(block - self._first, last=last) + self._first
        if last:
            output = output[: max(round(self._taken * self._ratio), min(self._taken, 1)) - self._given]
        self._given += len(output)
        # Rounding errors would spill into digital silence, and the tracker would take them for the noise floor.
        output = np.rint(output / self._step) * self._step
        return output.reshape(-1, *chunk.shape[1:])


def resampled(blocks: Iterable[np.ndarray], from_rate: int, to_rate: int, channels: int = 1) -> Iterator[np.ndarray]:
    """A whole recording's blocks at another rate, as [n, channels]."""
    resample = Resampler(from_rate, to_rate, channels)
    for block in blocks:
        yield resample(block.reshape(-1, channels))
    yield resample(np.zeros((0, channels), np.float32), last=True)
