"""One view of ULPI-MVL: inverse calibration in which each bag's mean may move by up to δ."""

from __future__ import annotations

from functools import partial

import numpy as np

from bagwise.core.blocks import Matrix
from bagwise.core.threads import map_on_threads
from bagwise.llp.invcal import logit_targets, regression
from bagwise.llp.margin import against_the_rest
from bagwise.solvers.svm import LinearSpace

MANY_BAGS = 1000  # enough that a solve is worth a thread
_LARGEST_BOOST = 10.0  # it has no bound as w vanishes


class UncertainRegression:
    """Solves, for any C and ε and any subset of the bags::

        minimise  ½‖w‖² + C Σ_B max(0, |w·(m_B + Δ_B) + b − t_B| − ε_B),    ‖Δ_B‖ ≤ δ_B

    The best move Δ_B is along ±w, toward the target, and gains δ_B ‖w‖. So the moved means are never built.
    Each round widens the tubes by that gain, and multiplies C by the factor 1 + Σ α_B δ_B / ‖w‖ by which
    the moves lengthen w. Sparse means stay sparse, and a fixed point is one of the paper's alternation.
    """

    def __init__(self, means: Matrix, sizes: np.ndarray, radii: np.ndarray) -> None:
        self.space, self.sizes, self.radii = LinearSpace(means), sizes, radii

    def solve(
        self, shares: np.ndarray, C: float, epsilon: float, chosen: np.ndarray, tol: float, n_rounds: int
    ) -> tuple[np.ndarray, list[list[float]]]:
        """For each class against the rest: a column of weights and bias, and the objective of each round."""
        alternate = partial(self._alternate, C=C, epsilon=epsilon, chosen=chosen, tol=tol, n_rounds=n_rounds)
        runs = map_on_threads(alternate, list(against_the_rest(shares)), worthwhile=len(chosen) >= MANY_BAGS)
        return np.column_stack([coef for coef, _ in runs]), [objectives for _, objectives in runs]

    def _alternate(
        self, share: np.ndarray, C: float, epsilon: float, chosen: np.ndarray, tol: float, n_rounds: int
    ) -> tuple[np.ndarray, list[float]]:
        targets, widths = logit_targets(share, self.sizes)
        tubes, length, boost, alpha = epsilon * widths, 0.0, 1.0, None
        objectives: list[float] = []
        for _ in range(n_rounds):
            problem = regression(targets, tubes + self.radii * length, boost * C, chosen)
            solution = self.space.solve(problem, start=alpha, tol=max(tol, 0.005))
            alpha, norm = solution.alpha, float(np.linalg.norm(solution.coef))
            errors = np.abs(self.space.scores(solution) - targets) - tubes - self.radii * norm
            objective = norm**2 / 2 + C * float(np.maximum(errors[chosen], 0).sum())
            gain = objectives[-1] - objective if objectives else np.inf
            if gain > 0:
                coef = np.append(solution.coef[0], solution.bias)
                objectives.append(objective)
            if abs(gain) <= tol * objective or norm == 0 or not self.radii.any():
                break
            # Half steps after the first: wider tubes shorten w, so full ones would swing.
            length = (length + norm) / 2 if length else norm
            boost = min(1 + float(alpha @ self.radii[problem.rows]) / norm, _LARGEST_BOOST)
        return coef, objectives
