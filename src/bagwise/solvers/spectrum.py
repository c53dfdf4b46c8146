"""The singular value decomposition of a matrix of rows, held through whichever side is shorter."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from bagwise.core.blocks import Matrix, to_dense
from bagwise.core.kernels import row_blocks, squared_norms

_EXACT_SIDE = 2000  # up to this many rows or columns, every direction is kept
_POWER_STEPS = 2


class Spectrum:
    """``X Xᵀ = V diag(energies) Vᵀ``, with the largest energy first and V orthonormal.

    Where both sides of `X` are long, only the leading `rank` directions are found, by subspace iteration.
    Directions too weak to be told from rounding are dropped, so the rank never exceeds that of `X`.
    """

    def __init__(self, X: Matrix, rank: int) -> None:
        self.X, self.total_energy = X, float(squared_norms(X).sum(dtype=np.float64))
        self._tall = X.shape[0] >= X.shape[1]
        tall = X if self._tall else X.T
        if tall.shape[1] <= max(_EXACT_SIDE, rank):
            energies, vectors = np.linalg.eigh(_gram(tall))
        else:
            basis = _leading_basis(X, rank, of_columns=self._tall)
            energies, turn = np.linalg.eigh(_gram(tall @ basis))
            vectors = basis @ turn
        kept = np.flatnonzero(energies > (1e-8 if X.dtype == np.float32 else 1e-11) * energies[-1])[::-1]
        self.energies, vectors = energies[kept], vectors[:, kept]
        self._factor = vectors / np.sqrt(self.energies) if self._tall else vectors

    def expand(self, coordinates: np.ndarray) -> np.ndarray:
        """``V @ coordinates``: one value per row of X, for each column of coordinates."""
        values = self._factor @ coordinates
        return self.X @ values.astype(self.X.dtype, copy=False) if self._tall else values

    def reduce(self, columns: Matrix) -> np.ndarray:
        """``Vᵀ @ columns``, for columns with one value per row of X."""
        if self._tall:
            columns = to_dense(self.X.T @ columns.astype(self.X.dtype, copy=False))
        return self._factor.T @ columns

    def linear_map(self, coordinates: np.ndarray) -> np.ndarray:
        """The shortest weights, one row per feature, with ``X @ weights = V @ coordinates``."""
        if self._tall:
            return self._factor @ coordinates
        return self.X.T @ (self._factor @ (coordinates / self.energies[:, None]))


def _gram(tall: Matrix) -> np.ndarray:
    # Squaring halves the digits, so the sum is taken in float64 whatever the rows are.
    if not isinstance(tall, np.ndarray):
        tall = tall.astype(np.float64)
        return (tall.T @ tall).toarray()
    blocks = (tall[rows].astype(np.float64, copy=False) for rows in row_blocks(*tall.shape))
    return sum((block.T @ block for block in blocks), start=np.zeros((tall.shape[1],) * 2))


def _leading_basis(X: Matrix, rank: int, *, of_columns: bool) -> np.ndarray:
    # The draw is per feature, so that it does not depend on the order of the rows.
    basis = np.random.default_rng(0).standard_normal((X.shape[1], rank)).astype(X.dtype)
    tall = X if of_columns else X.T
    basis = basis if of_columns else X @ basis
    for _ in range(_POWER_STEPS):
        basis = linalg.lu(tall.T @ (tall @ basis), permute_l=True, check_finite=False)[0]
    return linalg.qr(tall.T @ (tall @ basis), mode="economic", check_finite=False)[0]
