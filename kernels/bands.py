"""Band powers from a bank of triangular filters over the power spectrum."""

from typing import NamedTuple

from lowvq.kernels.fft import Complexes, Fft, real_fft
from lowvq.kernels.framing import Frame, slide
from lowvq.kernels.language import Floats, Shorts
from lowvq.kernels.roles import analyse


class Filterbank(NamedTuple):
    fft: Fft
    window: Floats
    edges: Shorts  # band b rises over the bins from edges[b] and falls over those from edges[b + 1]
    rising: Floats  # each bin's weight in the band that rises over it
    falling: Floats


class FilterbankState(NamedTuple):
    frame: Frame
    work: Complexes
    spectrum: Complexes


@analyse.kernel
def filter_bands(bank: Filterbank, state: FilterbankState, hop: Floats, powers: Floats) -> None:
    """powers[b] = sum of weight[b, k] |X[k]|^2, below 1e16 for samples on the int16 scale."""
    slide(state.frame, hop)
    real_fft(bank.fft, bank.window, state.frame.samples, state.work, state.spectrum)
    # The FFT's work space is free again, and takes each bin's share of its two bands.
    for k in range(len(bank.rising)):
        power = state.spectrum.real[k] * state.spectrum.real[k] + state.spectrum.imag[k] * state.spectrum.imag[k]
        state.work.real[k] = bank.rising[k] * power
        state.work.imag[k] = bank.falling[k] * power
    risen = 0.0
    for slope in range(len(powers) + 1):
        total = risen
        risen = 0.0
        for k in range(bank.edges[slope], bank.edges[slope + 1]):
            risen += state.work.real[k]
            total += state.work.imag[k]
        if slope > 0:
            powers[slope - 1] = total
