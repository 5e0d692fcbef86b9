"""Band powers from a bank of triangular filters over the power spectrum, in integers.

A frame is scaled up to fill its words before the FFT, and each slope of the filters has an exponent of its own, so
neither a quiet recording nor a weak band beside a strong one is lost to rounding.
"""

from typing import NamedTuple

from lowvq.kernels.fft import Complexes, FftInPlace, real_fft_in_place
from lowvq.kernels.fixed import COUNT, read_fixed
from lowvq.kernels.framing import RawFrame, magnitude, slide_raw
from lowvq.kernels.language import Ints, Numbers, Shorts, kernel, leading_zeros, scaled
from lowvq.kernels.logarithm import packed
from lowvq.kernels.roles import analyse

FRAME_BITS = 26  # keeps every sum in the FFT under 2^30
BIN_BITS = 14  # keeps a bin's power, and a slope's, under 2^30


class Filterbank(NamedTuple):
    fft: FftInPlace
    window: Shorts
    edges: Shorts  # band b rises over the bins from edges[b] and falls over those from edges[b + 1]
    rising: Shorts  # each bin's weight in the band that rises over it
    falling: Shorts
    exponents: Shorts  # of each slope's weights, with the scale of the samples and of the FFT


class FilterbankState(NamedTuple):
    frame: RawFrame
    spectrum: Complexes


@kernel
def apply_window(window: Shorts, place: Shorts, frame: RawFrame, pairs: Complexes) -> int:
    """Window x[n] - x[n-1], a pre-emphasis that removes any DC offset. Returns the bits by which it is scaled up."""
    peak = 1
    for i in range(len(frame.peaks)):
        peak |= frame.peaks[i]
    bits = leading_zeros(peak) - (32 - FRAME_BITS)
    gain = int(1 << bits)
    odd = read_fixed(frame.samples, 0, COUNT)  # the window starts at 0, so the sample before it plays no part
    for n in range(len(window) // 2):
        even = read_fixed(frame.samples, 2 * n, COUNT)
        pairs.real[place[n]] = scaled((even - odd) * gain, window[2 * n])
        odd = read_fixed(frame.samples, 2 * n + 1, COUNT)
        pairs.imag[place[n]] = scaled((odd - even) * gain, window[2 * n + 1])
    return bits


@kernel
def add_powers(first: int, first_exponent: int, second: int, second_exponent: int) -> int:
    """first * 2^first_exponent + second * 2^second_exponent, packed."""
    if first_exponent > second_exponent:
        return packed(first + (second >> min(first_exponent - second_exponent, 31)), first_exponent)
    return packed(second + (first >> min(second_exponent - first_exponent, 31)), second_exponent)


@kernel
def sum_bands(bank: Filterbank, spectrum: Complexes, bits: int, powers: Ints) -> None:
    """powers[b] = sum of weight[b, k] |X[k]|^2, packed, for a spectrum that is `bits` too large."""
    risen = 0
    risen_exponent = 0
    for slope in range(len(powers) + 1):
        first = bank.edges[slope]
        stop = bank.edges[slope + 1]
        peak = 1 << (BIN_BITS - 1)
        for k in range(first, stop):
            peak |= magnitude(spectrum.real[k]) | magnitude(spectrum.imag[k])
        shift = 32 - BIN_BITS - leading_zeros(peak)
        rising = 0
        falling = 0
        for k in range(first, stop):
            real = spectrum.real[k] >> shift
            imag = spectrum.imag[k] >> shift
            power = real * real + imag * imag
            rising += scaled(power, bank.rising[k])
            falling += scaled(power, bank.falling[k])
        exponent = 2 * (shift - bits) + bank.exponents[slope]
        if slope > 0:
            powers[slope - 1] = add_powers(risen, risen_exponent, falling, exponent)
        risen = rising
        risen_exponent = exponent


@analyse.kernel
def filter_bands(bank: Filterbank, state: FilterbankState, hop: Numbers, powers: Ints) -> None:
    """The powers are packed."""
    slide_raw(state.frame, hop)
    bits = apply_window(bank.window, bank.fft.place, state.frame, state.spectrum)
    real_fft_in_place(bank.fft, state.spectrum)
    sum_bands(bank, state.spectrum, bits, powers)
