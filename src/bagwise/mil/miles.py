"""Multiple-instance learning via embedded instance selection."""

from __future__ import annotations

from typing import Any

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.classifier import BagClassifier
from bagwise.core.kernels import rbf_product, resolve_gamma
from bagwise.core.landmarks import choose_landmarks
from bagwise.core.ordering import Seed
from bagwise.core.params import check_number
from bagwise.core.progress import track
from bagwise.mil.embeddings import nearest_similarity
from bagwise.mil.scores import cautious_sharpness, squeezed
from bagwise.solvers.one_norm_svm import solve_one_norm_svm

_MOST_BAGS_IN_FLOAT64 = 500


class MILES(BagClassifier):
    """Describe a bag by how near it comes to each training instance; a 1-norm SVM picks the few that matter.

    After Chen, Bi & Wang (2006). A chosen instance may speak for a class or against it.

    Parameters
    ----------
    C : float
        The cost of a margin error, against the 1-norm of the coefficients.
    gamma : float or "scale"
        The RBF width; "scale" is 1 / the instances' total variance.
    class_weight : dict, "balanced" or None
        Multiplies `C` for the bags of each class.
    n_landmarks : int
        The most training instances to choose from.
    random_state : int, RandomState or None
        Draws those instances.

    Attributes
    ----------
    prototypes_ : array of shape (n_prototypes, n_features)
        The chosen instances.
    coef_ : ndarray of shape (n_prototypes, 1 or n_classes)

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[0.1], [0.2]], [[5.1], [0.3]], [[0.0], [0.4]]]
    >>> MILES().fit(bags, ["yes", "no", "yes", "no"]).predict([[[4.9], [0.0]]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        *,
        C: float = 5.0,
        gamma: float | str = "scale",
        class_weight: dict[Any, float] | str | None = None,
        n_landmarks: int = 2000,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _fit(self, bags: Bags, codes: np.ndarray, weights: np.ndarray) -> None:
        check_number("C", self.C)
        check_number("gamma", self.gamma, also=("scale",))
        check_number("n_landmarks", self.n_landmarks, whole=True)
        self.gamma_ = resolve_gamma(self.gamma, bags.X)
        bags = bags.narrowed()
        landmarks = choose_landmarks(bags.X, self.n_landmarks, self.random_state)
        embedded = nearest_similarity(bags, landmarks, self.gamma_)
        embedded = embedded if len(bags) > _MOST_BAGS_IN_FLOAT64 else embedded.astype(np.float64, copy=False)
        problems = track(self._signs(codes), "Fitting classes")
        fits = [solve_one_norm_svm(embedded, signs, self.C * weights) for signs in problems]
        coef, self.intercept_ = np.column_stack([w for w, _ in fits]), np.array([b for _, b in fits])
        chosen = np.flatnonzero(coef.any(axis=1)) if coef.any() else np.array([0])
        self.prototypes_, self.coef_ = landmarks[chosen], coef[chosen]
        self.sharpness_ = cautious_sharpness(squeezed(embedded @ coef + self.intercept_), codes, weights)

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        return squeezed(
            nearest_similarity(bags, self.prototypes_, self.gamma_) @ self.coef_ + self.intercept_
        )

    def _instance_scores(self, bags: Bags) -> np.ndarray:
        return squeezed(rbf_product(bags.X, self.prototypes_, self.gamma_, self.coef_) + self.intercept_)
