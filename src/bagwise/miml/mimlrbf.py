"""MIMLRBF (Zhang & Wang 2009): a radial basis network whose centres are bags."""

from __future__ import annotations

import numpy as np
from sklearn.linear_model import Ridge

from bagwise.core.bag_distances import hausdorff_distances
from bagwise.core.bags import Bags
from bagwise.core.ordering import Seed, shuffled_bags
from bagwise.core.params import check_number
from bagwise.miml.medoid_base import MOST_CLUSTERED, MedoidModel
from bagwise.solvers.medoids import k_medoids


class MIMLRBF(MedoidModel):
    """Cluster the bags of each label by k-medoids, and fit ±1 by least squares on Gaussians of the distances.

    The distance is the average Hausdorff distance.

    Parameters
    ----------
    ratio : float
        The number of medoids, as a share of each label's bags (among at most 3000, drawn at random).
    width : float
        The Gaussians' σ, in units of the mean distance between medoids.
    alpha : float
        A ridge penalty on the output weights. The paper has none.
    threshold : {"zero", "top", "learned"}
        See `bagwise.multilabel.base.MultiLabelClassifier`.
    random_state : int, RandomState or None

    Attributes
    ----------
    medoid_ids_ : ndarray
        The ids of the training bags that became medoids.

    Examples
    --------
    >>> from bagwise.datasets.multi_label import make_miml
    >>> data = make_miml(200)
    >>> MIMLRBF().fit(data.bags[:150], data.y[:150]).score(data.bags[150:], data.y[150:]) > 0.9
    True
    """

    _distance = "average"

    def __init__(
        self,
        ratio: float = 0.1,
        *,
        width: float = 0.6,
        alpha: float = 1e-3,
        threshold: str = "zero",
        random_state: Seed = 0,
    ) -> None:
        self.ratio = ratio
        self.width = width
        self.alpha = alpha
        self.threshold = threshold
        self.random_state = random_state

    def _fit(self, bags: Bags, Y: np.ndarray) -> np.ndarray:
        self._check_ratio()
        check_number("width", self.width)
        check_number("alpha", self.alpha)
        order, bags = shuffled_bags(bags, self.random_state), bags.narrowed()
        sample = order[np.argsort(~Y[order].any(axis=1), kind="stable")[:MOST_CLUSTERED]]  # labelled first
        distances = hausdorff_distances(bags[sample], kind=self._distance)
        per_label = [
            members[k_medoids(distances[np.ix_(members, members)], self._n_medoids(len(members)))]
            for members in map(np.flatnonzero, Y[sample].T)
            if len(members)
        ]
        medoids = np.unique(np.concatenate(per_label))
        self._keep_medoids(bags[sample[medoids]])
        between = distances[np.ix_(medoids, medoids)].sum() / max(1, len(medoids) * (len(medoids) - 1))
        self.sigma_ = self.width * float(between or distances.mean() or 1)

        activations = self._activations(self._distances_to_medoids(bags))
        outputs = Ridge(self.alpha).fit(activations, 2 * Y - 1)
        self.coef_, self.intercept_ = outputs.coef_.reshape(Y.shape[1], -1).T, outputs.intercept_
        return activations @ self.coef_ + self.intercept_

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        return self._activations(self._distances_to_medoids(bags)) @ self.coef_ + self.intercept_

    def _activations(self, distances: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * (distances.astype(np.float64) / self.sigma_) ** 2)
