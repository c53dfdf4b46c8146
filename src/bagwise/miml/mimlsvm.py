"""MIMLSVM (Zhou & Zhang 2006): reduce bags to vectors, then learn their labels by MLSVM."""

from __future__ import annotations

import numpy as np

from bagwise.core.bag_distances import hausdorff_distances
from bagwise.core.bags import Bags
from bagwise.core.ordering import Seed, shuffled_bags
from bagwise.core.params import check_number
from bagwise.miml.medoid_base import MOST_CLUSTERED, MedoidModel
from bagwise.model_selection import inner_folds
from bagwise.multilabel.mlsvm import MLSVM
from bagwise.solvers.medoids import k_medoids

_COSTS = (5.0, 100.0)


class MIMLSVM(MedoidModel):
    """Cluster the bags by k-medoids, and give `MLSVM` each bag's distances to the medoids.

    The distance is the maximal Hausdorff distance. Unknown labels (NaN) are skipped.

    Parameters
    ----------
    ratio : float
        The number of medoids, as a share of the bags clustered (at most 3000, drawn at random).
    C : float or "auto"
        That of the `MLSVM`. "auto" takes whichever of 5 and 100 does better on a quarter of the bags.
    gamma : float or "scale"
        That of the `MLSVM`.
    threshold : {"top", "zero", "learned"}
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
    >>> MIMLSVM().fit(data.bags[:150], data.y[:150]).score(data.bags[150:], data.y[150:]) > 0.8
    True
    """

    _allows_unknown = True
    _distance = "maximal"

    def __init__(
        self,
        ratio: float = 0.2,
        *,
        C: float | str = "auto",
        gamma: float | str = "scale",
        threshold: str = "top",
        random_state: Seed = 0,
    ) -> None:
        self.ratio = ratio
        self.C = C
        self.gamma = gamma
        self.threshold = threshold
        self.random_state = random_state

    def _fit(self, bags: Bags, Y: np.ndarray) -> np.ndarray:
        self._check_ratio()
        check_number("C", self.C, also=("auto",))
        order, bags = shuffled_bags(bags, self.random_state), bags.narrowed()
        sample = bags[order[:MOST_CLUSTERED]]
        distances = hausdorff_distances(sample, kind=self._distance)
        medoids = k_medoids(distances, self._n_medoids(len(sample)))
        self._keep_medoids(sample[medoids])
        vectors = distances[:, medoids]
        if len(bags) > len(sample):
            vectors = np.vstack([vectors, self._distances_to_medoids(bags[order[MOST_CLUSTERED:]])])
        vectors = vectors[np.argsort(order)]
        C = self._choose_cost(bags, vectors, Y) if self.C == "auto" else float(self.C)
        self.svm_ = self._svm(C).fit(vectors[order], Y[order])
        return self.svm_.decision_function(vectors)

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        return self.svm_.decision_function(self._distances_to_medoids(bags))

    def _svm(self, C: float) -> MLSVM:
        return MLSVM(C, gamma=self.gamma, threshold="zero")

    def _choose_cost(self, bags: Bags, vectors: np.ndarray, Y: np.ndarray) -> float:
        folds = inner_folds(bags, Y, 4, self.random_state)
        if not folds or not (Y[folds[0][0]] == 1).any():
            return _COSTS[0]
        train, test = folds[0]
        return max(
            _COSTS, key=lambda C: self._svm(C).fit(vectors[train], Y[train]).score(vectors[test], Y[test])
        )
