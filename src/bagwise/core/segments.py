"""Reductions over bags stored flat: bag ``i`` is rows ``offsets[i]:offsets[i + 1]``, and is never empty."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from bagwise.core.blocks import Matrix

_FEWEST_COMPILED = 20_000  # values; fewer are not worth importing numba for


def offsets_of(sizes: np.ndarray) -> np.ndarray:
    """The offsets of bags of these sizes."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def spread(per_bag: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Repeat each bag's value for each of its rows."""
    return np.repeat(per_bag, offsets[1:] - offsets[:-1], axis=0)


def segment_rows(offsets: np.ndarray, bags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row numbers of the chosen bags, and the offsets of those bags once gathered."""
    gathered = offsets_of(offsets[bags + 1] - offsets[bags])
    return spread(offsets[bags] - gathered[:-1], gathered) + np.arange(gathered[-1]), gathered


def segment_sum(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The sum of each bag's rows."""
    return _reduced(np.add, values, offsets)


def segment_mean(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The mean of each bag's rows."""
    sums = segment_sum(values, offsets)
    return (sums.T / np.diff(offsets).astype(np.result_type(sums.dtype, np.float32))).T


def segment_max(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The maximum of each bag's rows."""
    return _reduced(np.maximum, values, offsets)


def segment_min(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The minimum of each bag's rows."""
    return _reduced(np.minimum, values, offsets)


def segment_argmax(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The row number of each bag's first largest value, for 1-D `values`."""
    best = np.flatnonzero(values == spread(segment_max(values, offsets), offsets))
    return best[np.searchsorted(best, offsets[:-1])]


def segment_softmax(logits: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Weights proportional to ``exp(logits)`` that sum to 1 in each bag."""
    weights = np.exp(logits - spread(segment_max(logits, offsets), offsets))
    return weights / spread(segment_sum(weights, offsets), offsets)


def weighted_sums(X: Matrix, offsets: np.ndarray, weights: np.ndarray) -> Matrix:
    """Each bag's weighted sum of rows, in the format and precision of `X`."""
    n_rows = X.shape[0]
    index = np.int32 if n_rows < 2**31 else np.int64
    pooling = sparse.csr_array(
        (weights.astype(X.dtype, copy=False), np.arange(n_rows, dtype=index), offsets.astype(index)),
        shape=(len(offsets) - 1, n_rows),
    )
    return pooling @ X


def _reduced(operation: np.ufunc, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    if (
        values.size < _FEWEST_COMPILED
        or values.ndim != 2
        or values.shape[1] < 2
        or values.dtype.char not in "fd"
    ):
        return operation.reduceat(values, offsets[:-1], axis=0)
    from bagwise.core.segment_loops import reduce_rows

    return reduce_rows(operation, values, offsets)
