"""Turns the raw rows of both domains into numbers on one scale."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin

from bagwise.core.bags import Bags
from bagwise.core.base import BagEstimator
from bagwise.core.blocks import Block, Matrix, block_kind, stack_columns
from bagwise.core.kernels import squared_norms, total_variance
from bagwise.core.ordering import Seed
from bagwise.core.validation import check_bags
from bagwise.features.count_weighting import CountWeighting
from bagwise.features.table_encoder import TableEncoder
from bagwise.features.terms import is_term_matrix, share_filled
from bagwise.features.text import TextEncoder
from bagwise.features.visual_words import VisualWords

_COUNT_COLUMNS, _MOST_TERMS = 100, 10_000


class DomainEncoder(TransformerMixin, BagEstimator):
    """Encode each view as its content calls for, then put the views side by side with equal total variance.

    ==================================================================== ==========================
    texts                                                                TF-IDF, up to 10,000 terms
    photographs                                                          SIFT visual words
    rows of length 1 (embeddings), and wide sparse weights of terms      as they are
    100 or more columns of counts, of which a tenth or more are zero     TF-IDF
    other numbers, categories, missing values                            `TableEncoder`
    ==================================================================== ==========================

    Fitted on stacked rows, it gives both domains one vocabulary and one scale. It never sees a label.

    Examples
    --------
    >>> DomainEncoder().fit_transform(["red fox", "red hen", "fox and hen"]).X.shape
    (3, 3)
    """

    _block_kinds = ("numeric", "table", "text", "image", "tensor")
    _allows_nan = True
    _takes_views = True

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose and fit a step for each view."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Bags:
        """Fit and encode, reading each text or photograph once."""
        bags = check_bags(self, X, reset=True)
        self.steps_ = {view: self._step_for(block) for view, block in bags.blocks.items()}
        blocks = [step.fit_transform(bags.view(view)).X for view, step in self.steps_.items()]
        self.scales_ = [total_variance(block) ** -0.5 for block in blocks]
        return self._joined(bags, blocks)

    def transform(self, X: Any) -> Bags:
        """The same bags, holding one view of numbers."""
        bags = check_bags(self, X, reset=False)
        return self._joined(bags, [step.transform(bags.view(view)).X for view, step in self.steps_.items()])

    def _joined(self, bags: Bags, blocks: list[Matrix]) -> Bags:
        scaled = [block * scale for block, scale in zip(blocks, self.scales_, strict=True)]
        return bags.with_features(stack_columns(scaled))

    def _step_for(self, block: Block) -> Any:
        match block_kind(block):
            case "text":
                return TextEncoder(max_terms=_MOST_TERMS)
            case "image" | "tensor":
                return VisualWords(random_state=self.random_state)
            case "numeric" if _holds_counts(block):
                return CountWeighting()
            case "numeric" if _has_unit_rows(block) or is_term_matrix(block):
                return TableEncoder(scale=False)
        return TableEncoder()


def _holds_counts(X: Matrix) -> bool:
    if X.shape[1] < _COUNT_COLUMNS or share_filled(X) > 0.9:
        return False
    values = X.data if sparse.issparse(X) else X
    return bool((values >= 0).all() and (values == np.floor(values)).all())


def _has_unit_rows(X: Matrix) -> bool:
    norms = squared_norms(X)
    return bool(((norms == 0) | (np.abs(norms - 1) < 0.01)).all())
