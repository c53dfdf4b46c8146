"""How much each label says about the rows that carry it (MLFE: Zhang, Zhong & Zhang 2018)."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bagwise.core.blocks import Matrix, to_dense
from bagwise.core.progress import track
from bagwise.solvers.self_coding import enrich_labels, sparse_codes

_EXACT_ROWS, _NEIGHBOURHOOD = 1024, 256


def label_importance(X: Matrix, labels: np.ndarray, places: np.ndarray) -> np.ndarray:
    """θ: each label's mean enriched value over its rows, scaled to mean 1; a label with no row gets 1.

    Up to 1024 rows, each is coded on all the others. Beyond that it is coded on its nearest neighbours: the
    128 to 256 rows that share its leaf in a tree over `places`, their coordinates in a few dimensions.
    """
    everyone = np.arange(len(labels))
    leaves = [everyone] if len(labels) <= _EXACT_ROWS else list(neighbourhoods(places, everyone))
    sums = np.zeros(labels.shape[1])
    for rows in track(leaves, "Weighing labels"):
        near = X[rows]
        gram = to_dense(near @ near.T)
        codes = sparse_codes((gram / (gram.max() or 1)).astype(np.float32))
        sums += (enrich_labels(codes, labels[rows]) * labels[rows]).sum(axis=0)
    counts = labels.sum(axis=0)
    means = sums / np.maximum(counts, 1)
    return np.where(counts > 0, means / means[counts > 0].mean(), 1.0)


def neighbourhoods(places: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Halve `rows` across their principal direction, again and again, until each part is small."""
    if len(rows) <= _NEIGHBOURHOOD:
        yield rows
        return
    centred = places[rows] - places[rows].mean(axis=0)
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    along = centred @ direction
    # The sign of an eigenvector is arbitrary, and would decide where the middle row goes.
    for half in np.array_split(rows[np.argsort(along if (along**3).sum() > 0 else -along)], 2):
        yield from neighbourhoods(places, half)
