"""Live audio as chunks of int16 [n, channels]: raw PCM from a pipe, or a microphone."""

import logging
from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any

import numpy as np

from lowvq.errors import LowvqError, UsageError, extra

log = logging.getLogger(__name__)

MOST_BYTES_AT_ONCE = 1 << 16
MICROPHONE_SECONDS = 0.01
FILE_SIGNATURES = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"FORM", b".snd")


def read_pcm(pipe: BufferedIOBase, channels: int) -> Iterator[np.ndarray]:
    """Little-endian 16-bit samples, as soon as they arrive. A read may end in the middle of a sample."""
    pending = pipe.read(4)
    if pending in FILE_SIGNATURES:
        raise UsageError("standard input starts with a file header; send raw 16-bit PCM (-t raw), or use decode")
    while True:
        whole = len(pending) - len(pending) % (2 * channels)
        yield np.frombuffer(pending[:whole], "<i2").astype(np.int16).reshape(-1, channels)
        if not (more := pipe.read1(MOST_BYTES_AT_ONCE)):
            return
        pending = pending[whole:] + more


class Microphone:
    """An input device, by number or by part of its name; None is the system's default. `rate` is by default its own."""

    def __init__(self, device: str | None, rate: int | None, channels: int) -> None:
        try:
            with extra("mic"):
                import sounddevice
        except OSError as error:
            raise LowvqError(f"{error}; install it (on Debian and Ubuntu, libportaudio2)") from error
        self._library = sounddevice
        self._device = int(device) if device and device.isdecimal() else device
        self._channels = channels
        try:
            found = sounddevice.query_devices(self._device, "input")
        except (ValueError, sounddevice.PortAudioError) as error:
            inputs = [one for one in sounddevice.query_devices() if one["max_input_channels"]]
            listed = ", ".join(f"{one['index']} '{one['name']}'" for one in inputs) or "none"
            wanted = f"no one microphone matches '{device}'" if device else "there is no default microphone"
            raise LowvqError(f"{wanted}; input devices: {listed}") from error
        self.name: str = found["name"]
        self.rate: int = rate or round(found["default_samplerate"])

    def __iter__(self) -> Iterator[np.ndarray]:
        library: Any = self._library
        try:
            with library.InputStream(self.rate, 0, self._device, self._channels, "int16") as stream:
                while True:
                    chunk, overflowed = stream.read(round(MICROPHONE_SECONDS * self.rate))
                    if overflowed:
                        log.warning("%s: some audio was lost, as it was not read in time", self.name)
                    yield chunk
        except library.PortAudioError as error:
            raise LowvqError(f"{self.name}: {error.args[0]}") from error
