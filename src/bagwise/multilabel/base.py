"""The base of models that give each bag several labels."""

from __future__ import annotations

from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from bagwise.core.bags import Bags
from bagwise.core.base import BagScorer
from bagwise.core.calibration import fit_sharpness, probabilities
from bagwise.core.errors import InputError
from bagwise.core.keys import is_missing
from bagwise.core.params import check_choice
from bagwise.core.targets import check_classes, check_label_matrix, check_targets
from bagwise.core.validation import as_bags, check_bags
from bagwise.metrics import average_precision, hamming_loss
from bagwise.multilabel.thresholds import fit_threshold, thresholds


class MultiLabelClassifier(ClassifierMixin, BagScorer):
    """Handles labels, thresholds and probabilities; a subclass writes `_fit` and `_bag_scores`.

    A subclass's ``threshold`` says how scores become labels:

    ``"zero"``
        The labels with a positive score. This is the rule of a model without the parameter.
    ``"top"``
        The same, or the best label if there is none (the T-criterion of Boutell et al. 2004). If a training
        bag has no label, new bags may have none too.
    ``"learned"``
        The labels above a linear function of the bag's scores; see `bagwise.multilabel.thresholds`.

    Given one class per bag instead of a matrix, the model learns one label per class and predicts the best.
    """

    _allows_unknown: ClassVar[bool] = False  # whether `_fit` can take NaN in Y

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from bags and a 0/1 matrix of bags by labels."""
        bags = check_bags(self, X, reset=True)
        Y = self._read_labels(bags, y)
        return self._calibrate(self._fit(bags, Y), Y)

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each bag for each label, less the bag's threshold."""
        return self._decisions(self._bag_scores(check_bags(self, X, reset=False)))

    def predict(self, X: Any) -> np.ndarray:
        """A 0/1 matrix of bags by labels."""
        return self._labels_of(self.decision_function(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label for each bag; it is above 0.5 where the score is positive."""
        return self._probabilities_of(self.decision_function(X))

    def score_instances(self, X: Any) -> np.ndarray:
        """How strongly each instance, in the order of the user's rows, supports each label."""
        bags = check_bags(self, X, reset=False)
        scores = self._instance_scores(bags)
        if self.threshold_.any():
            scores = scores - thresholds(self._bag_scores(bags), self.threshold_)[bags.bag_index]
        return bags.to_user_order(self._merge_two_classes(scores))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The average precision of the bags' label rankings; the accuracy where there is nothing to rank."""
        bags = as_bags(X)
        y = check_targets(bags, y)
        if not self.multilabel_:
            return super().score(bags, y, sample_weight)
        if sample_weight is not None:
            raise InputError("The average precision takes no sample_weight.")
        precision = average_precision(y, self.decision_function(bags))
        return 1 - hamming_loss(y, self.predict(bags)) if np.isnan(precision) else precision

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _fit(self, bags: Bags, Y: np.ndarray) -> np.ndarray | None:
        """Learn from a float matrix of 0 and 1, in which a column may be constant.

        Return the scores (held-out ones where at hand) that set the threshold and the probabilities, or None
        if the model's scores are calibrated log-odds already.
        """
        raise NotImplementedError

    def _labels_of(self, scores: np.ndarray) -> np.ndarray:
        if not self.multilabel_:
            return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        labels = (scores > 0).astype(int)
        if self.at_least_one_:
            labels[np.arange(len(labels)), scores.argmax(axis=1)] = 1
        return labels

    def _probabilities_of(self, scores: np.ndarray) -> np.ndarray:
        logits = scores * self.sharpness_
        return expit(logits) if self.multilabel_ else probabilities(logits)

    def _read_labels(self, bags: Bags, y: Any) -> np.ndarray:
        check_choice("threshold", self._threshold_rule(), "zero", "top", "learned")
        y = check_targets(bags, y)
        self.multilabel_ = y.ndim > 1 and (y.shape[1] > 1 or set(y[~is_missing(y)].tolist()) <= {0, 1})
        if not self.multilabel_:
            self.classes_, codes = check_classes(bags, y)
            return np.eye(len(self.classes_))[codes]
        Y = check_label_matrix(bags, y, allow_unknown=self._allows_unknown)
        if not (Y == 1).any():
            raise InputError("No bag has any label, so there is nothing to learn.")
        self.classes_ = np.arange(Y.shape[1])
        return Y

    def _calibrate(self, scores: np.ndarray | None, Y: np.ndarray) -> Self:
        rule = self._threshold_rule() if self.multilabel_ else "zero"
        self.at_least_one_ = rule == "top" and Y.shape[1] > 1 and bool((Y == 1).any(axis=1).all())
        self.threshold_, self.sharpness_ = np.zeros(Y.shape[1] + 1), 1.0
        if scores is None:
            return self
        if rule == "learned":
            self.threshold_ = fit_threshold(scores, Y)
        scores, known = self._decisions(scores), ~np.isnan(Y)
        if self.multilabel_:
            self.sharpness_ = fit_sharpness(scores[known], Y[known].astype(int))
        else:
            self.sharpness_ = fit_sharpness(scores, Y.argmax(axis=1))
        return self

    def _decisions(self, scores: np.ndarray) -> np.ndarray:
        return self._merge_two_classes(scores - thresholds(scores, self.threshold_))

    def _merge_two_classes(self, scores: np.ndarray) -> np.ndarray:
        return scores if self.multilabel_ or len(self.classes_) > 2 else scores[:, 1] - scores[:, 0]

    def _threshold_rule(self) -> str:
        return getattr(self, "threshold", "zero")
