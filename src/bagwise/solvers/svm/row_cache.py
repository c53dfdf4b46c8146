"""Rows of an RBF kernel matrix, computed in blocks and kept in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bagwise.core.blocks import Matrix
from bagwise.core.kernels import BLOCK_VALUES, RowDistances

_ALL_AT_ONCE = 800  # so few rows cost less in one symmetric product than a share of them does in batches


class RowCache:
    """Holds kernel rows in `values`; the oldest make way when `most_bytes` are used."""

    def __init__(self, X: Matrix, gamma: float, most_bytes: int) -> None:
        n_rows = X.shape[0]
        capacity = int(np.clip(most_bytes // (n_rows * X.dtype.itemsize), 1, n_rows))
        self.values = np.empty((capacity, n_rows), dtype=X.dtype)
        self._X, self._gamma, self._distances = X, gamma, RowDistances(X)
        self.slot_of_row = np.full(n_rows, -1)
        self._row_in_slot = np.full(capacity, -1)
        self._next_slot = 0
        if capacity == n_rows <= _ALL_AT_ONCE:
            self.values, self.slot_of_row = self._distances.rbf(None, gamma), np.arange(n_rows)

    def fetch(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield batches of the distinct `rows` with their slots in `values`, each valid until the next."""
        held = self.slot_of_row[rows] >= 0
        yield rows[held], self.slot_of_row[rows[held]]
        missing = rows[~held]
        capacity, width = self.values.shape
        while len(missing):
            first = self._next_slot
            count = min(len(missing), capacity - first, max(16, BLOCK_VALUES // width))
            batch, missing, slots = missing[:count], missing[count:], np.arange(first, first + count)
            evicted = self._row_in_slot[slots]
            self.slot_of_row[evicted[evicted >= 0]] = -1
            self._row_in_slot[slots], self.slot_of_row[batch] = batch, slots
            self._distances.rbf(self._X[batch], self._gamma, out=self.values[first : first + count])
            self._next_slot = (first + count) % capacity
            yield batch, slots
