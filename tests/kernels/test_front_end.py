import numpy as np
import pytest
from scipy.fft import dct
from scipy.signal import get_window

from lowvq.kernels.fft import real_fft
from lowvq.kernels.language import floats
from lowvq.kernels.roles import analyse, describe
from lowvq.stages import Context, cepstrum, filterbank
from lowvq.stages.fft import complexes, fft_tables


@pytest.mark.parametrize("size", [256, 512])
def test_fft_equals_numpy(size):
    signal, window = np.random.default_rng(0).normal(size=(2, size)).astype(np.float32)
    spectrum = complexes(size // 2 + 1)
    real_fft(fft_tables(size), window, signal, complexes(size // 2 + 1), spectrum)
    np.testing.assert_allclose(spectrum.real + 1j * spectrum.imag, 2 * np.fft.rfft(signal * window), atol=5e-5)


@pytest.mark.parametrize(
    ("scale", "warp"), [("bark", lambda hz: np.arcsinh(hz / 600)), ("mel", lambda hz: np.log(700 + hz))]
)
def test_band_powers_equal_a_matrix_of_triangles(scale, warp):
    stage = filterbank.Settings(scale=scale, bands=24).build(Context(8000, 128))
    signal = (np.random.default_rng(1).normal(size=512) * 1000 + 5000).astype(np.float32)
    powers = floats(24)
    for hop in signal.reshape(-1, 128):
        analyse(stage.tables, stage.state, hop, powers)

    corners, hz = [60, *stage.centres, 3800], np.arange(129) * 8000 / 256
    np.testing.assert_allclose(np.diff(warp(np.array(corners)), 2), 0, atol=1e-12)
    triangles = np.array([np.interp(hz, corners[band : band + 3], [0, 1, 0]) for band in range(24)])
    spectrum = np.abs(2 * np.fft.rfft(np.diff(signal.astype(float))[-256:] * get_window("hann", 256))) ** 2
    flattened = spectrum / (np.sin(np.pi * hz / 8000) ** 2 + np.sin(np.pi * 500 / 8000) ** 2)
    np.testing.assert_allclose(powers, triangles @ flattened, rtol=1e-4)


def test_cepstra_and_both_deltas_line_up():
    stage = cepstrum.Settings(coefficients=6, deltas=2).build(Context(8000, 128, size=20))
    bands = np.random.default_rng(2).normal(size=(30, 20)).astype(np.float32)
    vectors = floats(30, stage.size)
    for frame, vector in zip(bands, vectors, strict=True):
        describe(stage.tables, stage.state, frame, vector)

    def delta(x):
        return (np.roll(x, -1, 0) - np.roll(x, 1, 0) + 2 * (np.roll(x, -2, 0) - np.roll(x, 2, 0))) / 10

    statics = dct(bands.astype(float), norm="ortho")[:, :6]
    assert stage.delay == 4 * 128
    np.testing.assert_allclose(vectors[8:], np.c_[statics, delta(statics), delta(delta(statics))][4:-4], atol=1e-5)
