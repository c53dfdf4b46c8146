"""Predictions of every kind of problem in one shape, so that measures, tables and plots are written once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from bagwise.core.bags import Bags
from bagwise.core.calibration import probabilities
from bagwise.core.keys import look_up
from bagwise.inspection import predict_proba_instances, score_instances
from bagwise.workflow.columns import Columns, amounts


@dataclass(frozen=True)
class Predictions:
    """What a model says about some bags; each field has a row per bag and an entry per column.

    Attributes
    ----------
    values : ndarray
        Probabilities, shares or the predicted number.
    chosen : ndarray
        1 for the predicted class or labels. For shares and numbers it repeats `values`.
    scores : ndarray
        What ranks the bags or labels. Unlike probabilities, they do not round off to ties.
    instances : ndarray or None
        With a row per stored instance instead: its evidence for each column, or its class probabilities.
    """

    values: np.ndarray
    chosen: np.ndarray
    scores: np.ndarray
    instances: np.ndarray | None = None


def predict_classes(model: Any, bags: Bags, columns: Columns) -> Predictions:
    """Predict one class per bag. A class that the model never saw gets probability 0."""
    scores, values = _scores_and_probabilities(model, bags)
    values = probabilities(scores) if values is None else values
    scores = log_softmax(both_sides(scores, len(model.classes_)), axis=1)
    values = in_columns(values, model, columns, 0.0)
    chosen = np.eye(len(columns))[values.argmax(axis=1)]
    return Predictions(values, chosen, in_columns(scores, model, columns, scores.min()))


def predict_labels(model: Any, bags: Bags, columns: Columns) -> Predictions:
    """Predict several labels per bag. A model without probabilities gives its scores as values."""
    scores, values = _scores_and_probabilities(model, bags)
    chosen = model._labels_of(scores) if hasattr(model, "_labels_of") else model.predict(bags)
    return Predictions(scores if values is None else values, chosen, scores)


def _scores_and_probabilities(model: Any, bags: Bags) -> tuple[np.ndarray, np.ndarray | None]:
    """A bagwise model runs only once. Another may lack either method."""
    if not hasattr(model, "decision_function"):
        values = model.predict_proba(bags)
        return np.log(np.maximum(values, 1e-300)), values
    scores = model.decision_function(bags)
    if hasattr(model, "_probabilities_of"):
        return scores, model._probabilities_of(scores)
    return scores, model.predict_proba(bags) if hasattr(model, "predict_proba") else None


def predict_amounts(model: Any, bags: Bags, columns: Columns) -> Predictions:
    """Predict a number, or the share of each class, per bag."""
    values = amounts(model.predict(bags), len(columns))
    return Predictions(values, values, values)


def both_sides(scores: np.ndarray, n_columns: int) -> np.ndarray:
    """Scores as a matrix; the one score of a two-class model becomes a column for each class."""
    scores = scores.reshape(len(scores), -1)
    return np.hstack([-scores, scores]) if (scores.shape[1], n_columns) == (1, 2) else scores


def in_columns(values: np.ndarray, model: Any, columns: Columns, absent: float) -> np.ndarray:
    """Move values from the order of the model's classes to that of `columns`."""
    found = look_up(columns.keys, np.asarray(model.classes_))
    return np.where(found < 0, absent, values[:, found])


def instance_evidence(model: Any, bags: Bags, columns: Columns) -> np.ndarray:
    """Each stored instance's score for each column."""
    scores = bags.to_stored_order(score_instances(model, bags))
    return both_sides(scores, len(columns))


def class_evidence(model: Any, bags: Bags, columns: Columns) -> np.ndarray:
    """The same for a model that may not have seen every class."""
    scores = instance_evidence(model, bags, Columns(model.classes_))
    return in_columns(scores, model, columns, scores.min())


def instance_probabilities(model: Any, bags: Bags, columns: Columns) -> np.ndarray:
    """Each stored instance's probability of each class."""
    return bags.to_stored_order(predict_proba_instances(model, bags))
