"""The two problems behind label importance (Zhang, Zhong & Zhang 2018), each solved for all rows at once."""

from __future__ import annotations

import numpy as np
from numba import njit

from bagwise.core.factorising import inverse_root

_PENALTY = 0.01  # of the smallest penalty that would make a row's code zero
_RHO, _RELAXATION = 0.5, 1.7  # ADMM's step for rows of unit length, and its over-relaxation


def sparse_codes(gram: np.ndarray, *, tol: float = 1e-2, max_iter: int = 60) -> np.ndarray:
    """Code every row by a lasso on the others, given the rows' inner products.

    Row ``i`` of the result minimises ½‖xᵢ − Σⱼ zⱼxⱼ‖² + λᵢ‖z‖₁ with zᵢ = 0, where λᵢ is a hundredth of the
    largest |xᵢ·xⱼ|. All rows share one matrix inverse, so an ADMM round is one product, in the precision of
    `gram`. It stops when a round changes the iterates by less than `tol` of their size.
    """
    lengths = np.sqrt(np.diag(gram))
    lengths = np.where(lengths > 0, lengths, 1)
    diagonal = np.diag_indices_from(gram)
    overlap = np.abs(gram)
    overlap[diagonal] = 0
    # On rows of unit length one step size suits all; the lengths move into the penalties.
    row_cut = (_PENALTY / _RHO * overlap.max(axis=1) / lengths).astype(gram.dtype)
    root = inverse_root(gram / np.outer(lengths, lengths), _RHO)
    smoother = _RHO * (root @ root.T)
    codes, excess, smoothed = np.zeros_like(gram), np.zeros_like(gram), np.empty_like(gram)
    pull = -np.eye(len(gram), dtype=gram.dtype)
    for _ in range(max_iter):
        np.matmul(pull, smoother, out=smoothed)
        change, size = _threshold(smoothed, row_cut, 1 / lengths, codes, excess, pull)
        if change <= tol**2 * size:
            break
    return codes * (lengths[:, None] / lengths)


@njit(cache=True, nogil=True, fastmath=True)
def _threshold(
    smoothed: np.ndarray,
    row_cut: np.ndarray,
    column_cut: np.ndarray,
    codes: np.ndarray,
    excess: np.ndarray,
    pull: np.ndarray,
) -> tuple[float, float]:
    """Soft-threshold, update the scaled multipliers, and set up the next product, in one pass."""
    change = size = 0.0
    for i in range(len(codes)):
        kept = excess[i, i] + _RELAXATION * (smoothed[i, i] + 1)
        smoothed[i, i] = excess[i, i] = 0
        for j in range(len(codes)):
            step = _RELAXATION * (smoothed[i, j] - codes[i, j])
            value = codes[i, j] + excess[i, j] + step
            cut = row_cut[i] * column_cut[j]
            clipped = min(max(value, -cut), cut)
            codes[i, j], excess[i, j], pull[i, j] = value - clipped, clipped, value - 2 * clipped
            change += step * step
            size += value * value
        excess[i, i], pull[i, i] = kept, -kept - 1  # a row may not code itself
    return change, size


def enrich_labels(codes: np.ndarray, labels: np.ndarray, *, tol: float = 1e-4) -> np.ndarray:
    """For each label, minimise ‖(I − codes)β‖² with β in [1, 2] on its rows and in [−2, −1] on the others."""
    residual = np.eye(len(codes), dtype=codes.dtype) - codes
    hessian = (residual.T @ residual).astype(np.float64)
    strengths = np.ascontiguousarray(np.where(labels.T, 1.0, -1.0))
    for strength, gradient in zip(strengths, strengths @ hessian, strict=True):
        _descend_in_box(hessian, strength, gradient, np.where(strength > 0, 1.0, -2.0), tol)
    return strengths.T


@njit(cache=True, nogil=True, fastmath=True)
def _descend_in_box(
    hessian: np.ndarray, point: np.ndarray, gradient: np.ndarray, lower: np.ndarray, tol: float
) -> None:
    for _ in range(10_000):
        largest = 0.0
        for i in range(len(point)):
            step = min(max(point[i] - gradient[i] / hessian[i, i], lower[i]), lower[i] + 1) - point[i]
            if step != 0:
                point[i] += step
                largest = max(largest, abs(step))
                for j in range(len(point)):
                    gradient[j] += step * hessian[i, j]
        if largest <= tol:
            return
