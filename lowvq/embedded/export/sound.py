"""Audio as a chip hears it: blocks of int16 samples at its input rate, one hop of each microphone."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from lowvq import audio
from lowvq.embedded.compiler.program import Program

CLIPS = Path(__file__).parent.parent.parent / "clips"
SIMULATED_NOISE = 0.005  # RMS, of full scale


def blocks_of_file(
    path: Path, program: Program, channel: int | None = None, swap: bool = False
) -> Iterator[np.ndarray]:
    with audio.open_recording(path) as recording:
        if program.assembly.channels == 2 and (recording.channels == 1 or channel is not None) and path.parent != CLIPS:
            logging.getLogger(__name__).warning(
                f"{path}: has one microphone, so the canceller is given simulated noise"
            )
        yield from blocks(recording.chunks(), recording.samplerate, recording.channels, program, channel, swap)


def blocks(
    chunks: Iterable[np.ndarray], rate: int, channels: int, program: Program, channel: int | None, swap: bool
) -> Iterator[np.ndarray]:
    """Chunks are [n, channels], within ±1. What is left after the last whole hop is dropped.

    A chip runs its canceller whatever it hears, so a single microphone is given a noise, and a reference for it.
    """
    assembly = program.assembly
    microphones, pick = audio.route(channels, assembly.channels == 2, channel, swap)
    size, waiting = program.block, np.zeros(0, np.int16)
    random = np.random.RandomState(0)  # this generator's numbers are the same in every version of NumPy
    for chunk in audio.resampled(map(pick, chunks), rate, program.input_rate, microphones):
        if microphones < assembly.channels:
            chunk = chunk * [1, 0] + random.normal(0, SIMULATED_NOISE, (len(chunk), 1)) * [0.5, 1]
        waiting = np.append(waiting, np.rint(chunk * 32768).clip(-32768, 32767).astype(np.int16))
        whole, waiting = np.split(waiting, [len(waiting) // size * size])
        yield from whole.reshape(-1, size)
