import numpy as np
import pytest

from lowvq.kernels.automaton import HOLD, TRACK
from lowvq.kernels.fft import real_fft
from lowvq.kernels.language import floats
from lowvq.kernels.overlap import overlap_add
from lowvq.kernels.subtraction import subtract_line
from lowvq.stages import Context, subband
from lowvq.stages.canceller import short_time
from lowvq.stages.fft import complexes

LINES, GAIN = 9, np.float32(4)
OCTAVES = np.arange(-60, 60)  # the kernel's logarithms are straight between these


def log2(values):
    return np.interp(values, 2.0**OCTAVES, OCTAVES)


def exp2(values):
    return np.interp(values, OCTAVES, 2.0**OCTAVES)


def random_lines(seed, *shape):
    return np.random.default_rng(seed).normal(0, 1000, (*shape, 2)) @ [1, 1j]


def put(lines, values):
    lines.real[:], lines.imag[:] = values.real, values.imag


@pytest.mark.parametrize("size", [256, 512])
def test_overlap_add_undoes_the_transform(size):
    tables, state = short_time(size)
    signal = np.random.default_rng(0).normal(0, 1000, 1024).astype(np.float32)
    spectrum, hops = complexes(size // 2 + 1), floats(5, 128)
    for frame, hop in enumerate(hops):
        real_fft(tables.fft, tables.window, signal[128 * frame :][:size], state.work, spectrum)
        overlap_add(tables, state, spectrum, hop)
    np.testing.assert_allclose(hops.ravel()[size - 128 :], signal[size - 128 : 640], atol=0.01)


def test_subtraction_follows_its_equations():
    tables, state = subband.Settings().subtractor(Context(8000, 128), LINES)
    powers, usual = np.zeros((2, 2, LINES))
    for frame, (error, estimate) in enumerate(random_lines(0, 120, 2, LINES) * [[1], [5]]):
        pause = frame < 100
        put(state.error, error)
        put(state.estimate, estimate)
        for line in range(LINES):
            subtract_line(tables, state, line, TRACK if pause else HOLD, GAIN)
        earlier, powers = powers[1], (powers + np.abs([error, estimate]) ** 2) / 2
        levels = log2([powers[0], np.maximum(powers[1], earlier)])
        usual += pause * tables.rate * (levels - usual)
        returned = 1 / (1 + exp2(usual[1]) / (tables.leak * GAIN * powers[0]))
        noise = usual[0] + tables.law * (1 - returned) * (levels[1] - usual[1])
        kept = np.maximum(1 - tables.strength * exp2((noise - log2(abs(error) ** 2)) / 2), tables.floor)
        kept += returned * (1 - kept)
        np.testing.assert_allclose(state.error.real + 1j * state.error.imag, kept * (error + returned * estimate), 2e-3)
