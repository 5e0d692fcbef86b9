"""Blocks of samples: their limits, their scale, and which of their channels are heard."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from lowvq.errors import LowvqError

LOWEST_RATE, HIGHEST_RATE = 8_000, 192_000
MOST_CHANNELS = 64
PHASE_SAMPLES = 400  # fewer than this say nothing of how channels are wired


def check_format(rate: int, channels: int) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise LowvqError(f"the sample rate is {rate:,} Hz; lowvq takes {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz")
    if not 1 <= channels <= MOST_CHANNELS:
        raise LowvqError(f"there are {channels:,} channels; lowvq takes 1 to {MOST_CHANNELS}")


def check_finite(samples: np.ndarray) -> None:
    if not np.isfinite(samples).all():
        raise LowvqError("holds samples that are not finite (NaN or infinity)")


class Downmix:
    """Turns blocks of [n, channels] into mono: one channel, or the mean of all.

    A channel that is wired in opposite phase to the strongest is turned over first, or the mean would be silence.
    """

    def __init__(self, channels: int, channel: int | None = None) -> None:
        if channel is not None and not 0 <= channel < channels:
            raise LowvqError(f"there is no channel {channel}: it has {channels}, counted from 0")
        self._channel = 0 if channels == 1 else channel
        self._covariance: Any = 0.0
        self._seen = 0

    def __call__(self, block: np.ndarray) -> np.ndarray:
        if self._channel is not None or not len(block):
            return np.ascontiguousarray(block[:, self._channel or 0])
        centred = block.T.astype(np.float64, order="C")
        centred -= centred.mean(axis=1, keepdims=True)
        self._covariance = self._covariance + centred @ centred.T
        self._seen += len(block)
        powers = self._covariance.diagonal()
        opposed = self._covariance[powers.argmax()] < -0.5 * np.sqrt(powers * powers.max())
        opposed &= self._seen >= PHASE_SAMPLES
        return block @ (np.where(opposed, -1, 1) / len(powers)).astype(np.float32)


class Route(NamedTuple):
    """How a recording's channels reach the pipeline."""

    microphones: int
    pick: Callable[[np.ndarray], np.ndarray]  # from [n, channels] to [n, microphones]


def route(channels: int, cancelling: bool, channel: int | None = None, swap: bool = False) -> Route:
    """A canceller takes the first two channels, as primary and reference. All else takes one, or the mean of all."""
    if cancelling and channels > 1 and channel is None:
        order = [1, 0] if swap else [0, 1]
        return Route(2, lambda block: block[:, order])
    mono = Downmix(channels, channel)
    return Route(1, lambda block: mono(block)[:, None])


def as_block(samples: np.ndarray, channels: int = 2) -> np.ndarray:
    """A caller's [n] or [n, channels] of floats or signed integers, as float32 [n, channels] with full scale at ±1.

    More channels than samples mean that the axes are swapped, unless the caller knows of so many `channels`.
    """
    samples = np.asarray(samples)
    if samples.ndim == 2 and len(samples) and samples.shape[1] > max(len(samples), channels):
        raise LowvqError(f"samples must be [n, channels], not {list(samples.shape)}; transpose them with .T")
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and not 1 <= samples.shape[1] <= MOST_CHANNELS):
        raise LowvqError(f"samples must be [n] or [n, up to {MOST_CHANNELS} channels], not {list(samples.shape)}")
    if samples.dtype in (np.int16, np.int32):
        samples = samples / np.float32(-np.iinfo(samples.dtype).min)
    elif samples.dtype.kind != "f":
        raise LowvqError(f"samples must be floats, int16 or int32, not {samples.dtype}")
    return (samples if samples.ndim == 2 else samples[:, None]).astype(np.float32, copy=False)


def gain_to_full_scale(blocks: Iterable[np.ndarray]) -> float:
    """Floats have no full scale, and some programs give them an integer's. This is the power of two that undoes it."""
    peak = max((float(np.abs(block).max()) for block in blocks), default=0.0)
    return 2.0 ** -np.ceil(np.log2(peak)) if peak > 2.0 else 1.0
