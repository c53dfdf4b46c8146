"""Checks of the shares that label the bags."""

from __future__ import annotations

from typing import Any

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.errors import InputError, quoted
from bagwise.core.keys import is_missing
from bagwise.core.passes import head_of
from bagwise.core.targets import check_targets
from bagwise.solvers.count_totals import weight_sums

_ROUNDING = 0.005  # of a share that is written with two decimals


def check_shares(bags: Bags, y: Any) -> np.ndarray:
    """Return each bag's share of each class, of shape (n_bags, n_classes), or name the bag that is wrong.

    `y` holds the share of class 1 of two, or a column per class. Rows that miss 1 by no more than rounding
    to two decimals explains are rescaled.

    Examples
    --------
    >>> check_shares(Bags.from_list([[[0.0]], [[1.0]]], ids=["a", "b"]), {"b": 0.25, "a": 1}).tolist()
    [[0.0, 1.0], [0.75, 0.25]]
    """
    given = check_targets(bags, y)
    if given.ndim > 2 or given.size == 0:
        raise InputError(f"y must hold one share, or one row of shares, per bag, not shape {given.shape}.")
    if given.dtype.kind == "c":
        raise InputError("Complex data not supported.")
    given = given.reshape(len(bags), -1)
    if (absent := is_missing(given).any(axis=1)).any():
        raise InputError(f"Bag {quoted(bags.ids[absent.argmax()])} has no share (NaN or None).")
    try:
        shares = given.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold shares, which are numbers from 0 to 1 ({error}).") from error
    if (outside := (shares < -1e-9) | (shares > 1 + 1e-9)).any():
        bag, column = np.argwhere(outside)[0]
        raise InputError(
            f"Bag {quoted(bags.ids[bag])} has a share of {shares[bag, column]:g}; shares lie between 0 and 1."
        )
    shares = shares.clip(0, 1)
    if shares.shape[1] == 1:
        return np.hstack([1 - shares, shares])
    sums = shares.sum(axis=1)
    if (wrong := np.abs(sums - 1) > min(_ROUNDING * shares.shape[1], 0.05) + 1e-9).any():
        bag = wrong.argmax()
        raise InputError(f"The shares of bag {quoted(bags.ids[bag])} sum to {sums[bag]:g}, not 1.")
    return shares / sums[:, None]


def occupied(bags: Bags) -> np.ndarray:
    """Mark the bags that stand for somebody; refuse a total that is smaller than its bag."""
    marks = weight_sums(bags)[0] > 0
    if bags.totals is not None:
        if head_of(bags).weights is None and (short := bags.totals < bags.sizes).any():
            bag = short.argmax()
            raise InputError(
                f"Bag {quoted(bags.ids[bag])} has {bags.sizes[bag]} rows, more than its total of "
                f"{bags.totals[bag]:g}."
            )
        marks &= bags.totals > 0
    if not marks.any():
        raise InputError("Every bag has a weight or total of zero.")
    return marks
