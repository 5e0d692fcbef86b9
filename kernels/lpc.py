"""Band powers of an all-pole model, which a gradient adaptive lattice follows sample by sample."""

from typing import NamedTuple

from lowvq.kernels.framing import Frame, slide
from lowvq.kernels.language import Floats, kernel
from lowvq.kernels.levinson import raise_order
from lowvq.kernels.roles import analyse

LEAST_ENERGY = 1.0e-6  # added at each sample
LEAST_RESPONSE = 1.0e-12


class Lpc(NamedTuple):
    forgetting: float
    window: Floats  # weighs the frame's squared samples
    cosines: Floats  # [lag - 1, point], at a few points in each band
    sines: Floats
    weights: Floats  # [band, point in it]


class LpcState(NamedTuple):
    frame: Frame
    backward_error: Floats  # of each stage, one sample ago
    energy: Floats
    reflection: Floats  # within ±1
    predictor: Floats
    real: Floats  # A(z) at each point
    imag: Floats


@kernel
def adapt_lattice(forgetting: float, state: LpcState, sample: float) -> None:
    """Move each reflection down the gradient of its stage's forward and backward error powers."""
    forward = sample
    backward = sample
    for stage in range(len(state.reflection)):
        delayed = state.backward_error[stage]
        state.backward_error[stage] = backward
        energy = forgetting * state.energy[stage] + LEAST_ENERGY + forward * forward + delayed * delayed
        next_forward = forward - state.reflection[stage] * delayed
        backward = delayed - state.reflection[stage] * forward
        state.reflection[stage] += (next_forward * delayed + backward * forward) / energy
        state.energy[stage] = energy
        forward = next_forward


@kernel
def respond(lpc: Lpc, state: LpcState) -> None:
    """Evaluate A(z) at every point."""
    for point in range(len(state.real)):
        state.real[point] = 1.0
        state.imag[point] = 0.0
    for lag in range(len(state.predictor)):
        for point in range(len(state.real)):
            state.real[point] -= state.predictor[lag] * lpc.cosines[lag, point]
            state.imag[point] += state.predictor[lag] * lpc.sines[lag, point]


@analyse.kernel
def predict_bands(lpc: Lpc, state: LpcState, hop: Floats, powers: Floats) -> None:
    """powers[b] = the prediction error's power times the sum of weight / |A(z)|^2 over the band's points."""
    slide(state.frame, hop)
    samples = state.frame.samples
    for i in range(len(samples) - len(hop), len(samples)):
        adapt_lattice(lpc.forgetting, state, samples[i])
    error = 0.0
    for i in range(len(samples)):
        error += lpc.window[i] * samples[i] * samples[i]
    for order in range(len(state.predictor)):
        error *= raise_order(state.predictor, order, state.reflection[order])
    respond(lpc, state)
    points = lpc.weights.shape[1]
    for band in range(len(powers)):
        total = 0.0
        for i in range(points):
            real = state.real[band * points + i]
            imag = state.imag[band * points + i]
            total += lpc.weights[band, i] / (real * real + imag * imag + LEAST_RESPONSE)
        powers[band] = error * total
