"""Cross-validation by bag."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator

from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.core.keys import as_keys, factorize, sorted_codes
from bagwise.core.ordering import Seed, shuffled_bags
from bagwise.core.params import check_number
from bagwise.core.targets import check_targets
from bagwise.core.validation import as_bags

type Fold = tuple[np.ndarray, np.ndarray]


class BagKFold(BaseCrossValidator):
    """Shuffled folds that keep each group of bags together and balance labels within each task.

    Groups and tasks are read from the `Bags`. `y` may hold classes, numbers or shares (balanced by rank), or
    a 0/1 matrix of labels with NaN for unknown (balanced rarest label first, after Sechidis et al. 2011).
    A bag gets the same fold in whatever order the bags are given.

    Examples
    --------
    >>> bags = Bags.from_list([[[0.0]], [[1.0]], [[2.0]], [[3.0]]], groups=["a", "a", "b", "b"])
    >>> sorted(test.tolist() for _, test in BagKFold(2).split(bags, [0, 1, 0, 1]))
    [[0, 1], [2, 3]]
    """

    def __init__(self, n_splits: int = 5, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        """Yield the numbers of the training and the test bags of each fold."""
        check_number("The number of folds", self.n_splits, whole=True)
        bags = as_bags(X)
        groups = bags.groups if groups is None else as_keys(groups, len(bags), "groups", "bag")
        n_units = _count_units(bags, groups)
        if not 2 <= self.n_splits <= n_units:
            raise InputError(
                f"Cannot make {self.n_splits} folds of {n_units} {'bags' if groups is None else 'groups'}; "
                "there must be at least 2, and no more than that."
            )
        order = shuffled_bags(bags, self.random_state)
        y = np.zeros(len(bags), dtype=int) if y is None else check_targets(bags, y)
        tasks = np.zeros(len(bags), dtype=int) if bags.tasks is None else sorted_codes(bags.tasks)[1]
        fold = np.empty(len(bags), dtype=int)
        fold[order] = _assign(
            y[order], tasks[order], None if groups is None else groups[order], self.n_splits
        )
        for number in range(self.n_splits):
            yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)


def inner_folds(bags: Bags, y: np.ndarray | None, n_splits: int, random_state: Seed) -> list[Fold]:
    """Folds for an estimator's own validation: fewer if bags or groups are few, and none if there is one."""
    n_splits = min(n_splits, _count_units(bags, bags.groups))
    return list(BagKFold(n_splits, random_state=random_state).split(bags, y)) if n_splits > 1 else []


def fold_numbers(bags: Bags, y: np.ndarray, n_splits: int, random_state: Seed) -> np.ndarray:
    """Each bag's inner fold. If all bags are of one group, there is nothing for it but to divide that."""
    folds = inner_folds(bags, y, n_splits, random_state)
    numbers = np.empty(len(bags), dtype=int)
    for number, (_, test) in enumerate(
        folds or inner_folds(replace(bags, groups=None), y, n_splits, random_state)
    ):
        numbers[test] = number
    return numbers


def _count_units(bags: Bags, groups: np.ndarray | None) -> int:
    return len(bags) if groups is None else len(factorize(groups)[0])


def _assign(y: np.ndarray, tasks: np.ndarray, groups: np.ndarray | None, n_splits: int) -> np.ndarray:
    n_bags = len(y)
    if y.ndim == 2 and y.shape[1] > 1 and np.isin(y[y == y], (0, 1)).all():
        members = sparse.hstack([sparse.csr_array(y == 1), _indicator(tasks)], format="csr", dtype=float)
    else:
        strata = _strata(y if y.ndim == 1 else y[:, 0], n_splits)
        strata = np.unique(tasks * (strata.max() + 1) + strata, return_inverse=True)[1]
        if groups is None:  # dealing the bags out in turn is exact
            return np.argsort(np.argsort(strata, kind="stable")) % n_splits
        members = _indicator(strata)
    units = np.arange(n_bags) if groups is None else factorize(groups)[1]
    return _balance((_indicator(units).T @ members).tocsr(), np.bincount(units), n_splits)[units]


def _strata(y: np.ndarray, n_splits: int) -> np.ndarray:
    values, codes = sorted_codes(y)
    n_bins = min(10, max(1, len(y) // n_splits))
    if y.dtype.kind != "f" or len(values) <= n_bins or (len(values) <= len(y) // 2 and (y % 1 == 0).all()):
        return codes
    return np.argsort(np.argsort(codes, kind="stable")) * n_bins // len(y)


def _indicator(codes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def _balance(counts: sparse.csr_array, sizes: np.ndarray, n_splits: int) -> np.ndarray:
    """Give each unit, large and rare ones first, to the fold that holds least of what the unit brings."""
    totals = counts.sum(axis=0)
    rarest = np.minimum.reduceat(totals[counts.indices], counts.indptr[:-1])
    held, filled = np.zeros((len(totals), n_splits)), np.zeros(n_splits)
    fold = np.empty(len(sizes), dtype=int)
    for unit in np.lexsort((rarest, -sizes)):
        span = slice(counts.indptr[unit], counts.indptr[unit + 1])
        strata, brought = counts.indices[span], counts.data[span]
        crowding = (brought / totals[strata] ** 2) @ held[strata] + sizes[unit] * filled / totals.sum() ** 2
        fold[unit] = crowding.argmin()
        held[strata, fold[unit]] += brought
        filled[fold[unit]] += sizes[unit]
    return fold
