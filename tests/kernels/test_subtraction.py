import numpy as np

from lowvq.kernels.automaton import HOLD, TRACK
from lowvq.kernels.fft import real_fft
from lowvq.kernels.language import floats
from lowvq.kernels.overlap import overlap_add
from lowvq.kernels.subband import accumulate, predict, solve_row
from lowvq.kernels.subtraction import subtract
from lowvq.stages import Context, subband
from lowvq.stages.canceller import LINES, short_time
from lowvq.stages.fft import complexes

CONTEXT = Context(8000, 128)


def random_lines(seed, *shape):
    return np.random.default_rng(seed).normal(0, 1000, (*shape, 2)) @ [1, 1j]


def put(lines, values):
    lines.real[:], lines.imag[:] = values.real, values.imag


def test_overlap_add_undoes_the_transform():
    tables, state = short_time()
    signal = np.random.default_rng(0).normal(0, 1000, 1024).astype(np.float32)
    spectrum, hops = complexes(LINES), floats(7, 128)
    for frame, hop in enumerate(hops):
        real_fft(tables.fft, tables.window, signal[128 * frame :][:256], state.work, spectrum)
        overlap_add(tables, state, spectrum, hop)
    np.testing.assert_allclose(hops[1:].ravel(), signal[128:896], atol=0.01)


def test_subtraction_follows_its_equations():
    tables, state = subband.Settings().subtractor(CONTEXT)
    powers, usual = np.zeros((2, 2, LINES))
    for frame, (error, estimate) in enumerate(random_lines(0, 120, 2, LINES) * [[1], [5]]):
        pause = frame < 100
        put(state.error, error)
        put(state.estimate, estimate)
        subtract(tables, state, TRACK if pause else HOLD)
        earlier, powers = powers[1], (powers + np.abs([error, estimate]) ** 2) / 2
        levels = np.log([powers[0], np.maximum(powers[1], earlier)])
        usual += pause * tables.rate * (levels - usual)
        noise = np.exp(usual[0] + tables.law * (levels[1] - usual[1]))
        kept = np.maximum(1 - tables.strength * np.sqrt(noise) / abs(error), tables.floor)
        returned = 1 / (1 + np.exp(usual[1]) / (tables.leak * abs(error) ** 2))
        np.testing.assert_allclose(state.error.real + 1j * state.error.imag, kept * (error + returned * estimate), 2e-3)


def test_a_line_converges_to_weighted_least_squares():
    state = subband.Settings().build(CONTEXT).state
    reference = np.convolve(random_lines(1, 200), [1, 0.5j])[:200]
    primary = np.convolve(reference, [0.5, -0.3j, 0.2, 0.1j])[:200] + 0.3 * random_lines(2, 200)
    for heard, wanted in zip(reference, primary, strict=True):
        put(state.subtraction.estimate, heard)
        put(state.primary, wanted)
        predict(state, 0)
        accumulate(state, 0, np.float32(0.99))
    for sweep in range(200):
        solve_row(state, 0, sweep % 4, np.float32(0))
    root = np.sqrt(0.99 ** np.arange(200)[::-1] / (abs(primary) ** 2 + 0.03 * abs(reference) ** 2 + 50))
    frames = np.column_stack([np.pad(reference, (tap, 0))[:200] for tap in range(4)])
    expected = np.linalg.lstsq(frames * root[:, None], primary * root)[0]
    np.testing.assert_allclose(state.taps.real[0] + 1j * state.taps.imag[0], expected, atol=1e-4)
