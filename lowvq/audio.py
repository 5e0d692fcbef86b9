"""Audio in and out, validated once. Samples are float32 with full scale at ±1."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from lowvq.errors import LowvqError, UsageError, atomic_output

LOWEST_RATE, HIGHEST_RATE = 8_000, 192_000
MOST_CHANNELS = 64
BLOCK_SAMPLES = 1 << 19  # over all channels, so memory does not depend on their number
EDGE_SECONDS = 0.05  # longer than the resampler rings
RESAMPLED_STEP = 2.0**-20  # of full scale: above the resampler's rounding errors, and far below int16's
PHASE_SAMPLES = 400  # fewer than this say nothing of how channels are wired


def check_format(rate: int, channels: int) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise LowvqError(f"the sample rate is {rate:,} Hz; lowvq takes {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz")
    if not 1 <= channels <= MOST_CHANNELS:
        raise LowvqError(f"there are {channels:,} channels; lowvq takes 1 to {MOST_CHANNELS}")


def check_finite(samples: np.ndarray) -> None:
    if not np.isfinite(samples).all():
        raise LowvqError("holds samples that are not finite (NaN or infinity)")


class Recording(soundfile.SoundFile):
    """An open audio file, read once from start to end. Get one from `open_recording`."""

    def seekable(self) -> bool:
        # Otherwise soundfile seeks after each read, which is slow in FLAC and fails where no length was written.
        return False

    def chunks(self) -> Iterator[np.ndarray]:
        """Blocks of [n, channels] at the file's own rate."""
        gain = 1.0
        if self.subtype in ("FLOAT", "DOUBLE") and super().seekable():
            gain = gain_to_full_scale(self._stored_chunks())
            self.seek(0)
        block = None
        for block in self._stored_chunks():
            yield block if gain == 1.0 else block * np.float32(gain)
        if block is None:
            raise LowvqError("declares no samples (was the recording cut off before its header was finished?)")

    def _stored_chunks(self) -> Iterator[np.ndarray]:
        left, size = self.frames, BLOCK_SAMPLES // self.channels
        while left > 0 and len(block := self.read(min(left, size), "float32", always_2d=True)):
            left -= len(block)
            check_finite(block)
            yield block


@contextmanager
def open_recording(path: str | Path) -> Iterator[Recording]:
    """Any fault in the file, also one met inside the block, becomes a LowvqError that names it."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode):
            raise LowvqError("is a folder, not an audio file")
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            raise LowvqError("is empty (0 bytes)")
        # libsndfile hides why a path would not open; the system says it.
        with Recording(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))) as recording:
            check_format(recording.samplerate, recording.channels)
            yield recording
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".") or "Unsupported codec"
        raise LowvqError(f"{path}: cannot be read as audio: {cause}") from error
    except OSError as error:
        if error.filename is None or os.fspath(error.filename) != os.fspath(path):
            raise
        raise LowvqError(f"{path}: {error.strerror}") from error
    except LowvqError as error:
        raise type(error)(f"{path}: {error}") from error


class Resampler:
    """Converts a stream's rate. The output is aligned with the input, and any chunking gives the same samples.

    Chunks are float32, [n] or [n, channels], and come back in the same form.
    """

    def __init__(self, from_rate: int, to_rate: int, channels: int = 1, full_scale: float = 1.0) -> None:
        self._step = np.float32(full_scale * RESAMPLED_STEP)
        self._stream = None if from_rate == to_rate else soxr.ResampleStream(from_rate, to_rate, channels)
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


def as_block(samples: np.ndarray) -> np.ndarray:
    """A caller's [n] or [n, channels] of floats or signed integers, as float32 [n, channels] with full scale at ±1."""
    samples = np.asarray(samples)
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


def resampled(blocks: Iterable[np.ndarray], from_rate: int, to_rate: int, channels: int = 1) -> Iterator[np.ndarray]:
    """A whole recording's blocks at another rate, as [n, channels]."""
    resample = Resampler(from_rate, to_rate, channels)
    for block in blocks:
        yield resample(block.reshape(-1, channels))
    yield resample(np.zeros((0, channels), np.float32), last=True)


def native_rate(path: str | Path) -> int:
    with open_recording(path) as recording:
        return int(recording.samplerate)


def read(path: str | Path, rate: int, channel: int | None = None) -> np.ndarray:
    """A whole file as mono at `rate`: one channel, or the mean of all."""
    with open_recording(path) as recording:
        mono = map(Downmix(recording.channels, channel), recording.chunks())
        return np.concatenate(list(resampled(mono, recording.samplerate, rate)))[:, 0]


def read_channels(path: str | Path, rate: int) -> np.ndarray:
    """A whole file as [n, channels] at `rate`."""
    with open_recording(path) as recording:
        return np.concatenate(list(resampled(recording.chunks(), recording.samplerate, rate, recording.channels)))


@contextmanager
def writer(path: str | Path, rate: int, channels: int = 1, subtype: str | None = None) -> Iterator[Callable]:
    """Yield a function that appends samples to `path`, which appears only when it is whole.

    The suffix picks the format. `subtype` is used where that format has it, and otherwise its usual one (16-bit PCM).
    """
    suffix = Path(path).suffix[1:].upper()
    container = {"AIF": "AIFF", "": "WAV"}.get(suffix, suffix)
    if container == "RAW" or container not in soundfile.available_formats():
        raise UsageError(f"{path}: cannot write this kind of audio file; use .wav or .flac")
    subtype = subtype if subtype and soundfile.check_format(container, subtype) else None
    with atomic_output(path) as temporary:
        try:
            with soundfile.SoundFile(os.fsencode(temporary), "w", rate, channels, subtype, format=container) as file:
                yield file.write
        except soundfile.LibsndfileError as error:
            cause = "the disk is full or failing" if error.code == 2 else error.error_string  # SF_ERR_SYSTEM
            raise LowvqError(f"{path}: cannot write: {cause}") from error
        if temporary.is_file():
            # libsndfile says nothing if the disk fills while it closes a FLAC file. Then one more byte fails too.
            with temporary.open("ab", buffering=0) as written:
                written.write(b"\0")
                written.truncate(written.tell() - 1)


def write(path: str | Path, samples: np.ndarray, rate: int, subtype: str | None = None) -> None:
    """Save [n] or [n, channels] atomically. Integer formats clip at ±1."""
    with writer(path, rate, samples.shape[1] if samples.ndim > 1 else 1, subtype) as append:
        append(samples)
