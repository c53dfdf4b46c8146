"""The learned threshold: where to cut a bag's ranking of labels (Elisseeff & Weston 2001)."""

from __future__ import annotations

import numpy as np

from bagwise.core.factorising import solve_positive


def best_cuts(scores: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """For each bag, the value that separates its relevant labels from the others with the fewest errors.

    It lies midway between two neighbouring scores, in the widest gap if several do equally well. Unknown
    labels (NaN) are never errors.
    """
    order = np.argsort(-scores, axis=1)
    ranked, Y = np.take_along_axis(scores, order, axis=1), np.take_along_axis(Y, order, axis=1)
    beyond = 0.2 * (scores.std() or 1.0)
    edges = np.column_stack([ranked[:, 0] + beyond, ranked, ranked[:, -1] - beyond])
    gaps = edges[:, :-1] - edges[:, 1:]
    # Taking one more label adds an error if it is irrelevant, and removes one if it is relevant.
    errors = np.pad(np.cumsum(np.nan_to_num(1 - 2 * Y), axis=1), ((0, 0), (1, 0)))
    errors[gaps == 0] = np.inf
    cut = np.argmax(gaps * (errors == errors.min(axis=1, keepdims=True)), axis=1)
    rows = np.arange(len(scores))
    return edges[rows, cut] - gaps[rows, cut] / 2


def fit_threshold(scores: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Regress `best_cuts` on the scores by least squares; return a weight per label, then the intercept.

    A slight ridge, which fades as bags outnumber labels, keeps the fit sane where they do not.

    Examples
    --------
    >>> scores = np.array([[5.0, 3.0], [1.0, 3.0], [9.0, 7.0], [2.0, 4.0]])
    >>> Y = np.array([[1, 0], [0, 1], [1, 0], [0, 1]])
    >>> (scores > thresholds(scores, fit_threshold(scores, Y))).astype(int).tolist()
    [[1, 0], [0, 1], [1, 0], [0, 1]]
    """
    judged = ~np.isnan(Y).all(axis=1)
    scores = scores[judged].astype(np.float64)
    cuts = best_cuts(scores, Y[judged].astype(np.float64))
    mean = scores.mean(axis=0)
    centred = scores - mean
    ridge = 0.1 * centred.var(axis=0).sum() or 1.0
    gram = centred.T @ centred + ridge * np.eye(len(mean))
    weights = solve_positive(gram, centred.T @ (cuts - cuts.mean()))
    return np.append(weights, cuts.mean() - mean @ weights)


def thresholds(scores: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Each bag's threshold, as a column, under the coefficients from `fit_threshold`."""
    return (scores @ coef[:-1] + coef[-1])[:, None]
