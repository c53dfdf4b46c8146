"""Turns each bag into one row, for any ordinary estimator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from bagwise.core.bags import Bags
from bagwise.core.base import BagEstimator
from bagwise.core.blocks import Matrix, stack_columns
from bagwise.core.errors import InputError
from bagwise.core.params import check_choice
from bagwise.core.segments import segment_max, segment_min, spread
from bagwise.core.validation import check_bags


class BagStatistics(TransformerMixin, BagEstimator):
    """Describe each bag by statistics of each feature. Sparse bags give sparse rows.

    Parameters
    ----------
    statistics : sequence of {"mean", "min", "max", "std", "sum", "size"}
        Each gives one column per feature, in this order; "size" gives a single column. Row weights count
        in all but "min" and "max".

    Examples
    --------
    >>> BagStatistics().fit_transform([[[1.0], [3.0]], [[5.0]]]).tolist()
    [[2.0, 1.0, 3.0], [5.0, 5.0, 5.0]]
    """

    _streams = True

    def __init__(self, statistics: Sequence[str] = ("mean", "min", "max")) -> None:
        self.statistics = statistics

    def fit(self, X: Any, y: Any = None) -> Self:
        """Record the columns."""
        self.statistics_ = [self.statistics] if isinstance(self.statistics, str) else list(self.statistics)
        if not self.statistics_:
            raise InputError("statistics must name at least one statistic.")
        for statistic in self.statistics_:
            check_choice("A statistic", statistic, "mean", "min", "max", "std", "sum", "size")
        check_bags(self, X, reset=True)
        return self

    def transform(self, X: Any) -> Matrix:
        """One row per bag."""
        bags = check_bags(self, X, reset=False)
        return bag_statistics(bags, self.statistics_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names such as ``"mean(area)"``."""
        check_is_fitted(self)
        if input_features is None:
            input_features = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        names = [
            ["size"] if statistic == "size" else [f"{statistic}({name})" for name in input_features]
            for statistic in self.statistics_
        ]
        return np.concatenate(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def bag_statistics(bags: Bags, statistics: Sequence[str]) -> Matrix:
    """The named statistics of each numeric bag, side by side."""
    return stack_columns([_statistic(bags, name) for name in statistics])


def _statistic(bags: Bags, name: str) -> Matrix:
    if name in ("min", "max"):
        return _extreme(bags, np.minimum if name == "min" else np.maximum)
    if name in ("sum", "size"):
        counted = bags if name == "sum" else bags.with_features(np.ones((bags.n_instances, 1), bags.X.dtype))
        return counted.pool(np.ones(bags.n_instances) if bags.weights is None else bags.weights)
    shares = bags.row_shares
    mean = bags.pool(shares)
    if name == "mean":
        return mean
    if sparse.issparse(mean):
        return (bags.with_features(bags.X.power(2)).pool(shares) - mean.power(2)).maximum(0).sqrt()
    return np.sqrt(bags.with_features((bags.X - spread(mean, bags.offsets)) ** 2).pool(shares))


def _extreme(bags: Bags, pick: np.ufunc) -> Matrix:
    if not sparse.issparse(bags.X):
        return (segment_min if pick is np.minimum else segment_max)(bags.X, bags.offsets)
    cells = bags.X.tocsc().tocoo()  # column by column, and so bag by bag within a column
    owners = bags.bag_index[cells.row]
    starts = np.flatnonzero(np.diff(cells.col.astype(np.int64) * len(bags) + owners, prepend=-1))
    values = pick.reduceat(cells.data, starts)
    has_zero = np.diff(starts, append=cells.nnz) < bags.sizes[owners[starts]]
    values[has_zero] = pick(values[has_zero], 0)
    places = owners[starts].astype(cells.col.dtype), cells.col[starts]
    extremes = sparse.csr_array((values, places), shape=bags.shape)
    extremes.eliminate_zeros()
    return extremes
