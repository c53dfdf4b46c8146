"""Cholesky factorisations of kernel and Gram matrices."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from bagwise.core.threads import unthreaded


def inverse_root(gram: np.ndarray, ridge: float) -> np.ndarray:
    """An upper triangular R with ``R @ R.T == inv(gram + ridge · I)``. `gram` is overwritten."""
    gram.flat[:: len(gram) + 1] += ridge
    with unthreaded(len(gram)):
        return _inverted(_factor(gram, clean=True), lower=True).T


def pivoted_inverse_root(gram: np.ndarray, tol: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows that the earlier ones do not explain up to `tol`, and their `inverse_root`."""
    with unthreaded(len(gram)):
        factor, pivots, rank, _ = linalg.lapack.dpstrf(gram.T, tol=tol, overwrite_a=1)
        return pivots[:rank] - 1, _inverted(np.triu(factor[:rank, :rank]), lower=False)


def solve_positive(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """``inv(matrix) @ right`` for a positive definite `matrix`, which is overwritten."""
    with unthreaded(len(matrix)):
        return linalg.cho_solve((_factor(matrix, clean=False), True), right, check_finite=False)


def _factor(matrix: np.ndarray, *, clean: bool) -> np.ndarray:
    # scipy.linalg.cholesky takes half as long again, for its copies.
    factor, failed = linalg.get_lapack_funcs("potrf", [matrix])(matrix.T, lower=1, clean=clean, overwrite_a=1)
    if failed:
        raise linalg.LinAlgError("The matrix is not positive definite.")
    return factor


def _inverted(triangle: np.ndarray, *, lower: bool) -> np.ndarray:
    return linalg.get_lapack_funcs("trtri", [triangle])(triangle, lower=lower, overwrite_c=1)[0]
