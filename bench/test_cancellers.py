"""The cancellers beside other libraries' recursive least squares. A unit is a sample."""

import numpy as np
import padasip
import pytest
from pyroomacoustics.adaptive import RLS, BlockRLS
from scipy.signal import lfilter

from lowvq.enhancement import Enhancer, canceller_for

RATE, ORDER, FORGETTING = 8000, 64, 0.9999
pytestmark = pytest.mark.benchmark(group="canceller")


def microphones(samples):
    """Noise alone, so that the automaton never holds and every sample is learned from."""
    source, hiss = np.random.default_rng(0).normal(0, 0.05, (2, samples))
    return np.float32(np.c_[lfilter([0, 0.8, -0.3, 0.2], 1, source) + 0.1 * hiss, source])


def time_lowvq(benchmark, kind, **settings):
    enhancer, pairs = Enhancer(canceller_for(RATE, kind, **settings), RATE), microphones(8 * RATE)
    enhancer.feed(pairs)
    benchmark.extra_info["units"] = len(pairs)
    assert benchmark(enhancer.feed, pairs).std() < 0.5 * pairs[:, 0].std()


def test_lowvq_lattice(benchmark):
    time_lowvq(benchmark, "lattice", order=ORDER, subtraction=0)


@pytest.mark.benchmark(group="canceller with subtraction")
@pytest.mark.parametrize("kind", ["lattice", "subband"])
def test_lowvq_with_subtraction(benchmark, kind):
    time_lowvq(benchmark, kind)


def test_padasip(benchmark):
    primary, reference = microphones(2048).T
    history = padasip.input_from_history(np.pad(reference, (ORDER - 1, 0)), ORDER)
    benchmark.extra_info["units"] = len(primary)
    _, error, _ = benchmark(lambda: padasip.filters.FilterRLS(ORDER, mu=FORGETTING, w="zeros").run(primary, history))
    assert error[1024:].std() < 0.5 * primary.std()


@pytest.mark.parametrize("peer", [RLS, BlockRLS])
def test_pyroomacoustics(benchmark, peer):
    pairs = microphones(2048)

    def adapt():
        adaptive = peer(ORDER, lmbd=FORGETTING, delta=0.1)
        for primary, reference in pairs:
            adaptive.update(reference, primary)
        return adaptive.w

    benchmark.extra_info["units"] = len(pairs)
    assert benchmark(adapt)[1] == pytest.approx(0.8, abs=0.1)
