import numpy as np
import pytest

from lowvq.kernels.language import ints
from lowvq.kernels.matrix import multiply


@pytest.mark.parametrize("columns", [4, 8, 12, 16, 28, 88, 512])
def test_the_product_is_exact_at_any_width(columns):
    rng = np.random.default_rng(columns)
    weights = rng.integers(-128, 128, (3, 12, columns), np.int8)
    inputs = rng.integers(-32640, 32641, columns, np.int16)
    crosses, sums = rng.integers(-9999, 9999, (3, 12), np.int32), ints(12)
    multiply(weights, crosses, 2, inputs, sums)
    np.testing.assert_array_equal(sums, weights[2].astype(float) @ inputs + crosses[2])
