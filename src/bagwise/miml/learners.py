"""The learners among which AutoMIML chooses. Each gives held-out scores, and is a dict of plain arrays."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix
from bagwise.core.factorising import inverse_root
from bagwise.core.kernels import RowDistances, row_blocks, squared_norms, total_variance
from bagwise.core.passes import in_memory, map_bags
from bagwise.miml.descriptions import Description, describe, fit_description
from bagwise.miml.trees import fit_trees, tree_scores
from bagwise.solvers.held_out_ridge import known_patterns, ridge_on_features, ridge_on_gram
from bagwise.solvers.pooled_logistic import fit_pooled_logistic, pooled_logits

type Learner = dict[str, Any]

# A kernel is exp(−rate · distance ** power), with distances in units of the rows' spread.
KERNELS = {"Laplace": (0.5, 1), "narrow Laplace": (2.0, 1), "RBF": (1.5, 2), "wide RBF": (0.5, 2)}
LOGISTIC_PENALTIES = {"logistic": 0.03, "shrunk logistic": 0.5}  # for rows with a total variance of 1

SEARCH_INSTANCES = 100_000
MOST_INSTANCES = 500_000  # that a learner holds in memory

_RIDGE_PENALTIES = (0.03, 0.25, 2.0, 16.0)
_MOST_EXACT = 6000  # bags; beyond this, kernels go through landmarks
_MOST_LANDMARKS = 2000


@dataclass(frozen=True)
class Problem:
    """Labels in a random order of bags, each bag's fold, each label's smoothed rate, and a seed."""

    Y: np.ndarray
    fold: np.ndarray
    rates: np.ndarray
    seed: int

    def first(self, n_bags: int) -> Problem:
        """The problem on a random sample."""
        fold = np.unique(self.fold[:n_bags], return_inverse=True)[1]
        return Problem(self.Y[:n_bags], fold, self.rates, self.seed)

    def exact_size(self) -> float:
        """The size of the single kernel matrix that is as costly to factorise as those of all labels."""
        return sum(len(rows) ** 3.0 for rows, _ in known_patterns(self.Y)) ** (1 / 3)


def fit_learner(
    bags: Bags, problem: Problem, description: str, method: str, penalty: float | None = None
) -> tuple[Learner, np.ndarray]:
    """Fit `method` on a description of the bags, or on their "instances" themselves."""
    if method in LOGISTIC_PENALTIES:
        return _fit_logistic(bags, problem, method)
    fitted = None
    if description != "instances":
        fitted = fit_description(leading(bags, SEARCH_INSTANCES), description, problem.seed)
    rows = _described(bags, fitted)
    if method == "trees":
        learner, held_out = fit_trees(rows, problem.Y - problem.rates, problem.fold % 5, problem.seed)
    else:
        learner, held_out = _fit_ridge(rows.X, problem, method, penalty)
    return learner | {"method": method, "description": fitted}, held_out


def learner_scores(learner: Learner, bags: Bags) -> np.ndarray:
    """How far each bag is from each label's rate: in log-odds for logistic models, else in probability."""
    if learner["method"] in LOGISTIC_PENALTIES:
        return pooled_logits(bags.X, bags.offsets, learner["model"])
    rows = _described(bags, learner["description"])
    if learner["method"] == "trees":
        return tree_scores(learner, rows)
    return _kernel_product(rows.X, learner, learner["coef"])


def leading(bags: Bags, most_instances: int) -> Bags:
    """The first bags, in memory: as many as hold this many instances, but at least 20."""
    count = max(20, int(np.searchsorted(bags.offsets, most_instances, side="right")) - 1)
    return in_memory(bags if count >= len(bags) else bags[:count])


def _described(bags: Bags, description: Description | None) -> Bags:
    if description is None:
        return in_memory(bags)
    return Bags.of_single_rows(map_bags(bags, describe, description=description))


def _fit_logistic(bags: Bags, problem: Problem, method: str) -> tuple[Learner, np.ndarray]:
    some, base = leading(bags, MOST_INSTANCES), logit(problem.rates)
    small, penalty = problem.first(len(some)), LOGISTIC_PENALTIES[method]
    model, held_out = fit_pooled_logistic(some.X, some.offsets, small.Y, base, small.fold % 3, penalty)
    learner, scores = {"method": method, "model": model}, [held_out - base]
    if len(some) < len(bags):
        scores.append(map_bags(bags[len(some) :], partial(learner_scores, learner)))
    return learner, np.vstack(scores)


def _fit_ridge(
    rows: Matrix, problem: Problem, kernel: str, penalty: float | None
) -> tuple[Learner, np.ndarray]:
    learner: Learner = {"method": kernel, "variance": total_variance(rows)}
    n_bags, targets = rows.shape[0], problem.Y - problem.rates
    penalties = _RIDGE_PENALTIES if penalty is None else (penalty,)
    if n_bags <= _MOST_EXACT and problem.exact_size() <= _MOST_EXACT + 1:
        fit = ridge_on_gram(_kernel(RowDistances(rows), rows, learner), targets, problem.fold, penalties)
        return learner | {"basis": rows, "coef": fit.coef, "penalty": fit.penalty}, fit.held_out

    # Take as many landmarks as keep the work and the memory of this fit within fixed bounds.
    work = sum(len(known) + 4000 for known, _ in known_patterns(problem.Y))
    n_landmarks = int(np.clip(min((1.5e11 / work) ** 0.5, 2**27 / n_bags), 200, _MOST_LANDMARKS))
    learner["basis"] = basis = rows[:n_landmarks].copy()
    gram = _kernel(RowDistances(basis), basis, learner)
    gram_diagonal, whitening = gram[0, 0], inverse_root(gram, 0.01)
    features = _kernel_product(rows, learner, whitening)
    # What the landmarks miss of a row acts as noise, so a penalty chosen on exact kernels may be too weak.
    least = float(gram_diagonal - squared_norms(features).mean()) / 3
    fit = ridge_on_features(features, targets, problem.fold, [max(least, tried) for tried in penalties])
    return learner | {"coef": whitening @ fit.coef, "penalty": fit.penalty}, fit.held_out


def _kernel(to_basis: RowDistances, rows: Matrix, learner: Learner) -> np.ndarray:
    rate, power = KERNELS[learner["method"]]
    values = to_basis.squared(rows)
    values /= learner["variance"]
    if power == 1:  # rounding the tip of the cone keeps the root from magnifying errors at distance 0
        values += 0.01
        np.sqrt(values, out=values)
    values *= -rate
    return np.exp(np.maximum(values, -20, out=values), out=values)


def _kernel_product(rows: Matrix, learner: Learner, coef: np.ndarray) -> np.ndarray:
    to_basis, product = RowDistances(learner["basis"]), np.empty((rows.shape[0], coef.shape[1]), coef.dtype)
    for some in row_blocks(rows.shape[0], len(coef)):
        product[some] = _kernel(to_basis, rows[some], learner) @ coef
    return product
