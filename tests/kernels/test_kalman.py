import numpy as np

from lowvq.kernels.kalman import NEWS, doubt_all, learn, predict
from lowvq.stages.fft import complexes
from lowvq.stages.subband import line_filters

PATH, PRIOR, NOISE, GROWTH = np.array([0.5, -0.3j, 0.2, 0.1j]), np.float32([1, 0.5, 0.2, 0.1]), 2e4, 1.01


def test_a_line_follows_the_kalman_equations_and_finds_the_path():
    reference, hiss = np.random.default_rng(0).normal(0, 1000, (2, 200, 2)) @ [1, 1j]
    primary = np.convolve(reference, PATH)[:200] + 0.1 * hiss
    filters, line = line_filters(1, 4), complexes(1)
    doubt_all(filters)
    inputs, taps, variances = np.zeros(4, complex), np.zeros(4, complex), PRIOR.astype(float)
    for heard, wanted in zip(reference, primary, strict=True):
        line.real[0], line.imag[0] = heard.real, heard.imag
        predict(filters, 0, line)
        line.real[0], line.imag[0] = wanted.real - line.real[0], wanted.imag - line.imag[0]
        gain = learn(PRIOR, filters, 0, line, np.float32(NOISE), np.float32(GROWTH))

        inputs = np.r_[heard, inputs[:-1]]
        step = variances * inputs.conj() / (variances @ abs(inputs) ** 2 + NOISE)
        taps += step * (wanted - taps @ inputs)
        variances = np.minimum(GROWTH * variances * (1 - NEWS * (step * inputs).real), PRIOR)
        np.testing.assert_allclose(filters.taps.real[0] + 1j * filters.taps.imag[0], taps, atol=1e-5)
    np.testing.assert_allclose(taps, PATH, atol=0.05)
    np.testing.assert_allclose(gain, sum(abs(taps) ** 2), rtol=1e-4)
