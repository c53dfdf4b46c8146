import numpy as np
import pytest

from bagwise.core.segments import offsets_of, segment_max, segment_min, segment_sum


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("reduce", "operation"), [(segment_sum, np.add), (segment_max, np.maximum), (segment_min, np.minimum)]
)
def test_large_matrices_are_reduced_as_numpy_does(reduce, operation, dtype):
    rng = np.random.default_rng(0)
    offsets = offsets_of(rng.integers(1, 9, 1000))
    values = rng.normal(size=(7, offsets[-1])).astype(dtype).T
    values[rng.random(values.shape) < 0.01] = np.nan
    reduced = reduce(values, offsets)
    assert reduced.dtype == dtype
    np.testing.assert_allclose(reduced, operation.reduceat(values, offsets[:-1]), atol=1e-5)
