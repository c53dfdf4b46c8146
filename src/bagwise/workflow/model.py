"""What `bagwise fit` saves: a pipeline that remembers how its file was read."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MetaEstimatorMixin, clone, is_regressor
from sklearn.pipeline import Pipeline

from bagwise import inspection
from bagwise.core.bags import Bags
from bagwise.core.base import BagEstimator
from bagwise.core.partitioned import PartitionedBags
from bagwise.core.targets import check_classes
from bagwise.core.validation import as_bags
from bagwise.workflow.columns import Columns, class_columns
from bagwise.workflow.problems import PROBLEMS, Problem


class Model(Pipeline):
    """A scikit-learn pipeline from raw bags to predictions; its last step is named ``"model"``.

    Attributes
    ----------
    problem_ : str
        "class", "number", "labels", "shares" or "transfer".
    method_ : str
        The name of the method.
    columns_ : ndarray
        The classes or labels that the columns of its predictions stand for.
    positive_ : int or None
        Of two classes, the column of the positive one.
    layout_ : dict
        How the training file was read; ``bagwise.read(path, layout=model.layout_)`` reads another alike.
    fingerprints_ : ndarray
        A hash of each training bag, which lets an evaluation notice a cohort that is not new.
    """

    problem_: str
    method_: str
    columns_: np.ndarray
    positive_: int | None
    layout_: dict[str, Any]
    fingerprints_: np.ndarray

    @property
    def problem(self) -> Problem:
        """The record of the model's kind of problem."""
        return PROBLEMS[self.problem_]

    @property
    def columns(self) -> Columns:
        """The columns of its predictions."""
        return Columns(self.columns_, self.positive_)

    @property
    def estimator(self) -> Any:
        """The method itself, with its fitted attributes."""
        return self[-1].estimator_ if isinstance(self[-1], FirstClassPositive) else self[-1]

    def describe(self, problem: str, method: str, columns: Columns, layout: Any, seen: Any = ()) -> Self:
        """Record what the model is for, and return it."""
        self.problem_, self.method_, self.layout_ = problem, method, layout
        self.columns_, self.positive_ = columns.keys, columns.positive
        self.fingerprints_ = np.unique(np.asarray(seen, dtype=np.uint64))
        return self

    def score_instances(self, X: Any) -> np.ndarray:
        """See `bagwise.score_instances`."""
        return inspection.score_instances(self, X)

    def predict_instances(self, X: Any) -> np.ndarray:
        """See `bagwise.predict_instances`."""
        return inspection.predict_instances(self, X)

    def predict_proba_instances(self, X: Any) -> np.ndarray:
        """See `bagwise.predict_proba_instances`."""
        return inspection.predict_proba_instances(self, X)


class FirstClassPositive(MetaEstimatorMixin, ClassifierMixin, BagEstimator):
    """Fit `estimator` so that witnesses show the class that sorts first, as "cancer" does before "normal".

    Most multi-instance methods treat the two classes differently, and look for witnesses of the second.
    Seen from outside, this model keeps the usual sorted ``classes_``, and scores that favour the second.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on the swapped classes."""
        self.classes_, codes = check_classes(as_bags(X), y)
        self.estimator_ = clone(self.estimator).fit(X, 1 - codes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class of each bag."""
        return self.classes_[1 - self.estimator_.predict(X)]

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each bag for ``classes_[1]``."""
        return -self.estimator_.decision_function(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class in ``classes_``."""
        return self._probabilities_of(self.decision_function(X))

    def _probabilities_of(self, scores: np.ndarray) -> np.ndarray:
        return self.estimator_._probabilities_of(-scores)[:, ::-1]

    def score_instances(self, X: Any) -> np.ndarray:
        """The score of each instance for ``classes_[1]``."""
        return -inspection.score_instances(self.estimator_, X)


def as_model(fitted: Any) -> Model:
    """Accept any fitted estimator, such as one saved from Python, by working out what it predicts."""
    if isinstance(fitted, Model):
        return fitted
    heart = fitted
    while isinstance(heart, Pipeline) or hasattr(heart, "best_estimator_"):
        heart = heart[-1] if isinstance(heart, Pipeline) else heart.best_estimator_
    if hasattr(heart, "predict_proba_instances"):
        problem, columns = "shares", class_columns(heart.classes_)
    elif is_regressor(heart):
        problem, columns = "number", Columns(np.array(["y"], dtype=object))
    elif getattr(heart, "multilabel_", False):
        problem, columns = "labels", Columns(heart.classes_)
    else:
        problem, columns = "class", class_columns(heart.classes_)
    return Model([("model", fitted)]).describe(problem, type(heart).__name__, columns, {})


def heart_and_input(model: Any, bags: Bags) -> tuple[Any, Any]:
    """The estimator inside `model` and the bags as it receives them, so that the steps in front run once."""
    heart, transformed = inspection.unwrap(model, bags)
    return (heart, transformed) if isinstance(transformed, Bags | PartitionedBags) else (model, bags)
