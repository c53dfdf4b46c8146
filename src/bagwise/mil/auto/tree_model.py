"""Extra trees on the statistics of bags, or on instances that inherit their bag's label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bagwise.core.bags import Bags
from bagwise.core.blocks import stack_columns
from bagwise.core.segments import segment_max, segment_sum, spread
from bagwise.mil.auto.descriptions import Descriptions
from bagwise.mil.auto.study import Study, Trial, task_indicators
from bagwise.solvers.extra_trees import TreeGrower
from bagwise.solvers.forests import Forest, predict_forest


@dataclass
class TreeModel:
    """Scores a bag by the mean or the largest of the forest's scores for its rows."""

    description: str
    pooling: str
    n_tasks: int
    forest: Forest

    def scores(self, described: Descriptions) -> np.ndarray:
        """Bags by outputs."""
        bags = _rows(described, self.description, self.n_tasks)
        return _pooled(predict_forest(self.forest, bags.X), bags, self.pooling)


def try_trees(study: Study, description: str, n_trees: int, max_rows: int) -> Trial:
    """Grow `n_trees` (fewer on many rows) on all bags, and as many again shared among the folds."""
    bags = _rows(study.described, description, study.n_tasks)
    grower, targets = TreeGrower(bags.X), spread(study.targets, bags.offsets)
    n_rows, root = min(bags.n_instances, max_rows), bags.shape[1] ** 0.5
    n_trees = round(n_trees * np.clip(1000 / n_rows, 0.3, 1))

    rng = np.random.default_rng(study.seed)

    def grow(n_trees: int, rows: np.ndarray | None) -> Forest:
        return grower.grow(
            targets,
            n_trees,
            rng,
            rows=rows,
            weights=bags.row_shares,
            max_features=round(root if study.classify else 3 * root),
            min_split=max(2 if bags.n_instances == len(bags) else 4, n_rows // 500),
            max_rows=max_rows,
        )

    folds, scores = spread(study.folds, bags.offsets), np.empty(targets.shape)
    for fold in range(study.n_folds):
        forest = grow(n_trees // 3, np.flatnonzero(folds != fold))
        scores[folds == fold] = predict_forest(forest, bags.X[folds == fold])
    held_out = {
        kind: _pooled(scores, bags, kind) for kind in (["max"] if study.monotone else ["mean", "max"])
    }
    pooling = min(held_out, key=lambda kind: study.loss_once_calibrated(held_out[kind]))
    return TreeModel(description, pooling, study.n_tasks, grow(n_trees, None)), held_out[pooling]


def _rows(described: Descriptions, description: str, n_tasks: int) -> Bags:
    """The description, with each bag's task, and the size of a bag that became one row."""
    bags = described[description]
    extra = [np.log(described.bags.sizes, dtype=np.float32)[:, None]] if "/" in description else []
    if n_tasks > 1:
        indicators = task_indicators(spread(described.tasks, bags.offsets), n_tasks)
        extra.append(indicators if sparse.issparse(bags.X) else indicators.toarray())
    return bags.with_features(stack_columns([bags.X, *extra]))


def _pooled(scores: np.ndarray, bags: Bags, pooling: str) -> np.ndarray:
    if pooling == "max":
        return segment_max(scores, bags.offsets)
    return segment_sum(scores * bags.row_shares[:, None], bags.offsets)
