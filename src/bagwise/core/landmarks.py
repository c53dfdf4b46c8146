"""Explicit features for the RBF kernel (Nyström), so that linear solvers serve RBF models."""

from __future__ import annotations

import numpy as np

from bagwise.core.blocks import Matrix
from bagwise.core.factorising import pivoted_inverse_root
from bagwise.core.kernels import RowDistances, rbf_product
from bagwise.core.ordering import Seed, shuffled_rows


def choose_landmarks(X: Matrix, most: int, random_state: Seed) -> Matrix:
    """At most `most` rows of `X`, drawn in a way that does not depend on their order."""
    return X[shuffled_rows(X, random_state)[:most]]


def landmark_features(X: Matrix, landmarks: Matrix, gamma: float) -> tuple[np.ndarray, Matrix, np.ndarray]:
    """Return ``features, basis, whitening``, where ``features = rbf(X, basis) @ whitening``.

    Inner products of the features equal the kernel wherever one of the two rows is a landmark. `basis` is
    the landmarks less those that the others explain. A linear model ``w`` on the features has the
    coefficients ``whitening @ w`` on the basis.
    """
    basis, whitening = landmark_basis(landmarks, gamma)
    return rbf_product(X, basis, gamma, whitening), basis, whitening


def landmark_basis(landmarks: Matrix, gamma: float) -> tuple[Matrix, np.ndarray]:
    """The `basis` and `whitening` of `landmark_features`, for rows that are mapped later."""
    gram = RowDistances(landmarks.astype(np.float64)).rbf(None, gamma)
    # Whitening magnifies rounding, so float32 keeps fewer directions.
    kept, whitening = pivoted_inverse_root(gram, 1e-4 if landmarks.dtype == np.float32 else 1e-9)
    return landmarks[kept], whitening
