"""From short-time spectra back to samples: the inverse of `real_fft`, and overlap-add."""

from typing import NamedTuple

from lowvq.kernels.fft import Complexes, Fft, complex_fft
from lowvq.kernels.language import Floats, kernel


class ShortTime(NamedTuple):
    """Frames are two or four hops long."""

    fft: Fft
    window: Floats  # half a sine, so that its squares a hop apart add up to a constant


class ShortTimeState(NamedTuple):
    work: Complexes
    overlap: Floats  # what earlier frames have added to all but the last hop of this one


@kernel
def fold_spectrum(fft: Fft, spectrum: Complexes, folded: Complexes) -> None:
    """The conjugate spectrum of x[2n] + i x[2n + 1], times 2, from that of the real signal x."""
    half = len(folded.real)
    for k in range(half // 2 + 1):
        even_real = spectrum.real[k] + spectrum.real[half - k]
        even_imag = spectrum.imag[k] - spectrum.imag[half - k]
        turned_real = spectrum.real[k] - spectrum.real[half - k]
        turned_imag = spectrum.imag[k] + spectrum.imag[half - k]
        odd_real = turned_real * fft.rotations.real[k] + turned_imag * fft.rotations.imag[k]
        odd_imag = turned_imag * fft.rotations.real[k] - turned_real * fft.rotations.imag[k]
        folded.real[k] = even_real - odd_imag
        folded.imag[k] = -even_imag - odd_real
        if k > 0:
            folded.real[half - k] = even_real + odd_imag
            folded.imag[half - k] = even_imag - odd_real


@kernel
def windowed(short_time: ShortTime, parts: Floats, even: int, odd: int) -> float:
    """Sample `even + odd` of the frame, which the transform leaves as conjugate pairs in its own order."""
    return short_time.window[even + odd] * parts[short_time.fft.position[even >> 1]]


@kernel
def overlap_add(short_time: ShortTime, state: ShortTimeState, spectrum: Complexes, hop: Floats) -> None:
    """Finish the first hop of the frame that has this spectrum, on the scale of `real_fft`. Overwrites `spectrum`."""
    fold_spectrum(short_time.fft, spectrum, state.work)
    complex_fft(short_time.fft, state.work, spectrum)
    size = len(short_time.window)
    scale = float(len(hop)) / float(size * size)
    for n in range(0, len(hop), 2):
        hop[n] = state.overlap[n] + scale * windowed(short_time, state.work.real, n, 0)
        hop[n + 1] = state.overlap[n + 1] - scale * windowed(short_time, state.work.imag, n, 1)
    for n in range(len(hop), size - len(hop), 2):
        state.overlap[n - len(hop)] = state.overlap[n] + scale * windowed(short_time, state.work.real, n, 0)
        state.overlap[n + 1 - len(hop)] = state.overlap[n + 1] - scale * windowed(short_time, state.work.imag, n, 1)
    for n in range(size - len(hop), size, 2):
        state.overlap[n - len(hop)] = scale * windowed(short_time, state.work.real, n, 0)
        state.overlap[n + 1 - len(hop)] = -scale * windowed(short_time, state.work.imag, n, 1)
