"""A linear score per instance, pooled by a soft maximum, for many outputs and training sets at once.

Each column minimises  Σᵢ weightᵢ loss(targetᵢ, (1/τ) log mean exp(τ xⱼ·w) + b) + ½ penalty ‖w‖²,  where j
runs over bag i. The columns (folds, classes) share every pass over the instances.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from bagwise.core.bags import Bags
from bagwise.core.partitioned import AnyBags
from bagwise.core.passes import sum_over
from bagwise.core.segments import spread
from bagwise.solvers.lbfgs import minimize
from bagwise.solvers.skinny_products import times, transposed_times
from bagwise.solvers.soft_pooling import log_sum_exp

_SHARPNESS = {True: 1.0, False: 4.0}  # τ, for log-odds and for standardised numbers


def fit_pooled_linear(
    bags: AnyBags,
    targets: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    *,
    penalty: float,
    variance: float,
    logistic: bool,
    max_iter: int,
) -> np.ndarray:
    """Improve `start`, which has a row for each feature and a last one for the bias.

    `targets` and `weights` are bags by columns. Targets are 0 or 1 if `logistic`, and else standardised
    numbers. `penalty` is in units of `variance`, the instances' total variance.
    """
    penalty *= variance

    def objective(coef: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = sum_over(bags, _loss_and_gradient, targets, weights, coef=coef, logistic=logistic)
        gradient[:-1] += penalty * coef[:-1]
        return float(loss + penalty * np.vdot(coef[:-1], coef[:-1]) / 2), gradient

    # While the coefficients are small the pooling is a mean, which varies less the larger the bag.
    curvature = np.sum(1 / bags.sizes) * variance / min(bags.shape[1], 30) / 4
    steps = np.full((len(start), 1), 1 / (curvature + penalty))
    steps[-1] = 4 / len(bags)
    return minimize(objective, start, lambda gradient: steps * gradient, tol=2e-4, max_iter=max_iter)[0]


def soft_maximum(scores: np.ndarray, offsets: np.ndarray, *, logistic: bool) -> np.ndarray:
    """Pool instances' scores as the fit does."""
    sharpness = _SHARPNESS[logistic]
    return _pool(sharpness * scores, offsets)[0] / sharpness


def _loss_and_gradient(
    bags: Bags, targets: np.ndarray, weights: np.ndarray, *, coef: np.ndarray, logistic: bool
) -> tuple[float, np.ndarray]:
    pooled, odds, sums = _pool(times(bags.X, _SHARPNESS[logistic] * coef[:-1]), bags.offsets)
    outputs = pooled / _SHARPNESS[logistic] + coef[-1]
    if logistic:
        losses, slopes = np.logaddexp(0, outputs) - targets * outputs, expit(outputs) - targets
    else:
        losses, slopes = (outputs - targets) ** 2 / 2, outputs - targets
    slopes *= weights
    odds *= spread((slopes / sums).astype(odds.dtype), bags.offsets)
    return float(np.vdot(weights, losses)), np.vstack([transposed_times(bags.X, odds), slopes.sum(axis=0)])


def _pool(scores: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    pooled, odds, sums = log_sum_exp(scores, offsets)
    return pooled - np.log(np.diff(offsets))[:, None], odds, sums
