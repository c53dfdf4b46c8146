"""The ways in which AutoMIML turns a bag of scaled instances into one row.

============ =====================================================================================
mean         the mean instance
statistics   each feature's mean, minimum, maximum and standard deviation
set kernel   the mean RBF feature vector, of length 1: the normalised set kernel, through landmarks
sharp kernel the same with a narrower RBF
nearest      the distance from each landmark to the bag's nearest instance
best match   an RBF of that distance
============ =====================================================================================
"""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from bagwise.core.bag_distances import nearest_distances
from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix
from bagwise.core.factorising import inverse_root
from bagwise.core.kernels import RowDistances, row_blocks
from bagwise.core.landmarks import choose_landmarks
from bagwise.core.set_kernels import set_kernel
from bagwise.features.bag_statistics import bag_statistics

type Description = dict[str, Any]

_LANDMARKS = 600
_STATISTICS = {"mean": ["mean"], "statistics": ["mean", "min", "max", "std"]}
_GAMMAS = {"set kernel": 1.25, "sharp kernel": 3.5, "best match": 1.5}  # for a total variance of 1


def fit_description(bags: Bags, name: str, seed: int) -> Description:
    """Choose the landmarks that the description `name` needs."""
    if name in _STATISTICS:
        return {"name": name}
    landmarks = choose_landmarks(bags.X, _LANDMARKS, seed)
    if not name.endswith("kernel"):
        return {"name": name, "landmarks": landmarks}
    gram = RowDistances(landmarks).rbf(landmarks, _GAMMAS[name])
    return {"name": name, "landmarks": landmarks, "whitening": inverse_root(gram, 0.01)}


def describe(bags: Bags, description: Description) -> Matrix:
    """One row per bag."""
    if description["name"] in _STATISTICS:
        return bag_statistics(bags, _STATISTICS[description["name"]])
    rows = np.empty((len(bags), description["landmarks"].shape[0]), bags.X.dtype)
    for some in row_blocks(*rows.shape):
        rows[some] = _against_landmarks(bags[some], description)
    return rows


def _against_landmarks(bags: Bags, description: Description) -> np.ndarray:
    name, landmarks = description["name"], description["landmarks"]
    if name.endswith("kernel"):
        means = set_kernel(bags, Bags.of_single_rows(landmarks), gamma=_GAMMAS[name], normalize=False)
        return normalize(means.astype(bags.X.dtype) @ description["whitening"], copy=False)
    squared = nearest_distances(bags, landmarks)
    # The small constant keeps the root from magnifying rounding at distance 0.
    return np.sqrt(squared + 0.01) if name == "nearest" else np.exp(-np.minimum(_GAMMAS[name] * squared, 30))
