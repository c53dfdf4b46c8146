"""Logistic regression for every label and every fold at once, on bags.

A bag's log-odds are ``base + log Σ exp(x @ w + b)`` over its instances: a soft maximum, so that one instance
can earn a label. On bags of one this is ordinary logistic regression. Minimise the log loss on the known
labels plus ½ · penalty · ‖w‖².
"""

from __future__ import annotations

import numpy as np

from bagwise.core.blocks import Matrix
from bagwise.core.kernels import squared_norms
from bagwise.core.segments import spread
from bagwise.solvers.lbfgs import minimize
from bagwise.solvers.soft_pooling import log_sum_exp

_BIAS_PENALTY = 0.1  # keeps the bias finite for a label that never varies


def fit_pooled_logistic(
    X: Matrix, offsets: np.ndarray, Y: np.ndarray, base: np.ndarray, fold: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a model without each fold; return their mean, and each bag's held-out log-odds.

    A model has a row per feature and then the bias, and a column per label. `base` broadcasts against `Y`.
    """
    base = np.broadcast_to(base, Y.shape)
    step = max(2, 2**15 // max(X.shape))  # labels at a time, so that the working arrays stay in the cache
    blocks = [slice(first, first + step) for first in range(0, Y.shape[1], step)]
    fits = [_fit_labels(X, offsets, Y[:, some], base[:, some], fold, penalty) for some in blocks]
    return np.hstack([model for model, _ in fits]), np.hstack([held_out for _, held_out in fits])


def _fit_labels(
    X: Matrix, offsets: np.ndarray, Y: np.ndarray, base: np.ndarray, fold: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    numbers = np.unique(fold)
    (n_bags, n_labels), n_folds = Y.shape, len(numbers)
    counted = ((fold[:, None] != numbers)[:, :, None] & ~np.isnan(Y)[:, None]).reshape(n_bags, -1)
    wanted, base = (np.tile(A, n_folds).astype(X.dtype) for A in (Y == 1, base))
    penalties = np.append(np.full(X.shape[1], penalty), _BIAS_PENALTY)[:, None]

    def objective(model: np.ndarray) -> tuple[float, np.ndarray]:
        logits, shares = _pool(X, offsets, model)
        logits += base
        odds = np.exp(np.clip(logits, -30, 30))
        losses = np.log(1 + odds) + np.maximum(logits - 30, 0) - wanted * logits
        slopes = (odds / (1 + odds) - wanted) * counted
        per_row = slopes if shares is None else shares * spread(slopes, offsets)
        gradient = np.vstack([X.T @ per_row, slopes.sum(axis=0)]) + penalties * model
        return (losses * counted).sum(dtype=np.float64) + np.vdot(penalties * model, model) / 2, gradient

    rate = ((wanted * counted).sum(axis=0) + 0.5) / (counted.sum(axis=0) + 1)
    typical = np.append(np.full(X.shape[1], squared_norms(X).mean() / min(X.shape[1], 20)), 1)[:, None]
    steps = 1 / (typical * counted.sum(axis=0) * rate * (1 - rate) + penalties)
    start = np.zeros(steps.shape)
    start[-1] = -np.log(np.diff(offsets)).mean()
    model, _ = minimize(objective, start, lambda gradient: steps * gradient, tol=1e-4, max_iter=40)
    logits = (_pool(X, offsets, model)[0] + base).reshape(n_bags, n_folds, n_labels)
    held_out = logits[np.arange(n_bags), np.searchsorted(numbers, fold)]
    return model.reshape(-1, n_folds, n_labels).mean(axis=1), held_out


def pooled_logits(X: Matrix, offsets: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Each bag's log-odds, less the base."""
    return _pool(X, offsets, model)[0]


def _pool(X: Matrix, offsets: np.ndarray, model: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The bags' soft maxima, and each instance's share in its bag's (None for bags of one)."""
    model = model.astype(X.dtype, copy=False)
    scores = X @ model[:-1] + model[-1]
    if len(scores) == len(offsets) - 1:
        return scores, None
    pooled, odds, sums = log_sum_exp(scores, offsets)
    return pooled, np.divide(odds, spread(sums, offsets), out=odds)
