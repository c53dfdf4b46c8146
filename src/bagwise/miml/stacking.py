"""AutoMIML's last two stages: scores become log-odds, and each label then hears from the others."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from bagwise.core.threads import unthreaded
from bagwise.miml.learners import Problem
from bagwise.model_selection import blend
from bagwise.solvers.pooled_logistic import fit_pooled_logistic

_MOST_CELLS = 50_000  # known labels that a loss looks at
_MOST_DIRECTIONS = 32
_PENALTIES = (0.3, 3.0, 30.0)


class LogLoss:
    """The mean log loss of log-odds on the known labels, or on an even sample of them."""

    def __init__(self, Y: np.ndarray) -> None:
        known = np.flatnonzero(~np.isnan(Y))
        self.cells = np.random.default_rng(0).permutation(known)[:_MOST_CELLS]
        doubt = 1 / (
            len(self.cells) + 2
        )  # as in Platt (1999), so that separable labels have a finite optimum
        self.wanted = np.clip(Y.take(self.cells), doubt, 1 - doubt)

    def __call__(self, logits: np.ndarray) -> float:
        """The loss of a matrix of bags by labels."""
        return self.of_cells(logits.take(self.cells))

    def of_cells(self, logits: np.ndarray) -> float:
        """The loss of one value for each of ``cells``."""
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        return float(softplus.mean() - self.wanted @ logits / len(logits))


def fit_link(scores: np.ndarray, problem: Problem, loss: LogLoss) -> np.ndarray:
    """Weights, shared by all labels, that turn a learner's scores into log-odds and keep their order."""
    terms = np.column_stack(_link_terms(scores.take(loss.cells), problem.rates[loss.cells % scores.shape[1]]))
    centre = np.append(terms[:, :-1].mean(axis=0), 0)
    units = np.append(terms[:, :-1].std(axis=0) + 0.01, 1)
    terms = (terms - centre) / units

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = terms @ weights
        return loss.of_cells(logits), (expit(logits) - loss.wanted) @ terms / len(logits)

    bounds = [(0.01, None), (0, None), (None, None), (None, None)]
    start = np.array([0.5, 0.5, 0.0, logit(loss.wanted.mean())])
    with unthreaded():
        weights = minimize(objective, start, jac=True, bounds=bounds, tol=1e-7).x / units
    weights[-1] -= centre @ weights
    return weights


def apply_link(scores: np.ndarray, rates: np.ndarray, link: np.ndarray) -> np.ndarray:
    """Log-odds under the weights from `fit_link`."""
    return reduce(np.add, map(np.multiply, link, _link_terms(scores, rates)))


def fit_correlations(logits: np.ndarray, problem: Problem) -> tuple[dict[str, Any], np.ndarray]:
    """Correct each label's held-out log-odds by a logistic regression on those of all labels.

    The strength of the correction is cross-validated, and may be 0. Returns it, and the new log-odds.
    """
    evidence = _evidence(logits)
    mean = evidence.mean(axis=0)
    evidence -= mean
    axes = np.linalg.eigh(evidence.T @ evidence)[1][:, -_MOST_DIRECTIONS:]
    axes /= evidence.std() * evidence.shape[1] ** 0.5 or 1
    rows, offsets = evidence @ axes, np.arange(len(logits) + 1)
    fits = {"none": (np.zeros((axes.shape[1] + 1, logits.shape[1])), logits)} | {
        str(penalty): fit_pooled_logistic(rows, offsets, problem.Y, logits, problem.fold % 5, penalty)
        for penalty in _PENALTIES
    }
    chosen = blend(((name, held_out) for name, (_, held_out) in fits.items()), LogLoss(problem.Y), rounds=3)
    model = sum(weight * fits[name][0] for name, weight in chosen.weights.items())
    return {"axes": axes, "mean": mean, "model": model}, chosen.held_out


def apply_correlations(logits: np.ndarray, correlations: dict[str, Any]) -> np.ndarray:
    """Log-odds corrected by the result of `fit_correlations`."""
    model = correlations["model"]
    return logits + (_evidence(logits) - correlations["mean"]) @ correlations["axes"] @ model[:-1] + model[-1]


def _link_terms(scores: np.ndarray, rates: np.ndarray) -> list[np.ndarray]:
    # The second term is steep near 0, where a small rise in probability is a large one in log-odds.
    return [scores, np.arcsinh(10 * (scores + rates)), logit(rates), np.ones(len(rates))]


def _evidence(logits: np.ndarray) -> np.ndarray:
    return np.hstack([expit(logits), logits / 8])
