"""Describes each bag by how it lies to fixed landmark instances, at a cost linear in the instances."""

from __future__ import annotations

import numpy as np

from bagwise.core.bag_distances import nearest_distances
from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix
from bagwise.core.set_kernels import set_kernel


def mean_embedding(bags: Bags, basis: Matrix, whitening: np.ndarray, gamma: float) -> np.ndarray:
    """Rows of length 1 whose inner products approximate the normalised set kernel."""
    bags = bags.with_features(bags.X.astype(basis.dtype, copy=False))
    rows = set_kernel(bags, Bags.of_single_rows(basis), gamma=gamma, normalize=False) @ whitening
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def nearest_similarity(bags: Bags, landmarks: Matrix, gamma: float) -> np.ndarray:
    """The RBF value between each landmark and its nearest instance in each bag: bags by landmarks."""
    values = nearest_distances(bags, landmarks)
    values *= -gamma
    return np.exp(np.maximum(values, -60, out=values), out=values)
