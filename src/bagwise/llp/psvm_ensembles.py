"""Boosted-pSVM and Bagged-pSVM (Chen, Chen and Shi 2020), rebuilt from their description."""

from __future__ import annotations

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.ordering import Seed
from bagwise.core.params import check_number
from bagwise.core.progress import track
from bagwise.llp.alter_psvm import Annealing
from bagwise.llp.margin import LabellingEstimator


class _Ensemble(LabellingEstimator):
    def __init__(
        self,
        *,
        C: float | str = "scale",
        C_p: float | str = "scale",
        n_estimators: int = 5,
        kernel: str = "linear",
        gamma: float | str = "scale",
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.C_p = C_p
        self.n_estimators = n_estimators
        self.kernel = kernel
        self.gamma = gamma
        self.random_state = random_state

    def _annealing(self, bags: Bags, share: np.ndarray) -> Annealing:
        check_number("n_estimators", self.n_estimators, whole=True)
        return Annealing(bags, share, self._scaled_C(bags.X), self.C_p, self.random_state)


class BaggedPSVM(_Ensemble):
    """The mean score of `n_estimators` runs of `AlterPSVM`, each on a bootstrap sample of the bags.

    The other parameters are those of `AlterPSVM`.

    Examples
    --------
    >>> from bagwise.datasets.proportions import make_proportion_bags
    >>> data = make_proportion_bags(n_bags=50, bag_size=8)
    >>> bool(BaggedPSVM().fit(data.bags, data.y).score(data.bags, data.y) > 0.8)
    True
    """

    def _separate_one(self, bags: Bags, share: np.ndarray) -> np.ndarray:
        annealing = self._annealing(bags, share)
        draws = annealing.rng.multinomial(len(bags), np.full(len(bags), 1 / len(bags)), self.n_estimators)
        return np.mean([coef for _, coef in annealing.run_each(draws, [None] * len(draws))], axis=0)


class BoostedPSVM(_Ensemble):
    """AdaBoost over runs of `AlterPSVM`: bags whose share was missed weigh more in the next run.

    A bag's loss is the error of its predicted share, relative to the largest such error (AdaBoost.R2). The
    result is the runs' weighted mean score. Boosting stops after `n_estimators` runs, or at one whose loss
    is 0 or at least ½. The other parameters are those of `AlterPSVM`.

    Examples
    --------
    >>> from bagwise.datasets.proportions import make_proportion_bags
    >>> data = make_proportion_bags(n_bags=50, bag_size=8)
    >>> bool(BoostedPSVM().fit(data.bags, data.y).score(data.bags, data.y) > 0.8)
    True
    """

    def _separate_one(self, bags: Bags, share: np.ndarray) -> np.ndarray:
        annealing, weights = self._annealing(bags, share), np.ones(len(bags))
        coefs: list[np.ndarray] = []
        votes = []
        for _ in track(range(self.n_estimators), "Boosting"):
            ((_, coef),) = annealing.run_each(weights[None], [None])
            errors = annealing.relabel.misses(bags.score(coef[:-1]) + coef[-1]) / annealing.relabel.sizes
            losses = errors / max(errors.max(), 1e-9)
            loss = float(np.average(losses, weights=weights))
            if loss < 1e-6 or (loss >= 0.5 and not coefs):
                return coef
            if loss >= 0.5:
                break
            coefs.append(coef)
            votes.append(np.log((1 - loss) / loss))
            weights = weights * np.exp(votes[-1] * losses)
            weights /= weights.mean()
        return np.average(coefs, axis=0, weights=votes)
