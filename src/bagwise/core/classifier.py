"""The base of models that give each bag one class."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from bagwise.core.bags import Bags
from bagwise.core.base import BagScorer
from bagwise.core.calibration import fit_sharpness, probabilities
from bagwise.core.errors import InputError, listed
from bagwise.core.keys import look_up
from bagwise.core.params import check_number
from bagwise.core.targets import check_classes
from bagwise.core.validation import as_bags, check_bags


class BagClassifier(ClassifierMixin, BagScorer):
    """Handles labels, class weights and probabilities; a subclass writes `_fit` and `_bag_scores`.

    With two classes, scores have shape (n_bags,) and are positive for ``classes_[1]``. With more, they have
    one column per class and the largest wins. Probabilities are a softmax of the scores times
    ``sharpness_``, so they always agree with `predict`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from bags and one class per bag."""
        bags = check_bags(self, X, reset=True)
        self.classes_, codes = check_classes(bags, y)
        weights = self._bag_weights(codes)
        self.sharpness_ = 1.0
        scores = self._fit(bags, codes, weights)
        if scores is not None:
            self.sharpness_ = fit_sharpness(scores, codes, weights)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each bag."""
        return self._bag_scores(check_bags(self, X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """The class of each bag."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class in ``classes_``, for each bag."""
        return self._probabilities_of(self.decision_function(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of bags classified correctly."""
        bags = as_bags(X)
        return super().score(bags, bags.align(y), sample_weight)

    def _fit(self, bags: Bags, codes: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """Learn from class numbers and a weight per bag.

        Return the scores (held-out ones where at hand) that calibrate the probabilities, or None if the
        model's scores are log-odds already or it has set ``sharpness_`` itself.
        """
        raise NotImplementedError

    def _probabilities_of(self, scores: np.ndarray) -> np.ndarray:
        return probabilities(scores * self.sharpness_)

    def _signs(self, codes: np.ndarray) -> np.ndarray:
        """The ±1 targets of each one-against-the-rest problem: a single row for two classes."""
        positives = np.arange(len(self.classes_)) if len(self.classes_) > 2 else np.array([1])
        return np.where(codes == positives[:, None], 1.0, -1.0)

    def _bag_weights(self, codes: np.ndarray) -> np.ndarray:
        class_weight = getattr(self, "class_weight", None)
        weights = np.ones(len(self.classes_))
        if class_weight == "balanced":
            weights = len(codes) / (len(weights) * np.bincount(codes))
        elif isinstance(class_weight, dict):
            found = look_up(np.fromiter(class_weight, dtype=object), self.classes_)
            if (found < 0).any():
                raise InputError(f"class_weight names a class that is not among {listed(self.classes_)}.")
            for weight in class_weight.values():
                check_number("A class weight", weight)
            weights[found] = list(class_weight.values())
        elif class_weight is not None:
            raise InputError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
        return weights[codes]
