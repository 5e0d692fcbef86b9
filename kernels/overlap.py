"""From short-time spectra back to samples: the inverse of `real_fft`, and overlap-add."""

from typing import NamedTuple

from lowvq.kernels.fft import Complexes, Fft, complex_fft
from lowvq.kernels.language import Floats, kernel


class ShortTime(NamedTuple):
    """Frames are two hops long."""

    fft: Fft
    window: Floats  # half a sine, so that its squares a hop apart add up to 1


class ShortTimeState(NamedTuple):
    work: Complexes
    overlap: Floats  # the second half of the last frame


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
def overlap_add(short_time: ShortTime, state: ShortTimeState, spectrum: Complexes, hop: Floats) -> None:
    """Finish the first hop of the frame that has this spectrum, on the scale of `real_fft`. Overwrites `spectrum`."""
    fold_spectrum(short_time.fft, spectrum, state.work)
    complex_fft(short_time.fft, state.work, spectrum)
    half = len(hop)
    scale = 0.25 / float(half)
    for n in range(half // 2):
        early = short_time.fft.position[n]
        late = short_time.fft.position[n + half // 2]
        hop[2 * n] = state.overlap[2 * n] + scale * short_time.window[2 * n] * state.work.real[early]
        hop[2 * n + 1] = state.overlap[2 * n + 1] - scale * short_time.window[2 * n + 1] * state.work.imag[early]
        state.overlap[2 * n] = scale * short_time.window[half + 2 * n] * state.work.real[late]
        state.overlap[2 * n + 1] = -scale * short_time.window[half + 2 * n + 1] * state.work.imag[late]
