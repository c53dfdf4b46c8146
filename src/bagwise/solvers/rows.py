"""Row operations that let one compiled loop serve dense and CSR matrices."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload
from scipy import sparse

from bagwise.core.blocks import Matrix, frozen

# Sums may be reordered, which lets them use vector instructions; infinities keep their meaning.
FAST = {"reassoc", "contract", "nsz", "arcp"}


def as_rows(X: Matrix) -> Any:
    """The form of `X` that `row_dot` and `row_add` take inside compiled code."""
    if sparse.issparse(X):
        return frozen(X.data), frozen(X.indices), frozen(X.indptr)
    return frozen(X)


def row_dot(rows: Any, row: int, vector: np.ndarray) -> float:
    """``X[row] @ vector``, in compiled code only."""
    raise NotImplementedError


def row_add(rows: Any, row: int, factor: float, vector: np.ndarray) -> None:
    """``vector += factor * X[row]``, in compiled code only."""
    raise NotImplementedError


@overload(row_dot, jit_options={"fastmath": FAST})
def _row_dot(rows: Any, row: Any, vector: Any) -> Any:
    def dense(rows: Any, row: Any, vector: Any) -> Any:
        total = 0.0
        for column in range(rows.shape[1]):
            total += rows[row, column] * vector[column]
        return total

    def compressed(rows: Any, row: Any, vector: Any) -> Any:
        data, indices, indptr = rows
        total = 0.0
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            total += data[entry] * vector[np.uint64(indices[entry])]
        return total

    return dense if isinstance(rows, types.Array) else compressed


@overload(row_add, jit_options={"fastmath": FAST})
def _row_add(rows: Any, row: Any, factor: Any, vector: Any) -> Any:
    def dense(rows: Any, row: Any, factor: Any, vector: Any) -> Any:
        for column in range(rows.shape[1]):
            vector[column] += factor * rows[row, column]

    def compressed(rows: Any, row: Any, factor: Any, vector: Any) -> Any:
        data, indices, indptr = rows
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            vector[np.uint64(indices[entry])] += factor * data[entry]

    return dense if isinstance(rows, types.Array) else compressed


def dot_by_task(X: Matrix, coef: np.ndarray, tasks: np.ndarray | None) -> np.ndarray:
    """``X[i] @ coef[tasks[i]]`` for every row, at a cost that does not grow with the number of tasks."""
    if tasks is None or len(coef) == 1:
        return X @ coef[0].astype(X.dtype, copy=False)
    if coef.shape[1] != X.shape[1] or len(tasks) != X.shape[0] or tasks.max() >= len(coef):
        raise ValueError("The coefficients do not match the rows or their tasks.")
    scores = np.empty(X.shape[0], dtype=X.dtype)
    _dot_by_task(as_rows(X), np.ascontiguousarray(coef, dtype=np.float64), tasks, scores)
    return scores


@njit(cache=True, nogil=True, fastmath=FAST)
def _dot_by_task(rows: Any, coef: np.ndarray, tasks: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(scores)):
        scores[row] = row_dot(rows, row, coef[tasks[row]])


@njit(cache=True, nogil=True, fastmath=FAST)
def add_rows(rows: Any, chosen: np.ndarray, factors: np.ndarray, sums: np.ndarray) -> None:
    """``sums += factors @ X[chosen]``, without gathering the rows."""
    for number in range(len(chosen)):
        for output in range(len(sums)):
            if factors[output, number] != 0:
                row_add(rows, chosen[number], factors[output, number], sums[output])
