"""AutoMIML's forests: extremely randomised trees for all labels at once, on rows that carry their bag's."""

from __future__ import annotations

from typing import Any

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.segments import segment_max, segment_mean, spread
from bagwise.miml.scalings import label_correlations
from bagwise.solvers.extra_trees import TreeGrower
from bagwise.solvers.forests import join_forests, predict_forest

_MOST_COLUMNS = 128
_MASK_SCALE = 1e-3  # small enough that the splits ignore which labels are known


def fit_trees(
    bags: Bags, targets: np.ndarray, fold: np.ndarray, seed: int
) -> tuple[dict[str, Any], np.ndarray]:
    """Grow one forest without each fold; return them joined, and each bag's held-out scores.

    Where targets are unknown (NaN), the leaves also hold the share that is known, which `tree_scores`
    divides out.
    """
    known = ~np.isnan(targets)
    trees: dict[str, Any] = {"masked": not known.all()}
    outputs = np.hstack([np.nan_to_num(targets), _MASK_SCALE * known]) if trees["masked"] else targets
    outputs = spread(outputs, bags.offsets)
    most_rows = min(bags.n_instances, max(2 * len(bags), 3000), 20_000)
    cells = most_rows * outputs.shape[1]
    rng = np.random.default_rng(seed)
    held_out, forests = np.zeros(known.shape), []
    for number in np.unique(fold):
        out = fold == number
        columns = _telling_columns(bags[~out], targets[~out])
        forest = TreeGrower(bags.X[:, columns]).grow(
            outputs,
            int(np.clip(4e6 / cells, 8, 40)),
            rng,
            rows=np.flatnonzero(spread(~out, bags.offsets)),
            weights=bags.row_shares,
            max_features=int(np.clip(len(columns) / 3, 1, 16)),
            min_split=max(5, cells // 6000),  # bounds the size of the model
            max_rows=most_rows,
        )
        forest["feature"] = np.append(columns, -1).astype(np.int32)[forest["feature"]]  # leaves stay −1
        held_out[out] = tree_scores(trees | {"forest": forest}, bags[out])
        forests.append(forest)
    return trees | {"forest": join_forests(forests)}, held_out


def tree_scores(trees: dict[str, Any], bags: Bags) -> np.ndarray:
    """Midway between the mean and the highest score of each bag's rows."""
    scores = predict_forest(trees["forest"], bags.X)
    if trees["masked"]:
        sums, known = np.hsplit(scores, 2)
        scores = sums / (known / _MASK_SCALE + 0.02)
    return (segment_mean(scores, bags.offsets) + segment_max(scores, bags.offsets)) / 2


def _telling_columns(bags: Bags, targets: np.ndarray) -> np.ndarray:
    """Of many columns, those that go most with some label: random cuts would seldom find them."""
    if bags.shape[1] <= _MOST_COLUMNS:
        return np.arange(bags.shape[1])
    strengths = np.abs(label_correlations(bags, targets)).max(axis=1)
    return np.sort(np.argsort(-strengths.round(5), kind="stable")[:_MOST_COLUMNS])
