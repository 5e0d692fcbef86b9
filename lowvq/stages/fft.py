"""Tables and buffers for the FFT and for the frames that it takes."""

import numpy as np

from lowvq.kernels.fft import Complexes, Fft
from lowvq.kernels.framing import Frame
from lowvq.kernels.language import Floats, floats, ints
from lowvq.stages import table


def complexes(*shape: int) -> Complexes:
    return Complexes(floats(*shape), floats(*shape))


def frame(size: int) -> Frame:
    return Frame(floats(size), floats(), ints())


def hann(size: int) -> Floats:
    return table(np.hanning(size + 1)[:-1])


def _unit_circle(turns: np.ndarray) -> Complexes:
    return Complexes(table(np.cos(2 * np.pi * turns)), table(-np.sin(2 * np.pi * turns)))


def fft_tables(size: int) -> Fft:
    """For a real transform of 256 or 512 samples."""
    half = size // 2
    radices = {256: (4, 4, 4, 2), 512: (4, 4, 4, 4)}[size]
    spans = 4 ** np.arange(radices.count(4))[:, None, None]
    twiddles = np.arange(1, 4)[:, None] * (np.arange(half // 4) // spans * spans) / half
    position = np.arange(half).reshape(radices).transpose().ravel()
    return Fft(_unit_circle(twiddles), _unit_circle(np.arange(half // 2 + 1) / size), table([*position, 0], np.int16))
