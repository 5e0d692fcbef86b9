"""The Fourier transform of 256 or 512 real samples, through a complex transform of half the size.

Every pass has the same geometry (Pease's), so each is one long loop that a compiler can vectorise.
"""

from typing import NamedTuple

from lowvq.kernels.language import Floats, Shorts, kernel


class Complexes(NamedTuple):
    real: Floats
    imag: Floats


class Fft(NamedTuple):
    twiddles: Complexes  # [pass, output 1 to 3, butterfly]
    rotations: Complexes  # exp(-2 pi i bin / size), for the lower quarter of the circle
    position: Shorts  # where the passes leave each frequency, and frequency 0 again at the end


@kernel
def radix4(twiddles: Complexes, turn: int, source: Complexes, target: Complexes) -> None:
    """One pass of four-point transforms, decimating in frequency."""
    quarter = twiddles.real.shape[2]
    for j in range(quarter):
        even_sum_real = source.real[j] + source.real[j + 2 * quarter]
        even_sum_imag = source.imag[j] + source.imag[j + 2 * quarter]
        even_gap_real = source.real[j] - source.real[j + 2 * quarter]
        even_gap_imag = source.imag[j] - source.imag[j + 2 * quarter]
        odd_sum_real = source.real[j + quarter] + source.real[j + 3 * quarter]
        odd_sum_imag = source.imag[j + quarter] + source.imag[j + 3 * quarter]
        odd_gap_real = source.real[j + quarter] - source.real[j + 3 * quarter]
        odd_gap_imag = source.imag[j + quarter] - source.imag[j + 3 * quarter]
        target.real[4 * j] = even_sum_real + odd_sum_real
        target.imag[4 * j] = even_sum_imag + odd_sum_imag
        rotate(twiddles, turn, j, 1, even_gap_real + odd_gap_imag, even_gap_imag - odd_gap_real, target)
        rotate(twiddles, turn, j, 2, even_sum_real - odd_sum_real, even_sum_imag - odd_sum_imag, target)
        rotate(twiddles, turn, j, 3, even_gap_real - odd_gap_imag, even_gap_imag + odd_gap_real, target)


@kernel
def rotate(twiddles: Complexes, turn: int, j: int, output: int, real: float, imag: float, target: Complexes) -> None:
    """Store one output of butterfly j, times its twiddle factor."""
    cosine = twiddles.real[turn, output - 1, j]
    sine = twiddles.imag[turn, output - 1, j]
    target.real[4 * j + output] = real * cosine - imag * sine
    target.imag[4 * j + output] = real * sine + imag * cosine


@kernel
def radix2(half: int, source: Complexes, target: Complexes) -> None:
    """A last pass of two-point transforms."""
    for j in range(half):
        target.real[2 * j] = source.real[j] + source.real[j + half]
        target.imag[2 * j] = source.imag[j] + source.imag[j + half]
        target.real[2 * j + 1] = source.real[j] - source.real[j + half]
        target.imag[2 * j + 1] = source.imag[j] - source.imag[j + half]


@kernel
def complex_fft(fft: Fft, values: Complexes, spare: Complexes) -> None:
    """Transform `values` in place, leaving frequency k at `fft.position[k]`. Overwrites `spare`."""
    for turn in range(0, 4, 2):
        radix4(fft.twiddles, turn, values, spare)
        if turn + 1 < len(fft.twiddles.real):
            radix4(fft.twiddles, turn + 1, spare, values)
        else:
            radix2(len(fft.position) // 2, spare, values)


@kernel
def real_fft(fft: Fft, window: Floats, signal: Floats, work: Complexes, spectrum: Complexes) -> None:
    """spectrum[k] = 2 sum of window[n] signal[n] exp(-2 pi i k n / size), for k from 0 to size / 2.

    `work` holds size / 2 values or more. The spectrum is at most 2 * size times the largest sample.
    """
    half = len(window) // 2
    for n in range(half):
        work.real[n] = window[2 * n] * signal[2 * n]
        work.imag[n] = window[2 * n + 1] * signal[2 * n + 1]
    complex_fft(fft, work, spectrum)
    for k in range(half // 2 + 1):
        here = fft.position[k]
        mirror = fft.position[half - k]
        even_real = work.real[here] + work.real[mirror]
        even_imag = work.imag[here] - work.imag[mirror]
        odd_real = work.imag[here] + work.imag[mirror]
        odd_imag = work.real[mirror] - work.real[here]
        turned_real = odd_real * fft.rotations.real[k] - odd_imag * fft.rotations.imag[k]
        turned_imag = odd_real * fft.rotations.imag[k] + odd_imag * fft.rotations.real[k]
        spectrum.real[k] = even_real + turned_real
        spectrum.imag[k] = even_imag + turned_imag
        spectrum.real[half - k] = even_real - turned_real
        spectrum.imag[half - k] = turned_imag - even_imag
