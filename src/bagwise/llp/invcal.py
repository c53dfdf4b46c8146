"""Inverse calibration (Rüping 2010)."""

from __future__ import annotations

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix
from bagwise.core.ordering import Seed
from bagwise.core.params import check_number
from bagwise.core.passes import map_bags
from bagwise.llp.margin import MarginEstimator, against_the_rest
from bagwise.solvers.count_totals import Totals
from bagwise.solvers.svm import DualProblem, LinearSpace


class InvCal(MarginEstimator):
    """Support vector regression from each bag's mean to the logit of its share.

    Parameters
    ----------
    C : float or "scale"
        The cost of a bag outside its tube. "scale" is 1 over the total variance of the bags' means.
    epsilon : float
        The tolerated error on a share p, which gives a tube of ε / (p(1 − p)) around the logit.
    kernel : {"linear", "rbf"}
    gamma : float or "scale"
    random_state : int
        Draws the landmarks of the RBF kernel.

    Examples
    --------
    >>> from bagwise.datasets.proportions import make_proportion_bags
    >>> data = make_proportion_bags(n_bags=100, bag_size=8)
    >>> bool(InvCal().fit(data.bags, data.y).score(data.bags, data.y) > 0.8)
    True
    """

    _streams = True

    def __init__(
        self,
        *,
        C: float | str = "scale",
        epsilon: float = 0.01,
        kernel: str = "linear",
        gamma: float | str = "scale",
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.random_state = random_state

    def _separate(self, bags: Bags, shares: np.ndarray) -> list[np.ndarray]:
        check_number("epsilon", self.epsilon, zero=True)
        space, coefs = LinearSpace(map_bags(bags, weighted_means)), []
        sizes = Totals.of(bags, shares).sizes
        for share in against_the_rest(shares):
            targets, widths = logit_targets(share, sizes)
            problem = regression(
                targets, self.epsilon * widths, self._scaled_C(space.X), np.arange(len(bags))
            )
            solution = space.solve(problem)
            coefs.append(np.append(solution.coef[0], solution.bias))
        return coefs


def weighted_means(bags: Bags) -> Matrix:
    """Each bag's mean row, under the rows' weights."""
    return bags.pool(bags.row_shares)


def logit_targets(share: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logit of each share, kept half an instance from 0 and 1, and its slope 1 / (p(1 − p))."""
    least = 1 / (2 * np.maximum(sizes, 2))
    p = np.clip(share, least, 1 - least)
    return np.log(p / (1 - p)), 1 / (p * (1 - p))


def regression(targets: np.ndarray, tubes: np.ndarray, C: float, chosen: np.ndarray) -> DualProblem:
    """Support vector regression on the `chosen` rows: each is held from below and from above."""
    margins = np.concatenate([(targets - tubes)[chosen], (-targets - tubes)[chosen]])
    return DualProblem(np.repeat([1.0, -1.0], len(chosen)), C, margins, np.tile(chosen, 2))
