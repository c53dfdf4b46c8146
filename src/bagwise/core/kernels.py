"""Distances and the RBF kernel between rows, dense or sparse."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from bagwise.core.blocks import Matrix, to_dense

BLOCK_VALUES = 2**21  # entries of a temporary matrix: small enough to stay in the last-level cache
_FEWEST_TO_NARROW = 3000


def row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Cut rows so that each block of a temporary matrix with `n_columns` has bounded size."""
    step = max(1, BLOCK_VALUES // max(1, n_columns))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def squared_norms(X: Matrix) -> np.ndarray:
    """The squared length of each row."""
    if not sparse.issparse(X):
        return np.vecdot(X, X)
    X = X.tocsr()  # SciPy's own elementwise product would sort the indices first
    return sparse.csr_array((X.data * X.data, X.indices, X.indptr), shape=X.shape) @ np.ones(
        X.shape[1], X.dtype
    )


def mean_row(X: Matrix) -> np.ndarray:
    """The mean of the rows, in float64."""
    return np.asarray(X.sum(axis=0, dtype=np.float64)) / X.shape[0]


def total_variance(X: Matrix) -> float:
    """The mean squared distance of rows from their mean, or 1 if all rows are equal."""
    mean = mean_row(X)
    if sparse.issparse(X):
        variance = squared_norms(X).mean(dtype=np.float64) - mean @ mean
    else:
        centred = (X[rows] - mean.astype(X.dtype) for rows in row_blocks(X.shape[0], 16 * X.shape[1]))
        variance = sum(float(np.vdot(block, block)) for block in centred) / X.shape[0]
    return float(variance) if variance > 1e-14 * (mean @ mean) else 1.0


def resolve_gamma(gamma: float | str, X: Matrix) -> float:
    """The RBF width: as given, or for "scale" 1 / total variance (1 / d on standardised features)."""
    return 1 / total_variance(X) if isinstance(gamma, str) else float(gamma)


def narrowed(X: Matrix) -> Matrix:
    """Many rows in float32, which halves the cost of all pairs, unless they lie too far out for it."""
    if X.shape[0] < _FEWEST_TO_NARROW or X.dtype == np.float32:
        return X
    mean, variance = mean_row(X), total_variance(X)
    return X.astype(np.float32) if mean @ mean < 100 * variance and 1e-20 < variance < 1e20 else X


class RowDistances:
    """Squared distances and RBF values from any rows to the fixed rows `B`, by one matrix product."""

    def __init__(self, B: Matrix) -> None:
        # |a|² + |b|² − 2a·b cancels badly far from the origin, so dense rows are centred first.
        self._centre = None if sparse.issparse(B) else mean_row(B).astype(B.dtype)
        if self._centre is None:
            self._norms, self._transposed = squared_norms(B), B.T.tocsr()
        else:
            self._extended = _extended(B, self._centre, norms_at=-1)
            self._norms, self._transposed = self._extended[:, -1].copy(), self._extended[:, :-2].T

    def squared(self, A: Matrix | None) -> np.ndarray:
        """The matrix of squared distances, rows of `A` by rows of `B`; with None, `B` by itself."""
        distances = self._times(A, 1.0, None)
        return np.maximum(distances, 0, out=distances)

    def rbf(self, A: Matrix | None, gamma: float, out: np.ndarray | None = None) -> np.ndarray:
        """The matrix exp(−gamma · squared distance)."""
        values = self._times(A, -float(gamma), out)
        for rows in row_blocks(len(values), 32 * values.shape[1]):
            block = values[rows]
            np.exp(
                block.clip(-60, 0, out=block), out=block
            )  # subnormal results would slow every later product
        return values

    def _times(self, A: Matrix | None, factor: float, out: np.ndarray | None) -> np.ndarray:
        """`factor` times the squared distances."""
        A = None if A is None else A.astype(self._norms.dtype, copy=False)
        if A is None:
            norms, products = self._norms, to_dense(self._transposed.T @ self._transposed)
        elif self._centre is None:
            norms, products = squared_norms(A), to_dense(A @ self._transposed)
        elif sparse.issparse(A):
            norms = squared_norms(A) - 2 * (A @ self._centre) + self._centre @ self._centre
            products = A @ self._transposed - self._centre @ self._transposed
        else:  # two more columns let the product add the norms too
            left = _extended(A, self._centre, norms_at=-2)
            left *= np.append(np.full(A.shape[1], -2 * factor), [factor] * 2).astype(A.dtype)
            return np.matmul(left, self._extended.T, out=out)
        products = np.ascontiguousarray(products)
        out = np.multiply(products, -2 * factor, out=products if out is None else out)
        out += factor * norms[:, None]
        out += factor * self._norms
        return out


def _extended(X: np.ndarray, centre: np.ndarray, norms_at: int) -> np.ndarray:
    """The centred rows, and two more columns: their squared lengths, and ones."""
    extended = np.empty((len(X), X.shape[1] + 2), X.dtype)
    centred = np.subtract(X, centre, out=extended[:, :-2])
    extended[:, -2:] = 1
    extended[:, norms_at] = squared_norms(centred)
    return extended


def rbf_product(A: Matrix, B: Matrix, gamma: float, coef: np.ndarray) -> np.ndarray:
    """``rbf(A, B) @ coef`` in bounded memory."""
    to_basis, coef = RowDistances(B), coef.astype(B.dtype, copy=False)
    result = np.empty((A.shape[0], *coef.shape[1:]), dtype=B.dtype)
    for rows in row_blocks(A.shape[0], B.shape[0]):
        np.matmul(to_basis.rbf(A[rows], gamma), coef, out=result[rows])
    return result
