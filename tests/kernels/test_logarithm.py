import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lowvq.kernels.language import f32
from lowvq.kernels.logarithm import DB, exp2, level_of, log2, packed, sigmoid, to_decibels, to_power


@given(st.floats(-100, 100, width=32))
def test_logarithm_and_power_keep_their_stated_error(exponent):
    assert log2(f32(2.0**exponent)) == pytest.approx(exponent, abs=3e-5)
    assert exp2(f32(exponent)) == pytest.approx(2.0**exponent, rel=2e-5)


@given(st.floats(-200, 200, width=32))
def test_decibels_and_sigmoid(value):
    assert to_power(f32(value)) == pytest.approx(10 ** (value / 10), rel=1e-4)
    assert to_decibels(f32(10 ** (value / 10))) == pytest.approx(value, abs=1e-3)
    assert sigmoid(f32(value)) == pytest.approx(expit(value), abs=1e-5)


def test_a_huge_power_stays_finite():
    assert np.isfinite(exp2(f32(1e30)))
    assert 0 < exp2(f32(-1e30)) < 1e-37


@given(st.integers(1, 2**31 - 1), st.integers(-25, 40))
def test_a_packed_power_is_a_floats_bits_and_gives_its_level(count, exponent):
    power = packed(count, exponent)
    assert np.int32(power).view(np.float32) == pytest.approx(count * 2.0**exponent, rel=2e-7)
    assert level_of(power) / DB == pytest.approx(80 + 10 * np.log10(count * 2.0**exponent), abs=0.01)


def test_no_power_is_digital_silence():
    assert level_of(packed(0, 5)) == level_of(packed(1, -40)) == 0
