"""The Fourier transform of 256 or 512 real samples, through a complex transform of half the size.

Every pass has the same geometry (Pease's), so each is one long loop that a compiler can vectorise.
The values are floats, with float tables, or int32, with int16 tables in which 32767 is 1. Integers are halved wherever
they meet a table, which keeps them in range.
"""

from typing import Any, NamedTuple

from lowvq.kernels.language import Floats, Numbers, Shorts, kernel, role, scaled


class Complexes(NamedTuple):
    real: Numbers
    imag: Numbers


class Fft(NamedTuple):
    twiddles: Complexes  # [pass, output 1 to 3, butterfly]
    rotations: Complexes  # exp(-2 pi i bin / size), for the lower quarter of the circle
    position: Shorts  # where the passes leave each frequency, and frequency 0 again at the end


@role
def times(value: Any, factor: Any, /) -> Any:
    """A value times an entry of a table."""
    raise NotImplementedError


@role
def times_one(value: Any, /) -> Any:
    """A value on the scale that `times` gives."""
    raise NotImplementedError


@times.kernel
def float_times(value: float, factor: float) -> float:
    return value * factor


@times.kernel
def fixed_times(value: int, factor: int) -> int:
    return scaled(value, factor)


@times_one.kernel
def float_times_one(value: float) -> float:
    return value


@times_one.kernel
def fixed_times_one(value: int) -> int:
    return int(value) >> 1


@kernel
def radix4(twiddles: Complexes, turn: int, source: Complexes, target: Complexes) -> None:
    """One pass of four-point transforms, decimating in frequency."""
    quarter = twiddles.real.shape[2]
    for j in range(quarter):
        even_sum_real = source.real[j] + source.real[j + 2 * quarter]
        even_gap_real = source.real[j] - source.real[j + 2 * quarter]
        odd_sum_real = source.real[j + quarter] + source.real[j + 3 * quarter]
        odd_gap_real = source.real[j + quarter] - source.real[j + 3 * quarter]
        target.real[4 * j] = times_one(even_sum_real + odd_sum_real)
        second_real = even_sum_real - odd_sum_real
        even_sum_imag = source.imag[j] + source.imag[j + 2 * quarter]
        even_gap_imag = source.imag[j] - source.imag[j + 2 * quarter]
        odd_sum_imag = source.imag[j + quarter] + source.imag[j + 3 * quarter]
        odd_gap_imag = source.imag[j + quarter] - source.imag[j + 3 * quarter]
        target.imag[4 * j] = times_one(even_sum_imag + odd_sum_imag)
        rotate(twiddles, turn, j, 2, second_real, even_sum_imag - odd_sum_imag, target)
        rotate(twiddles, turn, j, 1, even_gap_real + odd_gap_imag, even_gap_imag - odd_gap_real, target)
        rotate(twiddles, turn, j, 3, even_gap_real - odd_gap_imag, even_gap_imag + odd_gap_real, target)


@kernel
def rotate(twiddles: Complexes, turn: int, j: int, output: int, real: Any, imag: Any, target: Complexes) -> None:
    """Store one output of butterfly j, times its twiddle factor."""
    cosine = twiddles.real[turn, output - 1, j]
    sine = twiddles.imag[turn, output - 1, j]
    target.real[4 * j + output] = times(real, cosine) - times(imag, sine)
    target.imag[4 * j + output] = times(real, sine) + times(imag, cosine)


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
def transform_pairs(fft: Fft, work: Complexes, spectrum: Complexes) -> None:
    """Twice the spectrum of a real signal, from its even samples in `work.real` and its odd ones in `work.imag`."""
    complex_fft(fft, work, spectrum)
    half = len(fft.position) - 1
    for k in range(half // 2 + 1):
        here = fft.position[k]
        mirror = fft.position[half - k]
        even_real = times_one(work.real[here] + work.real[mirror])
        even_imag = times_one(work.imag[here] - work.imag[mirror])
        odd_real = work.imag[here] + work.imag[mirror]
        odd_imag = work.real[mirror] - work.real[here]
        turned_real = times(odd_real, fft.rotations.real[k]) - times(odd_imag, fft.rotations.imag[k])
        turned_imag = times(odd_real, fft.rotations.imag[k]) + times(odd_imag, fft.rotations.real[k])
        spectrum.real[k] = even_real + turned_real
        spectrum.imag[k] = even_imag + turned_imag
        spectrum.real[half - k] = even_real - turned_real
        spectrum.imag[half - k] = turned_imag - even_imag


@kernel
def real_fft(fft: Fft, window: Floats, signal: Floats, work: Complexes, spectrum: Complexes) -> None:
    """spectrum[k] = 2 sum of window[n] signal[n] exp(-2 pi i k n / size), for k from 0 to size / 2.

    `work` holds size / 2 values or more. The spectrum is at most 2 * size times the largest sample.
    """
    for n in range(len(window) // 2):
        work.real[n] = window[2 * n] * signal[2 * n]
        work.imag[n] = window[2 * n + 1] * signal[2 * n + 1]
    transform_pairs(fft, work, spectrum)
