import numpy as np
import pytest
from scipy.signal import lfilter

from lowvq.kernels.ladder import STEP, adapt_stages, enter, filter_stages, move_on
from lowvq.stages import Context, lattice

FORGETTING = 0.995


def a_posteriori_lattice(primary, reference, order):
    """The paper's recursion (Haykin's least-squares lattice with a-posteriori errors), as a-priori joint errors."""
    correlation, joint_correlation, last_backward = np.zeros((3, order))
    last_backward_energy, last_conversion = np.ones((2, order))
    energy, errors = 1.0, []
    for error, sample in zip(primary, reference, strict=True):
        energy = FORGETTING * energy + sample**2
        forward, backward, forward_energy, backward_energy, conversion = sample, sample, energy, energy, 1.0
        for m in range(order):
            joint_correlation[m] = FORGETTING * joint_correlation[m] + backward * error / conversion
            error -= joint_correlation[m] / backward_energy * backward
            delayed, delayed_energy = last_backward[m], last_backward_energy[m]
            correlation[m] = FORGETTING * correlation[m] + delayed * forward / last_conversion[m]
            last_backward[m], last_backward_energy[m], last_conversion[m] = backward, backward_energy, conversion
            conversion -= backward**2 / backward_energy
            backward = delayed - correlation[m] / forward_energy * forward
            forward -= correlation[m] / delayed_energy * delayed
            backward_energy = delayed_energy - correlation[m] ** 2 / forward_energy
            forward_energy -= correlation[m] ** 2 / delayed_energy
        errors.append(error / conversion)
    return np.array(errors)


def run(primary, reference, order, learn_until=np.inf):
    state = lattice.Settings(order=order, lead=0).build(Context(8000, 128)).state
    pairs = np.float32([np.pad(primary, (1, 4 * STEP - 1)), np.pad(reference, (0, 4 * STEP))]).T
    errors = []
    for start in range(0, len(pairs), STEP):
        for i, pair in enumerate(pairs[start : start + STEP]):
            enter(state.travelling, i, *pair)
        if start + STEP <= learn_until:
            adapt_stages(state.stages, state.travelling, np.float32(FORGETTING))
        else:
            filter_stages(state.stages, state.travelling)
        errors.extend(state.travelling.joint[:STEP])
        move_on(state.travelling)
    return np.array(errors[order:][: len(primary)])


@pytest.fixture
def channels():
    rng = np.random.default_rng(0)
    reference = lfilter([1], [1, -1.2, 0.6], rng.normal(0, 1000, 4000))
    return lfilter(rng.normal(0, 0.3, 8), 1, reference) + rng.normal(0, 100, 4000), reference


@pytest.mark.parametrize("order", [8, 64])
def test_agrees_with_the_papers_recursion(channels, order):
    # The two start from different regularisations, so the first samples must be forgotten.
    expected = a_posteriori_lattice(*channels, order)[3000:]
    assert np.std(run(*channels, order)[3000:] - expected) < 1e-3 * np.std(expected)


def test_a_held_filter_cancels_noise_and_leaves_speech(channels):
    primary, reference = channels
    speech = 3000 * np.sin(np.arange(4000) / 5) * (np.arange(4000) > 2000)
    left = (run(primary + speech, reference, 8, learn_until=2000) - speech)[2000:]
    assert np.std(left) == pytest.approx(100, rel=0.1)
