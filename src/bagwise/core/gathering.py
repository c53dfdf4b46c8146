"""Checks the arrays that a user hands to `Bags`, and brings them to their standard form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bagwise.core.blocks import MAIN_VIEW, Block, as_block
from bagwise.core.errors import InputError, quoted


def read_views(X: Any) -> tuple[dict[str, Block], dict[str, tuple[str, ...]]]:
    """The blocks of one array or a mapping of views, and the column names of those that have any."""
    views = X if isinstance(X, Mapping) and not hasattr(X, "shape") else {MAIN_VIEW: X}
    read = {str(name): as_block(rows) for name, rows in views.items()}
    lengths = {name: block.shape[0] for name, (block, _) in read.items()}
    if len(set(lengths.values())) != 1:
        raise InputError(f"Every view needs the same number of rows, but they have {lengths}.")
    blocks = {name: block for name, (block, _) in read.items()}
    return blocks, {name: columns for name, (_, columns) in read.items() if columns}


def read_bags(arrays: list[Any], ids: np.ndarray) -> tuple[list[Block], tuple[str, ...] | None]:
    """A block for each bag, and the column names that they share."""
    read: list[tuple[Block, tuple[str, ...] | None]] = []
    for bag_id, rows in zip(ids, arrays, strict=True):
        if (rows.shape[:1] == (0,)) if hasattr(rows, "shape") else (isinstance(rows, Sequence) and not rows):
            raise InputError(f"Bag {quoted(bag_id)} is empty.")
        try:
            block, columns = as_block(rows)
        except InputError as error:
            raise InputError(f"Bag {quoted(bag_id)}: {error}") from error
        if read and (block.shape[1:], columns) != (read[0][0].shape[1:], read[0][1]):
            raise InputError(
                f"Bag {quoted(bag_id)} (shape {block.shape}) does not have the same columns as "
                f"bag {quoted(ids[0])} (shape {read[0][0].shape})."
            )
        read.append((block, columns))
    return [block for block, _ in read], read[0][1]


def check_amounts(
    ids: np.ndarray, amounts: np.ndarray, what: str, bag_index: np.ndarray | None = None
) -> None:
    """Refuse a count, total or weight that is missing, infinite or negative."""
    if (bad := np.flatnonzero(~np.isfinite(amounts) | (amounts < 0))).size:
        bag = ids[bad[0] if bag_index is None else bag_index[bad[0]]]
        raise InputError(f"Bag {quoted(bag)} has a {what} of {amounts[bad[0]]:g}, but it must be 0 or more.")
