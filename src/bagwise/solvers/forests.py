"""Forests of decision trees with any number of outputs, kept as plain arrays.

A forest is a dict: node ``i`` sends a row to ``child[i]`` if ``row[feature[i]] <= threshold[i]``, and else to
``child[i] + 1``. A leaf has feature −1, and its ``child`` is its row in ``values``. Each tree starts at one
of ``roots``.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy import sparse

from bagwise.core.blocks import Matrix, to_dense
from bagwise.core.errors import InputError
from bagwise.core.kernels import row_blocks

type Forest = dict[str, np.ndarray]


def join_forests(forests: Sequence[Forest]) -> Forest:
    """One forest with all the trees of these."""
    joined = {key: np.concatenate([one[key] for one in forests]) for key in forests[0] if key != "roots"}
    n_nodes, n_leaves = (np.array([len(one[key]) for one in forests]) for key in ("child", "values"))
    first_node, first_leaf = n_nodes.cumsum() - n_nodes, n_leaves.cumsum() - n_leaves
    joined["child"] += np.where(joined["feature"] < 0, first_leaf.repeat(n_nodes), first_node.repeat(n_nodes))
    roots = [one.get("roots", 0) + first for one, first in zip(forests, first_node, strict=True)]
    return joined | {"roots": np.hstack(roots)}


def predict_forest(forest: Forest, X: Matrix) -> np.ndarray:
    """The mean of the trees' leaf values: rows by outputs."""
    feature, threshold, child, values, roots = (
        forest[key] for key in ("feature", "threshold", "child", "values", "roots")
    )
    # The compiled walk checks no bounds, and the arrays may come from a file.
    if not (
        feature.shape == threshold.shape == child.shape == (len(child),)
        and values.ndim == 2
        and ((roots >= 0) & (roots < len(child))).all()
        and feature.max() < X.shape[1]
        and np.where(
            feature < 0,
            (child >= 0) & (child < len(values)),
            (child > np.arange(len(child))) & (child < len(child) - 1),
        ).all()
    ):
        raise InputError("The model's trees are damaged.")
    if sparse.issparse(X):
        used, renumbered = np.unique(np.maximum(feature, 0), return_inverse=True)
        X, feature = X[:, used], np.where(feature < 0, -1, renumbered).astype(np.int32)
    sums = np.zeros((X.shape[0], values.shape[1]))
    for rows in row_blocks(X.shape[0], 4 * X.shape[1]):
        block = np.require(to_dense(X[rows]), np.float32, ["C", "W"])
        _add_leaves(feature, threshold, child, values, roots, block, sums[rows])
    return sums / len(roots)


@njit(cache=True, nogil=True)
def _add_leaves(
    feature: np.ndarray,
    threshold: np.ndarray,
    child: np.ndarray,
    values: np.ndarray,
    roots: np.ndarray,
    X: np.ndarray,
    sums: np.ndarray,
) -> None:
    # Sixteen rows descend together, so that the processor overlaps their waits for memory.
    nodes = np.empty(16, np.uint32)
    for root in roots:
        for start in range(0, len(X), 16):
            rows, moved = X[start : start + 16], True
            nodes[:] = root
            while moved:
                moved = False
                for i in range(len(rows)):
                    node = nodes[i]
                    inner = feature[node] >= 0
                    below = child[node] + (rows[i, np.uint32(max(feature[node], 0))] > threshold[node])
                    nodes[i] = node + inner * (below - node)
                    moved |= inner
            for i in range(len(rows)):
                for output in range(values.shape[1]):
                    sums[start + i, output] += values[child[nodes[i]], output]
