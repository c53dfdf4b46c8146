"""Distances between bags, from the distance of each instance to the nearest one of the other bag."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numba import njit

from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix
from bagwise.core.segments import segment_max, segment_min, segment_sum
from bagwise.core.tiles import Run, Tiles, tile_pairs

type Hausdorff = Literal["minimal", "maximal", "average"]


def nearest_distances(bags: Bags, rows: Matrix) -> np.ndarray:
    """The squared distance from each of `rows` to its nearest instance in each bag: bags by rows."""
    nearest = np.full((len(bags), rows.shape[0]), np.inf, np.result_type(bags.X.dtype, rows.dtype))
    for a, b, tiles in tile_pairs(bags, Bags.of_single_rows(rows)):
        nearest[a.bags, b.rows] = _nearest_in_run(a, b, tiles, nearest.dtype, both_ways=False)[0]
    return nearest


def hausdorff_distances(A: Bags, B: Bags | None = None, kind: Hausdorff = "average") -> np.ndarray:
    """Distances from the bags of `A` to those of `B` (or of `A`).

    Each instance of a pair of bags has a distance to the nearest instance of the other bag. `kind` says
    whether the smallest, the largest or the mean of these counts.

    Examples
    --------
    >>> bags = Bags.from_list([[[0.0], [4.0]], [[1.0]]])
    >>> [hausdorff_distances(bags, kind=kind)[0, 1].round(2).item() for kind in ("minimal", "average")]
    [1.0, 1.67]
    """
    dtype = np.result_type(A.X.dtype, (B or A).X.dtype)
    distances = np.zeros((len(A), len(B or A)), dtype)
    for a, b, tiles in tile_pairs(A, B):
        to_a, to_b = _nearest_in_run(a, b, tiles, dtype, both_ways=kind != "minimal")
        block = _pooled_roots(to_a.T, b.offsets, kind).T
        if kind == "maximal":
            block = np.maximum(block, _pooled_roots(to_b, a.offsets, kind))
        elif kind == "average":
            block = block + _pooled_roots(to_b, a.offsets, kind)
            block /= np.add.outer(np.diff(a.offsets), np.diff(b.offsets), dtype=dtype)
        if B is None:
            block = np.triu(block, 1) + np.triu(block, 1).T if a is b else block
            distances[b.bags, a.bags] = block.T
        distances[a.bags, b.bags] = block
    return distances


def _pooled_roots(squares: np.ndarray, offsets: np.ndarray, kind: Hausdorff) -> np.ndarray:
    if kind == "average":
        return segment_sum(np.sqrt(squares, order="C"), offsets)
    return np.sqrt((segment_min if kind == "minimal" else segment_max)(squares, offsets))


def _nearest_in_run(a: Run, b: Run, tiles: Tiles, dtype: Any, *, both_ways: bool) -> tuple[Any, Any]:
    """Squared distances from the bags of `a` to the rows of `b`, and from the rows of `a` to `b`'s bags."""
    to_a = np.full((len(a.offsets) - 1, len(b.owners)), np.inf, dtype)
    to_b = np.full((len(a.owners), len(b.offsets) - 1), np.inf, dtype) if both_ways else None
    for rows, columns, tile in tiles:
        _lower_by_row(to_a, columns.start, a.owners[rows], tile)
        if to_b is not None:
            _lower_by_column(to_b[rows], np.minimum(b.offsets, tile.shape[1]), tile)
    return to_a, to_b


@njit(cache=True, nogil=True)
def _lower_by_row(nearest: np.ndarray, start: int, owners: np.ndarray, tile: np.ndarray) -> None:
    for i in range(len(owners)):
        target, row = nearest[owners[i], start:], tile[i]
        for j in range(len(row)):
            target[j] = min(target[j], row[j])


@njit(cache=True, nogil=True)
def _lower_by_column(nearest: np.ndarray, offsets: np.ndarray, tile: np.ndarray) -> None:
    for i in range(len(tile)):
        for bag in range(len(offsets) - 1):
            least = nearest[i, bag]
            for j in range(np.uint64(offsets[bag]), np.uint64(offsets[bag + 1])):
                least = min(least, tile[i, j])
            nearest[i, bag] = least
