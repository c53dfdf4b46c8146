"""The 1-norm SVM, as a sequence of ordinary ones on rescaled columns.

Since ‖w‖₁ is the minimum over η ≥ 0 of ½ Σ (wⱼ² / ηⱼ + ηⱼ), alternating between an SVM on the columns times
√η and η = |w| lowers ‖w‖₁ + Σ upperᵢ ζᵢ in every round. Columns whose η vanishes are dropped.
"""

from __future__ import annotations

import numpy as np

from bagwise.solvers.svm import DualProblem, GramSpace, LinearSpace

_MOST_GRAM_ROWS = 3000


def solve_one_norm_svm(
    X: np.ndarray, signs: np.ndarray, upper: np.ndarray, *, tol: float = 1e-3, max_iter: int = 200
) -> tuple[np.ndarray, float]:
    """Return the coefficients and the bias, once a round gains less than `tol` of the objective."""
    centre = X.mean(axis=0)
    columns, active = X - centre, np.arange(X.shape[1])
    eta = np.full(X.shape[1], 10 / max(np.sqrt(np.vdot(columns, columns) / len(X) * X.shape[1]), 1e-12))
    problem, alpha, objective = DualProblem(signs, upper), None, np.inf
    coef = np.zeros(X.shape[1])
    for _ in range(max_iter):
        scaled = columns * np.sqrt(eta).astype(X.dtype)
        space = GramSpace(scaled @ scaled.T) if len(X) <= _MOST_GRAM_ROWS else LinearSpace(scaled)
        solution = space.solve(problem, start=alpha, tol=tol)
        alpha, coef[:] = solution.alpha, 0
        coef[active] = eta * ((alpha * signs).astype(X.dtype) @ columns)
        eta = np.abs(coef[active])
        previous, objective = objective, eta.sum() + upper @ np.maximum(1 - signs * space.scores(solution), 0)
        kept = eta > 1e-4 * eta.max()
        if previous - objective < tol * objective or not kept.any():
            break
        if not kept.all():
            columns, active, eta = columns.compress(kept, axis=1), active[kept], eta[kept]
    return coef, float(solution.bias[0] - centre @ coef)
