"""Extremely randomised trees (Geurts et al. 2006) with any number of outputs.

Splits lower the weighted squared error, which on 0/1 columns is the Gini criterion.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from bagwise.core.blocks import Matrix
from bagwise.core.threads import map_on_threads
from bagwise.solvers.forests import Forest, join_forests
from bagwise.solvers.tree_growth import grow_tree

_CELLS_A_THREAD = 100_000  # trees × rows × tries; less is not worth starting one for


class TreeGrower:
    """Holds `X` (dense or sparse) by column, so that many forests can be grown on it."""

    def __init__(self, X: Matrix) -> None:
        self.n_rows, self.n_features = X.shape
        if sparse.issparse(X):
            X = X.tocsc()
            self._columns = X.data.astype(np.float32), X.indices.astype(np.uint32), X.indptr.astype(np.int64)
        else:
            by_column = np.ascontiguousarray(X.T, np.float32).ravel()
            self._columns = np.require(by_column, requirements="W"), np.empty(0, np.uint32), np.empty(0, int)

    def grow(
        self,
        Y: np.ndarray,
        n_trees: int,
        rng: np.random.Generator,
        *,
        rows: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        max_features: int | None = None,
        min_split: int = 2,
        max_depth: int = 64,
        max_rows: int | None = None,
    ) -> Forest:
        """Grow trees on `rows` (default: all) towards `Y`, of shape (n_rows,) or (n_rows, n_outputs).

        A node with at least `min_split` rows takes the best of `max_features` (default: the square root of
        their number) random cuts. Each tree draws `max_rows` rows; only that depends on the rows' order.
        """
        Y = np.array(Y, np.float64, order="C").reshape(self.n_rows, -1)
        weights = np.ones(self.n_rows) if weights is None else weights.astype(np.float64)
        rows = np.arange(self.n_rows) if rows is None else rows
        rows = rows[weights[rows] > 0].astype(np.uint32)
        tries = max_features or round(self.n_features**0.5)
        settings = tries, min_split, max_depth

        def grown(seeds: np.ndarray) -> Forest:
            trees = []
            for seed in seeds.tolist():
                some = rows
                if max_rows and len(rows) > max_rows:
                    some = np.random.default_rng(seed).choice(rows, max_rows, replace=False)
                arrays = grow_tree(*self._columns, self.n_features, Y, weights, some, *settings, seed)
                trees.append(dict(zip(("feature", "threshold", "child", "values"), arrays, strict=True)))
            return join_forests(trees)

        seeds = rng.integers(1, 2**62, n_trees)
        n_parts = min(n_trees, 1 + n_trees * len(rows) * tries // _CELLS_A_THREAD, 16)
        return (
            grown(seeds)
            if n_parts == 1
            else join_forests(map_on_threads(grown, np.array_split(seeds, n_parts)))
        )
