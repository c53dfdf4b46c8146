"""Covers all pairs of instances with tiles of squared distances, so that memory stays bounded."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix
from bagwise.core.kernels import RowDistances
from bagwise.core.segments import spread

TILE_ROWS = 512  # a tile stays in the second-level cache while it is pooled

type Tiles = Iterator[tuple[slice, slice, np.ndarray]]


class Run(NamedTuple):
    """Consecutive whole bags that fill one tile, or a single bag that is larger than one."""

    bags: slice
    rows: slice
    offsets: np.ndarray  # counted from the run's first row
    owners: np.ndarray  # each row's bag, counted from the run's first bag
    pieces: list[tuple[slice, Matrix]]


def tile_pairs(A: Bags, B: Bags | None = None, *, within: bool = False) -> Iterator[tuple[Run, Run, Tiles]]:
    """Yield pairs of runs, each with the tiles ``(rows, columns, squared distances)`` that cover it.

    Without `B`, only pairs on and above the diagonal come; with `within`, only those on it.
    """
    dtype = A.X.dtype if B is None else np.result_type(A.X.dtype, B.X.dtype)
    runs = list(_runs(A))
    for number, b in enumerate(runs if B is None else _runs(B)):
        targets = [(columns, RowDistances(X.astype(dtype, copy=False))) for columns, X in b.pieces]
        for a in [b] if within else runs[: number + 1] if B is None else runs:
            yield a, b, _tiles(a, targets)


def _runs(bags: Bags) -> Iterator[Run]:
    first, offsets = 0, bags.offsets
    while first < len(bags):
        last = max(first + 1, int(np.searchsorted(offsets, offsets[first] + TILE_ROWS, side="right")) - 1)
        rows, local = slice(offsets[first], offsets[last]), offsets[first : last + 1] - offsets[first]
        X = bags.X[rows]
        cuts = [slice(start, start + TILE_ROWS) for start in range(0, local[-1], TILE_ROWS)]
        pieces = [(cut, X[cut] if len(cuts) > 1 else X) for cut in cuts]
        yield Run(slice(first, last), rows, local, spread(np.arange(last - first), local), pieces)
        first = last


def _tiles(a: Run, targets: list[tuple[slice, RowDistances]]) -> Tiles:
    return ((rows, columns, to.squared(X)) for columns, to in targets for rows, X in a.pieces)
