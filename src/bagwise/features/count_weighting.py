"""TF-IDF for rows that are counts already, such as words or visual words."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.preprocessing import normalize

from bagwise.core.bags import Bags
from bagwise.core.base import BagEstimator
from bagwise.core.validation import check_bags
from bagwise.features.terms import inverse_frequencies


class CountWeighting(TransformerMixin, BagEstimator):
    """Replace each count by log(1 + count) times its column's rarity, and scale each row to length 1.

    Examples
    --------
    >>> CountWeighting().fit_transform([[3, 0], [1, 1]]).X.round(2).tolist()
    [[1.0, 0.0], [0.58, 0.81]]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's smoothed inverse document frequency."""
        self.idf_ = inverse_frequencies(check_bags(self, X, reset=True).X > 0)
        return self

    def transform(self, X: Any) -> Bags:
        """The same bags, holding the weighted rows. A negative value counts as 0."""
        bags = check_bags(self, X, reset=False)
        damped = bags.X.maximum(0).log1p() if sparse.issparse(bags.X) else np.log1p(np.maximum(bags.X, 0))
        return bags.with_features(normalize(damped * self.idf_.astype(damped.dtype)), bags.feature_names)
