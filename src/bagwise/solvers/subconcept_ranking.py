"""The stochastic ranking solver of MIMLfast (Huang, Gao & Zhou 2014).

A bag's score for label l is the maximum, over its instances x and the label's sub-concepts k, of
``concepts[l, k] @ (x @ shared)``. Each step takes a bag and one of its relevant labels, and draws irrelevant
labels until one comes within a margin of 1. The fewer draws that takes, the lower the relevant label is
likely to rank, and the larger the step. The last label is a dummy that belongs between the two kinds.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from bagwise.core.blocks import Matrix
from bagwise.core.progress import track


def fit_subconcepts(
    X: Matrix,
    offsets: np.ndarray,
    Y: np.ndarray,
    rng: np.random.RandomState,
    *,
    n_components: int,
    n_subconcepts: int,
    max_norm: float,
    rate: float,
    epochs: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return ``shared`` and ``concepts``, averaged over the second half of the epochs."""
    X = sparse.csr_array(X, dtype=np.float32).sorted_indices()
    rows = X.indptr.astype(np.int64), X.indices.astype(np.int32), X.data
    shapes = (X.shape[1], n_components), (Y.shape[1] + 1, n_subconcepts, n_components)
    shared, concepts = (
        rng.normal(0, 0.3 / np.sqrt(n_components), size).astype(np.float32) for size in shapes
    )
    signs = np.column_stack([np.nan_to_num(2 * Y - 1), np.zeros(len(Y))]).astype(np.int8, order="C")
    pairs = np.argwhere(np.column_stack([Y == 1, np.ones(len(Y), bool)]))
    mean_shared, mean_concepts, n_kept = np.zeros(shapes[0]), np.zeros(shapes[1]), epochs - epochs // 2
    for epoch in track(range(epochs), "Ranking labels"):
        step = rate / (1 + 2 * epoch / epochs)
        draws = pairs[rng.permutation(len(pairs))], rng.randint(2**31)
        _epoch(*rows, offsets.astype(np.int64), signs, *draws, shared, concepts, step, float(max_norm))
        if epoch >= epochs // 2:
            mean_shared += shared / n_kept
            mean_concepts += concepts / n_kept
    return mean_shared, mean_concepts


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _epoch(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    offsets: np.ndarray,
    signs: np.ndarray,
    pairs: np.ndarray,
    seed: int,
    shared: np.ndarray,
    concepts: np.ndarray,
    rate: float,
    max_norm: float,
) -> None:
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator, not NumPy's)
    n_labels, width = signs.shape[1], shared.shape[1]
    rivals, largest = np.empty(n_labels, np.int64), 0
    for bag in range(len(signs)):
        largest = max(largest, offsets[bag + 1] - offsets[bag])
    space = np.empty((largest, width), np.float32)
    for pair in range(len(pairs)):
        bag, label, n_rivals = pairs[pair, 0], pairs[pair, 1], 0
        for other in range(n_labels):
            if signs[bag, other] < 0 or (other == n_labels - 1 and other != label):
                rivals[n_rivals] = other
                n_rivals += 1
        starts = indptr[offsets[bag] : offsets[bag + 1] + 1]
        rows, points = (starts, indices, data), space[: len(starts) - 1]
        # With more instances than features, it is cheaper to map the sub-concepts back to the features.
        is_long = len(points) > len(shared)
        for i in range(0 if is_long else len(points)):
            _project(rows, i, shared, points[i])
        score, key, concept = _best(rows, shared, points, concepts[label], is_long)
        for draw in range(1, n_rivals + 1):
            rival = rivals[np.random.randint(n_rivals)]  # noqa: NPY002
            rival_score, rival_key, rival_concept = _best(rows, shared, points, concepts[rival], is_long)
            if rival_score > score - 1:
                step = 0.0
                for rank in range(1, n_rivals // draw + 1):
                    step += rate / rank
                if is_long:
                    _project(rows, key, shared, points[key])
                    _project(rows, rival_key, shared, points[rival_key])
                for i, weights, push in (
                    (key, concepts[label, concept], step),
                    (rival_key, concepts[rival, rival_concept], -step),
                ):
                    for entry in range(starts[i], starts[i + 1]):
                        _add(shared[indices[entry]], np.float32(push * data[entry]), weights, max_norm)
                    _add(weights, np.float32(push), points[i], max_norm)
                break


@njit(cache=True, nogil=True, fastmath=True)
def _project(rows: Any, i: int, shared: np.ndarray, point: np.ndarray) -> None:
    starts, indices, data = rows
    point[:] = 0
    for entry in range(starts[i], starts[i + 1]):
        value, weights = data[entry], shared[indices[entry]]
        for j in range(len(point)):
            point[j] += value * weights[j]


@njit(cache=True, nogil=True, fastmath=True)
def _best(
    rows: Any, shared: np.ndarray, points: np.ndarray, concepts: np.ndarray, is_long: bool
) -> tuple[float, int, int]:
    """The highest score, with the key instance and the sub-concept that reach it."""
    starts, indices, data = rows
    best, key, chosen = -1e30, 0, 0
    weights = np.empty(len(shared) if is_long else 0, np.float32)
    for concept in range(len(concepts)):
        for feature in range(len(weights)):
            weights[feature] = _dot(shared[feature], concepts[concept])
        for i in range(len(points)):
            score = np.float32(0)
            if not is_long:
                score = _dot(points[i], concepts[concept])
            elif starts[i + 1] - starts[i] == len(weights):  # a full row needs no indices
                score = _dot(data[starts[i] : starts[i + 1]], weights)
            else:
                for entry in range(starts[i], starts[i + 1]):
                    score += data[entry] * weights[indices[entry]]
            if score > best:
                best, key, chosen = float(score), i, concept
    return best, key, chosen


@njit(cache=True, inline="always")
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _add(target: np.ndarray, factor: float, vector: np.ndarray, max_norm: float) -> None:
    """Add a multiple of `vector` to `target`, and shorten the result to `max_norm`."""
    squared = np.float32(0)
    for j in range(len(target)):
        target[j] += factor * vector[j]
        squared += target[j] * target[j]
    if squared > max_norm * max_norm:
        shrink = np.float32(max_norm / np.sqrt(squared))
        for j in range(len(target)):
            target[j] *= shrink
