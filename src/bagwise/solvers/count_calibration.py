"""Turns scores into logits that explain the bags' counts; and naive Bayes, which is built on that."""

from __future__ import annotations

import numpy as np

from bagwise.core.bags import Bags
from bagwise.solvers.counts import Counts, logits_of, softmax_rows
from bagwise.solvers.lbfgs import minimize

_SMOOTHING = 0.02  # added to each term's total in naive Bayes, for rows of length 1


def calibrate(logits: np.ndarray, counts: Counts, *, shift: bool = True) -> tuple[float, np.ndarray]:
    """The positive factor and the intercepts that make `logits` (n, 1 or n_classes) best explain the counts.

    Without `shift` the intercepts are 0, so that every row keeps its class.
    """
    share = counts.weights / counts.weights.sum()
    centre = share @ logits if shift else np.zeros(logits.shape[1])
    unit = float(np.sqrt(share @ ((logits - centre) ** 2).mean(axis=1)))
    unit = unit if unit > 1e-9 * max(np.abs(centre).max(), 1e-100) else 1.0
    standard = (logits - centre) / unit

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        # A weak prior on the log factor keeps it finite where the bags are explained fully, or not at all.
        factor = np.exp(min(x[0], 20.0))
        loss, slopes = counts.loss_and_slopes(factor * standard + x[1:])
        gradient = np.append(factor * np.vdot(slopes, standard) + x[0], slopes.sum(axis=0) * shift)
        return loss + x[0] ** 2 / 2, gradient

    variance = counts.sizes * (counts.prior * (1 - counts.prior)).mean()
    information = (variance**2 / (variance + counts.variance_of_noise.mean(axis=1))).sum() + 1
    # Every column's counts bear on the factor. Too long a first step lands on the plateau of hard labels.
    curvature = np.append(len(counts.sizes) * len(centre) / 4 + 1, np.full(len(centre), information))
    start = np.append(0.0, logits_of(counts.prior) * shift)
    x, _ = minimize(objective, start, lambda gradient: gradient / curvature, tol=1e-5, max_iter=30)
    factor = float(np.exp(x[0])) / unit
    return factor, x[1:] - factor * centre


def fit_naive_bayes(bags: Bags, counts: Counts, logits: np.ndarray, n_rounds: int = 5) -> np.ndarray:
    """The coefficients of multinomial naive Bayes on one view of terms, by EM from the rows' `logits`.

    It also learns from which terms occur together, and so needs far fewer bags than the likelihood alone.
    """
    for _ in range(n_rounds):
        posterior = counts.condition(softmax_rows(logits))[1].clip(0, 1)
        used = bags.accumulate(posterior * (counts.weights / counts.weights.mean())[:, None]).astype(
            np.float64
        )
        used += _SMOOTHING * (used.sum(axis=0) + 1) / (used.sum(axis=0) + 1).mean()
        coef = logits_of(used / used.sum(axis=0))
        coef = coef - coef.mean(axis=1, keepdims=True) if coef.shape[1] > 1 else coef
        factor, intercept = calibrate(scores := bags.score(coef), counts)
        logits = factor * scores + intercept
    return np.vstack([factor * coef, intercept])
