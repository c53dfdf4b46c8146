"""The scalings of instances among which AutoMIML chooses. Each is a dict of plain arrays.

=========== ================================== =====================================================
            ordinary columns                   terms (no value negative, most of them 0)
=========== ================================== =====================================================
standard    mean 0, variance 1                 square roots, in rows of length 1
rank        quantiles among the training rows  log counts times IDF, in rows of length 1
whitened    standardised and decorrelated      each column divided by its largest value
=========== ================================== =====================================================

Wide rows that are mostly 0 take the right-hand column whatever their signs, so that they stay sparse.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix, to_dense
from bagwise.core.kernels import mean_row, total_variance
from bagwise.features.terms import inverse_frequencies, share_filled
from bagwise.features.whitening import MOST_WHITENED, fit_whitening, whiten

type Scaling = dict[str, Any]

SCALINGS = {"standard": "root", "rank": "tfidf", "whitened": "range"}  # each with its stand-in for terms


def holds_terms(X: Matrix) -> bool:
    """Whether rows look like counts of words or other terms."""
    return _mostly_zero(X) and X.min() >= 0


def fit_scaling(X: Matrix, name: str) -> Scaling:
    """Learn the scaling `name` on a sample of rows. It gives them a total variance of 1."""
    wide = X.shape[1] > MOST_WHITENED
    if _mostly_zero(X) and (wide or X.min() >= 0):
        scaling = _fit_for_terms(sparse.csr_array(X), SCALINGS[name])
    else:
        scaling = _fit_for_columns(to_dense(X), "standard" if wide and name == "whitened" else name)
    return scaling | {"factor": total_variance(scale(X, scaling | {"factor": 1.0})) ** -0.5}


def scale(X: Matrix, scaling: Scaling) -> Matrix:
    """Apply the result of `fit_scaling`, in the precision of `X`."""
    if scaling["name"] in SCALINGS:
        rows = _scale_columns(to_dense(X), scaling)
    else:
        rows = _scale_terms(sparse.csr_array(X, copy=True), scaling)
        rows = rows if X.shape[1] > MOST_WHITENED else rows.toarray()  # narrow rows multiply faster dense
    return (rows * scaling["factor"]).astype(X.dtype, copy=False)


def fit_relevance(bags: Bags, Y: np.ndarray) -> np.ndarray:
    """A factor per column: the root mean square of its correlations with the labels, over the bags' means."""
    factors = np.sqrt((label_correlations(bags, Y) ** 2).mean(axis=1)) + 1e-3
    return factors / np.sqrt(total_variance(bags.X * factors))


def label_correlations(bags: Bags, Y: np.ndarray) -> np.ndarray:
    """Columns by labels, over the bags' means. An unknown label counts as that label's mean."""
    means, known = bags.pool().astype(np.float64), ~np.isnan(Y)
    labels = known * (np.nan_to_num(Y) - np.nansum(Y, axis=0) / np.maximum(known.sum(axis=0), 1))
    squares = (means * means).sum(axis=0) - len(bags) * mean_row(means) ** 2
    return means.T @ normalize(labels, axis=0) / np.sqrt(np.maximum(squares, 1e-9))[:, None]


def _mostly_zero(X: Matrix) -> bool:
    return share_filled(X) < 1 / 3


def _fit_for_columns(X: np.ndarray, name: str) -> Scaling:
    if name == "whitened":
        return {"name": name} | fit_whitening(X)
    if name == "rank":
        places = np.linspace(0, len(X) - 1, 33).round().astype(int)
        return {"name": name, "quantiles": np.sort(X, axis=0)[places].T.astype(np.float64)}
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0, dtype=np.float64), np.inf)
    return {"name": name, "mean": X.mean(axis=0, dtype=np.float64), "spread": spread}


def _scale_columns(X: np.ndarray, scaling: Scaling) -> np.ndarray:
    if scaling["name"] == "whitened":
        return whiten(X, scaling)
    if scaling["name"] == "standard":
        return (X - scaling["mean"].astype(X.dtype)) / scaling["spread"].astype(X.dtype)
    ranks = np.empty_like(X)
    for column, quantiles in enumerate(scaling["quantiles"]):
        knots, counts = np.unique(quantiles, return_counts=True)  # tied values share their middle rank
        ranks[:, column] = np.interp(X[:, column], knots, counts.cumsum() - counts / 2)
    return ranks


def _fit_for_terms(X: sparse.csr_array, name: str) -> Scaling:
    weights = np.ones(X.shape[1])
    if name == "range":
        largest = abs(X).max(axis=0).toarray()
        weights = np.divide(1, largest, out=np.zeros(X.shape[1]), where=largest > 0)
    counted = name == "tfidf" and bool((X.data % 1 == 0).all())  # other values carry their weights already
    if counted:
        weights = inverse_frequencies(X)
    return {"name": name, "weights": weights, "log": counted}


def _scale_terms(X: sparse.csr_array, scaling: Scaling) -> sparse.csr_array:
    if scaling["name"] == "root" or scaling["log"]:
        X.data = np.copysign((np.log1p if scaling["log"] else np.sqrt)(np.abs(X.data)), X.data)
    X.data *= scaling["weights"][X.indices]
    return X if scaling["name"] == "range" else sparse.csr_array(normalize(X, copy=False))
