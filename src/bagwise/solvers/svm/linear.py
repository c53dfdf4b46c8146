"""The linear solver, which needs no Gram matrix of the data.

Coordinate descent finds which examples matter. Where it then crawls (correlated features, a large C), an
active-set method finishes on the few hundred examples near their margins.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from bagwise.core.blocks import Matrix
from bagwise.core.kernels import mean_row, squared_norms
from bagwise.solvers.rows import FAST, as_rows, dot_by_task, row_dot
from bagwise.solvers.svm.active_set import optimise_exactly
from bagwise.solvers.svm.coordinate_descent import descend
from bagwise.solvers.svm.problem import DualProblem, DualSolution

_MOST_FREE = 1000  # with more examples on their margins than this, Newton steps cost more than they save
_NEWCOMERS = 100
_MOST_ATTEMPTS = 64


class LinearSpace:
    """Rows, dense or CSR, on which linear problems are solved. They are never copied."""

    def __init__(self, X: Matrix) -> None:
        self.X = X
        self._rows = as_rows(X)
        # A step of the descent on short sparse rows is cheap, however many of them lie on their margins.
        self._sparseness = 10 * X.shape[0] / max(X.nnz, 1) if sparse.issparse(X) else 0.0
        self._mean = mean_row(X)
        self._mean_norm = float(self._mean @ self._mean)
        self._along_mean = np.empty(X.shape[0])
        _project(self._rows, self._mean, self._along_mean)
        # These only set step lengths, so a margin for rounding keeps them safe and costs no accuracy.
        norms = squared_norms(X).astype(np.float64) * (1 + 8 * float(np.finfo(X.dtype).eps))
        self._norms = np.maximum(norms - 2 * self._along_mean + self._mean_norm, 0)

    def solve(self, problem: DualProblem, start: np.ndarray | None = None, tol: float = 1e-3) -> DualSolution:
        """Solve `problem` from the multipliers `start`, until no example is off by more than `tol`."""
        beta = problem.feasible(start, self.X.shape[0])
        size, n_tasks = len(beta), problem.n_tasks
        # One task needs one vector: its shared and own parts are parallel.
        own, shared = (1 + problem.shared, 0.0) if n_tasks == 1 else (1.0, problem.shared)
        curvatures = (own + shared) * self._norms[problem.rows]
        stiffness = float(max(curvatures.sum() / size, size / max(problem.upper.sum(), 1e-300)) / 10)
        fixed = (
            self._rows,
            self._along_mean[problem.rows],
            self._mean_norm,
            1 / (curvatures + stiffness),
            (problem.rows, problem.tasks, problem.targets, problem.lowest, problem.highest),
            (own, shared, stiffness, float(tol)),
        )
        outputs, breaches, bias = np.empty(size), np.empty(size), np.full(n_tasks, np.nan)
        steps = first_steps = 10 * size + 1000
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            sums = np.zeros((n_tasks + 1, self.X.shape[1]))
            violation = descend(*fixed, beta, sums, outputs, breaches, bias, steps)
            if violation <= tol or attempt == _MOST_ATTEMPTS:
                break
            free = (beta > problem.lowest) & (beta < problem.highest)
            n_free = np.count_nonzero(free)
            # Newton steps wait until the descent has spent about as much, and has few examples left to move.
            newton_cost = n_free**2 * max(1, self._sparseness * n_free)
            is_worthwhile = n_free <= _MOST_FREE and newton_cost < 100 * attempt * first_steps
            if attempt % 8 and is_worthwhile and np.count_nonzero(breaches[~free] > tol) <= 4 * _NEWCOMERS:
                self._finish(problem, _working_set(free, breaches), beta, bias, outputs, tol)
                steps = 0
            else:
                steps = first_steps * attempt

        imbalance = np.bincount(problem.tasks, beta, n_tasks)
        coef = own * (sums[:-1] - imbalance[:, None] * self._mean)
        coef += shared * (sums[-1] - imbalance.sum() * self._mean)
        return problem.solution(beta, coef, outputs + (coef @ self._mean)[problem.tasks], violation, tol)

    def scores(self, solution: DualSolution, tasks: np.ndarray | None = None) -> np.ndarray:
        """The score of every row of the space, each under its task in `tasks`."""
        return dot_by_task(self.X, solution.coef, tasks) + solution.bias[0 if tasks is None else tasks]

    def _finish(
        self,
        problem: DualProblem,
        working: np.ndarray,
        beta: np.ndarray,
        bias: np.ndarray,
        outputs: np.ndarray,
        tol: float,
    ) -> None:
        """Optimise the examples `working` exactly, updating `beta` and `bias`."""
        rows, tasks = problem.rows[working], problem.tasks[working]
        block = self.X[rows].astype(np.float64, copy=False)
        if sparse.issparse(block):
            along = self._along_mean[rows] - self._mean_norm / 2
            hessian = (block @ block.T).toarray(order="C") - along - along[:, None]
        else:
            block -= self._mean
            hessian = block @ block.T
        problem.couple(hessian, working)
        present, tasks = np.unique(tasks, return_inverse=True) if problem.n_tasks > 1 else (tasks[:1], tasks)
        imbalance = np.bincount(problem.tasks, beta, problem.n_tasks)[present]
        moved, biases = beta[working], bias[present]
        examples = (tasks, problem.lowest[working], problem.highest[working], imbalance, biases)
        optimise_exactly(hessian, examples, moved, (problem.targets - outputs)[working], tol / 2)
        if np.isfinite(moved.sum() + biases.sum()):
            beta[working], bias[present] = moved, biases


def _working_set(free: np.ndarray, breaches: np.ndarray) -> np.ndarray:
    size = np.count_nonzero(free) + _NEWCOMERS
    if size >= len(free):
        return np.arange(len(free))
    return np.sort(np.argpartition(np.where(free, np.inf, breaches), -size)[-size:])


@njit(cache=True, nogil=True, fastmath=FAST)
def _project(X: Any, vector: np.ndarray, products: np.ndarray) -> None:
    for row in range(len(products)):
        products[row] = row_dot(X, row, vector)
