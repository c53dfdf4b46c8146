"""Boosting for bags (Xu & Frank 2004): a bag's score is the mean of its instances' boosted votes."""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq

from bagwise.core.blocks import Matrix
from bagwise.core.progress import track
from bagwise.core.segments import segment_mean, spread
from bagwise.solvers.extra_trees import TreeGrower
from bagwise.solvers.forests import Forest, join_forests, predict_forest

_LARGEST_STEP = 2.0  # the best step is infinite once a tree has every bag right


def boost_bags(
    X: Matrix,
    offsets: np.ndarray,
    signs: np.ndarray,
    rng: np.random.Generator,
    *,
    weights: np.ndarray | None = None,
    n_rounds: int = 100,
    max_depth: int = 3,
    learning_rate: float = 1.0,
) -> list[Forest]:
    """Minimise Σ weight · exp(−sign · bag score) for each row of `signs` (problems by bags; 0 is unknown).

    Returns one forest for each problem; `boosted_votes` applies them.
    """
    grower, sizes = TreeGrower(X), np.diff(offsets)
    tries = min(X.shape[1], max(16, 2 * round(X.shape[1] ** 0.5)))
    forests = []
    for sign in track(signs, "Boosting"):
        bag_weights = np.abs(sign) * (1.0 if weights is None else weights)
        labels, trees = spread(sign, offsets), []
        for _ in range(n_rounds):
            bag_weights /= bag_weights.sum()
            row_weights = spread(bag_weights / sizes, offsets)
            tree = grower.grow(labels, 1, rng, weights=row_weights, max_features=tries, max_depth=max_depth)
            tree["values"] = np.sign(tree["values"].round(6))
            margins = sign * segment_mean(predict_forest(tree, X)[:, 0], offsets)  # 1 − 2 · error rate
            step = learning_rate * _best_step(bag_weights, margins)
            bag_weights *= np.exp(-step * margins)
            tree["values"] *= step * n_rounds  # a forest averages its trees
            trees.append(tree)
        forests.append(join_forests(trees))
    return forests


def boosted_votes(forests: list[Forest], X: Matrix) -> np.ndarray:
    """The summed votes for each row and problem. Their mean over a bag is its score."""
    return np.hstack([predict_forest(forest, X) for forest in forests])


def _best_step(weights: np.ndarray, margins: np.ndarray) -> float:
    def descent(step: float) -> float:
        return (weights * margins) @ np.exp(-step * margins)

    if descent(0.0) <= 0:
        return 0.0
    return _LARGEST_STEP if descent(_LARGEST_STEP) >= 0 else brentq(descent, 0.0, _LARGEST_STEP)
