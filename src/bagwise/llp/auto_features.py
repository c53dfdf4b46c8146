"""The feature sets among which `AutoLLP` chooses. None of them uses the shares."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from bagwise.core.bags import Bags
from bagwise.core.blocks import Block, Matrix, block_kind, stack_columns, to_dense
from bagwise.core.errors import InputError
from bagwise.core.kernels import resolve_gamma, squared_norms
from bagwise.core.ordering import Seed
from bagwise.features.table_encoder import TableEncoder
from bagwise.features.terms import inverse_frequencies, is_term_matrix
from bagwise.features.text import TextEncoder, weigh_terms
from bagwise.features.text_topics import fit_topics, topic_features
from bagwise.llp.kernel_map import apply_kernel_map, fit_kernel_map
from bagwise.solvers.count_boosting import cut_points

_N_TOPICS = 200
_MOST_COLUMNS = 256  # of the kernel's features, and of those that trees and ramps look at
_MOST_RAMPS, _RAMPS_PER_COLUMN = 400, 16
_MOST_CELLS = 10**8  # in a derived view


class FeatureSets(BaseEstimator):
    """Turns raw views into those of these that apply, and that would not be too large for `n_rows` rows.

    ======= ==================================================================================
    numbers the encoded tables and numeric views
    ramps   the same, with each number cut into ramps between its quantiles: an additive model
    kernel  features of the RBF kernel on the numbers
    columns the numbers that trees may split
    terms   the TF-IDF of texts, and wide views that are non-negative and mostly zero
    topics  the LSA of the terms
    ======= ==================================================================================
    """

    def __init__(self, n_rows: int = 1, random_state: Seed = 0) -> None:
        self.n_rows = n_rows
        self.random_state = random_state

    def fit_transform(self, bags: Bags) -> Bags:
        """Learn every feature set that suits these bags, and return them as views."""
        self.terms_: dict[str, Any] = {}
        terms = [self._fit_terms(view, block) for view, block in bags.blocks.items() if _holds_terms(block)]
        self.table_ = TableEncoder().fit(self._table(bags)) if len(terms) < len(bags.blocks) else None
        self.names_, blocks = [], {}
        if terms:
            blocks["terms"] = stack_columns(terms)
            self.topics_ = fit_topics(blocks["terms"], _N_TOPICS)
            self.names_ += ["terms", "topics"]
        if self.table_ is not None:
            blocks["numbers"] = self._numbers(bags)
            self._fit_curves(blocks["numbers"])
        return self._derive(bags, blocks, self.names_)

    def transform(self, bags: Bags, names: Collection[str]) -> Bags:
        """The same bags with the feature sets `names`."""
        blocks = {} if self.table_ is None else {"numbers": self._numbers(bags)}
        if self.terms_:
            blocks["terms"] = stack_columns([self._terms(view, bags.blocks[view]) for view in self.terms_])
        return self._derive(bags, blocks, names)

    def _fit_terms(self, view: str, block: Block) -> Matrix:
        if block_kind(block) == "text":
            self.terms_[view] = TextEncoder()
            return self.terms_[view].fit_transform(block).X
        matrix = sparse.csr_array(block)
        if (matrix.data % 1 == 0).all():
            self.terms_[view] = inverse_frequencies(matrix).astype(np.float32)
        else:
            self.terms_[view] = float(squared_norms(matrix).mean()) ** -0.5
        return self._terms(view, matrix)

    def _terms(self, view: str, block: Block) -> Matrix:
        rule = self.terms_[view]
        if isinstance(rule, TextEncoder):
            return rule.transform(block).X
        if block_kind(block) != "numeric":
            raise InputError(f"View {view!r} held only numbers in training, but now holds words.")
        matrix = sparse.csr_array(block).astype(np.float32)
        matrix.data = np.fmax(matrix.data, 0)
        matrix.eliminate_zeros()
        return matrix * rule if isinstance(rule, float) else weigh_terms(matrix, rule)

    def _table(self, bags: Bags) -> Bags:
        blocks = {view: block for view, block in bags.blocks.items() if view not in self.terms_}
        return replace(bags, blocks=blocks, columns={v: c for v, c in bags.columns.items() if v in blocks})

    def _numbers(self, bags: Bags) -> Matrix:
        assert self.table_ is not None
        return stack_columns(list(self.table_.transform(self._table(bags)).blocks.values()))

    def _fit_curves(self, X: Matrix) -> None:
        room = _MOST_CELLS // self.n_rows
        self.names_ += ["numbers", "kernel"] if room >= 32 else ["numbers"]
        self.kernel_ = fit_kernel_map(
            X, resolve_gamma("scale", X), min(_MOST_COLUMNS, room + 1), self.random_state
        )
        filled = (X != 0).sum(axis=0)
        if np.count_nonzero(filled > X.shape[0] / 2) > _MOST_COLUMNS:
            return  # pixels or embeddings, where single columns mean little
        self.columns_ = np.sort(np.argsort(-filled, kind="stable")[:_MOST_COLUMNS])
        self.names_.append("columns")
        columns = to_dense(X[:, self.columns_]).T
        graded = [number for number, values in enumerate(columns) if len(np.unique(values)) > 2]
        if graded and (each := min(_RAMPS_PER_COLUMN, min(_MOST_RAMPS, room) // len(graded))) > 2:
            self.graded_, self.knots_ = self.columns_[graded], [cut_points(columns[n], each) for n in graded]
            self.names_.append("ramps")

    def _derive(self, bags: Bags, blocks: dict[str, Matrix], names: Collection[str]) -> Bags:
        makers = {
            "topics": lambda: topic_features(blocks["terms"], self.topics_),
            "kernel": lambda: apply_kernel_map(blocks["numbers"], self.kernel_),
            "columns": lambda: to_dense(blocks["numbers"][:, self.columns_]).astype(np.float32),
            "ramps": lambda: self._ramps(blocks["numbers"]),
        }
        derived = {name: blocks[name] if name in blocks else makers[name]() for name in names}
        return replace(bags, blocks=derived, columns={})

    def _ramps(self, X: Matrix) -> Matrix:
        ramps = [
            np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1).astype(X.dtype)
            for values, knots in zip(to_dense(X[:, self.graded_]).T, self.knots_, strict=True)
        ]
        return stack_columns([*ramps, X[:, np.setdiff1d(np.arange(X.shape[1]), self.graded_)]])


def _holds_terms(block: Block) -> bool:
    return is_term_matrix(block) if block_kind(block) == "numeric" else block_kind(block) == "text"
