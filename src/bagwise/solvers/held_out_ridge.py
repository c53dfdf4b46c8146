"""Kernel ridge regression on many labels, together with its cross-validated predictions.

For each label, minimise Σ (f(x) − target)² + penalty · ‖f‖² over the rows where the target is known. Labels
that are known on the same rows share one factorisation, from which the predictions without each fold follow
exactly.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bagwise.core.factorising import inverse_root, solve_positive

type Solved = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class RidgeFit:
    """The coefficients, the held-out predictions (fitted ones where a target is unknown) and the penalty.

    `error` is the sum of the squared held-out errors.
    """

    coef: np.ndarray
    held_out: np.ndarray
    penalty: float
    error: float


def ridge_on_gram(
    gram: np.ndarray, targets: np.ndarray, fold: np.ndarray, penalties: Sequence[float]
) -> RidgeFit:
    """Solve on a whole kernel matrix. `penalties` are tried in turn until the held-out error rises."""
    scratch = np.empty(
        gram.shape, gram.dtype
    )  # fresh memory for each penalty would take a third as long again

    def solve(rows: np.ndarray, y: np.ndarray, penalty: float) -> Solved:
        system = np.positive(gram, out=scratch) if len(rows) == len(gram) else gram[np.ix_(rows, rows)]
        root = inverse_root(system, penalty)  # root @ root.T is the inverse G
        alpha = root @ (root.T @ y)
        held_out = np.empty_like(y)
        for out in _folds(fold[rows]):  # without a fold F, the residuals on F are inv(G[F, F]) @ alpha[F]
            part = root[out]
            held_out[out] = y[out] - np.linalg.solve(part @ part.T, alpha[out])
        coef = np.zeros((len(gram), y.shape[1]), gram.dtype)
        coef[rows] = alpha
        return coef, held_out

    return _search(solve, gram, targets, penalties)


def ridge_on_features(
    features: np.ndarray,
    targets: np.ndarray,
    fold: np.ndarray,
    penalties: Sequence[float],
    metric: np.ndarray | None = None,
) -> RidgeFit:
    """The same on explicit features, in time linear in the number of rows. ‖f‖² is ``w @ metric @ w``."""
    metric = np.eye(features.shape[1], dtype=features.dtype) if metric is None else metric

    @lru_cache(maxsize=1)  # so all penalties share them where all labels are known on the same rows
    def squares_of(rows: bytes) -> list[np.ndarray]:
        numbers = np.frombuffer(rows, np.intp)
        blocks = (features[numbers[part]] for part in _folds(fold[numbers]))
        return [block.T @ block for block in blocks]

    def solve(rows: np.ndarray, y: np.ndarray, penalty: float) -> Solved:
        parts, squares, held_out = _folds(fold[rows]), squares_of(rows.tobytes()), np.empty_like(y)
        gram = penalty * metric
        for square in squares:
            gram += square
        padded = np.zeros((len(features), y.shape[1]), y.dtype)
        padded[rows] = y
        pull = features.T @ padded
        for part, square in zip(parts, squares, strict=True):
            block = features[rows[part]]
            held_out[part] = block @ solve_positive(gram - square, pull - block.T @ y[part])
        return solve_positive(gram, pull), held_out

    return _search(solve, features, targets, penalties)


def known_patterns(targets: np.ndarray) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Yield each distinct, non-empty set of known rows, with the labels that have it."""
    known = ~np.isnan(targets.T)
    labels: dict[bytes, list[int]] = {}
    for label in np.flatnonzero(known.any(axis=1)).tolist():
        labels.setdefault(known[label].tobytes(), []).append(label)
    return ((np.flatnonzero(known[group[0]]), group) for group in labels.values())


def _search(
    solve: Callable[[np.ndarray, np.ndarray, float], Solved],
    design: np.ndarray,
    targets: np.ndarray,
    penalties: Sequence[float],
) -> RidgeFit:
    targets, fits, errors = targets.astype(design.dtype), [], [np.inf]
    unknown = np.isnan(targets)
    for penalty in penalties:
        coef, held_out = np.zeros((design.shape[1], targets.shape[1]), design.dtype), np.empty_like(targets)
        for rows, labels in known_patterns(targets):
            cells = np.ix_(rows, labels)
            coef[:, labels], held_out[cells] = solve(rows, targets[cells], penalty)
        if unknown.any():
            held_out[unknown] = (design @ coef)[unknown]
        errors.append(np.nansum((held_out - targets) ** 2))
        if errors[-1] > errors[-2]:
            break
        fits = [RidgeFit(coef, held_out, penalty, errors[-1])]
    return fits[0]


def _folds(fold: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(fold == number) for number in np.unique(fold)]
