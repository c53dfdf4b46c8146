"""Matrices of terms: wide, mostly zero and never negative, as counts of words are."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from bagwise.core.blocks import Matrix

_FEWEST_TERMS = 300  # a narrower matrix is a table, however sparse


def share_filled(X: Matrix) -> float:
    """The share of the cells that are not zero."""
    return np.count_nonzero(X.data if sparse.issparse(X) else X) / (X.shape[0] * X.shape[1])


def is_term_matrix(X: Matrix) -> bool:
    """Whether the columns are terms. Standardising those would drown the common ones in the rare."""
    return bool(X.shape[1] >= _FEWEST_TERMS and 0 < share_filled(X) < 0.15 and X.min() >= 0)


def inverse_frequencies(counts: Matrix) -> np.ndarray:
    """The smoothed inverse document frequency of each term."""
    return 1 + np.log((1 + counts.shape[0]) / (1 + (counts != 0).sum(axis=0)))
