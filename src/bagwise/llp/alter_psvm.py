"""alter-∝SVM (Yu et al. 2013)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import aslinearoperator, lsqr
from sklearn.utils import check_random_state

from bagwise.core.bags import Bags
from bagwise.core.kernels import mean_row, total_variance
from bagwise.core.ordering import Seed
from bagwise.core.params import check_choice, check_number
from bagwise.core.threads import map_on_threads
from bagwise.llp.margin import LabellingEstimator
from bagwise.llp.relabelling import Relabeller
from bagwise.solvers.svm import DualProblem, LinearSpace

_FIRST_C, _FIRST_C_INFORMED, _GROWTH = 1e-4, 0.1, 1.5  # a very small C would forget a good start
_MOST_ROUNDS, _LEAST_GAIN = 20, 1e-2
_ROUGH = 0.3
_MANY_ROWS = 5000  # enough that a run is worth a thread

type Run = tuple[float, np.ndarray]  # the objective, and the weights followed by the bias


class AlterPSVM(LabellingEstimator):
    """An SVM whose instance labels are unknowns too::

        minimise  ½‖w‖² + C Σᵢ hinge(yᵢ, w·xᵢ + b) + C_p Σ_B |B| · |share of y in B − given share|

    It alternates between the SVM and the labels while C grows to its value, from several labellings.

    Parameters
    ----------
    C : float or "scale"
        "scale" is 1 over the total variance of the rows.
    C_p : float or "scale"
        The cost of each instance by which a bag's count is missed. "scale" is 10 C.
    n_restarts : int
        The number of runs; the one with the lowest objective wins.
    init : {"regression", "random"}
        The first run starts from a regression of the shares on the bags' means, or, as in the paper and like
        the other runs, from random labels.
    kernel : {"linear", "rbf"}
    gamma : float or "scale"
    random_state : int

    Examples
    --------
    >>> from bagwise.datasets.proportions import make_proportion_bags
    >>> data = make_proportion_bags(n_bags=100, bag_size=8)
    >>> model = AlterPSVM().fit(data.bags, data.y)
    >>> bool((model.predict_instances(data.bags.X) == data.truth).mean() > 0.9)
    True
    """

    def __init__(
        self,
        *,
        C: float | str = "scale",
        C_p: float | str = "scale",
        n_restarts: int = 3,
        init: str = "regression",
        kernel: str = "linear",
        gamma: float | str = "scale",
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.C_p = C_p
        self.n_restarts = n_restarts
        self.init = init
        self.kernel = kernel
        self.gamma = gamma
        self.random_state = random_state

    def _separate_one(self, bags: Bags, share: np.ndarray) -> np.ndarray:
        check_number("n_restarts", self.n_restarts, whole=True)
        check_choice("init", self.init, "regression", "random")
        annealing = Annealing(bags, share, self._scaled_C(bags.X), self.C_p, self.random_state)
        first = _regressed_scores(bags, share) if self.init == "regression" else None
        starts = [first, *[None] * (self.n_restarts - 1)]
        runs = annealing.run_each(np.ones((self.n_restarts, len(bags))), starts)
        return min(runs, key=lambda run: run[0])[1]


class Annealing:
    """Runs of alter-∝SVM on one set of bags."""

    def __init__(self, bags: Bags, share: np.ndarray, C: float, C_p: float | str, random_state: Seed) -> None:
        check_number("C_p", C_p, also=("scale",))
        self.C, self.C_p = C, 10 * C if isinstance(C_p, str) else C_p
        self.space, self.relabel = LinearSpace(bags.X), Relabeller(bags, share)
        self.rng = check_random_state(random_state)

    def run_each(self, bag_weights: np.ndarray, starts: Sequence[np.ndarray | None]) -> list[Run]:
        """Anneal once for each row of `bag_weights`: from the labels that its scores in `starts` imply, or
        from random ones.
        """
        n_rows = len(self.relabel.bag)
        jobs = [
            (weights, self.rng.random(n_rows), _FIRST_C)
            if start is None
            else (weights, start, _FIRST_C_INFORMED)
            for weights, start in zip(bag_weights, starts, strict=True)
        ]
        return map_on_threads(lambda job: self._run(*job), jobs, worthwhile=n_rows >= _MANY_ROWS)

    def _run(self, bag_weights: np.ndarray, start: np.ndarray, first_share: float) -> Run:
        weights = self.relabel.weights * bag_weights[self.relabel.bag]
        signs, C, alpha = self.relabel(start, 1e6), first_share * self.C, np.zeros(len(weights))
        while C < self.C:
            grown = min(_GROWTH * C, self.C)
            C, alpha, previous = grown, alpha * (grown / C), np.inf
            for _ in range(_MOST_ROUNDS):
                solution = self.space.solve(DualProblem(signs, C * weights), start=alpha, tol=_ROUGH)
                alpha, scores, fitted = solution.alpha, self.space.scores(solution), signs
                gains = np.maximum(0, 1 + scores) - np.maximum(0, 1 - scores)
                signs = self.relabel(C * gains, self.C_p)
                if (
                    signs == fitted
                ).all() or previous - solution.objective < _LEAST_GAIN * solution.objective:
                    break
                previous = solution.objective
        solution = self.space.solve(DualProblem(signs, C * weights), start=alpha, tol=0.05)
        objective = solution.objective + self.C_p * bag_weights @ self.relabel.misses(signs)
        return objective, np.append(solution.coef[0], solution.bias)


def _regressed_scores(bags: Bags, share: np.ndarray) -> np.ndarray:
    """Score the rows, within [−1, 1], by a ridge regression of the shares on the bags' means."""
    means = bags.pool().astype(np.float64)
    centre = mean_row(means)
    centred = aslinearoperator(means) - aslinearoperator(np.ones((len(share), 1))) @ aslinearoperator(
        centre[None]
    )
    scores = bags.score(
        lsqr(centred, share - share.mean(), damp=np.sqrt(total_variance(means)), atol=1e-10, btol=1e-10)[0]
    )
    return scores / (np.abs(scores).max() or 1.0)
