"""Reads each bag's shares of the classes, from proportions or from counts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from bagwise.core.bags import Bags
from bagwise.core.dataset import Dataset
from bagwise.core.errors import InputError, listed, quoted
from bagwise.core.gathering import check_amounts
from bagwise.core.segments import segment_sum
from bagwise.io.grouping import Roles, bag_sizes, number_per_bag
from bagwise.io.numbers import read_numbers
from bagwise.io.source import Source

COMPOSITION = "composition"
_ROUNDING = 0.005 + 1e-9  # of a share written with two decimals


def read_proportions(source: Source, bags: Bags, names: list[str]) -> Dataset:
    """Attach the shares in these columns."""
    # No share reaches a thousand, so a comma can only be a decimal mark.
    cells = [source.column(name) for name in names]
    plain = [cell.str.replace(",", ".", literal=True) if cell.dtype == pl.String else cell for cell in cells]
    shares = _per_bag(replace(source, table=pl.DataFrame(plain), decimal="."), bags, names, "share")
    if (outside := np.argwhere((shares < 0) | (shares > 1 + 1e-9))).size:
        bag, column = outside[0]
        hint = "; write percentages with their sign, as in 42%" if 1 < shares[bag, column] <= 100 else ""
        raise InputError(
            f"Bag {quoted(bags.ids[bag])} has a share of {shares[bag, column]:g} in column "
            f"{names[column]!r}, outside [0, 1]{hint}."
        )
    sums = shares.sum(axis=1)
    if len(names) > 1 and (wrong := np.flatnonzero(np.abs(sums - 1) > _ROUNDING * len(names))).size:
        raise InputError(
            f"The shares of bag {quoted(bags.ids[wrong[0]])} in {listed(names)} "
            f"sum to {sums[wrong[0]]:g}, not 1."
        )
    _check_totals(source, bags)
    return _with_shares(bags, shares, names)


def read_counts(source: Source, bags: Bags, names: list[str]) -> Dataset:
    """Attach the counts in these columns, as shares of each bag's total."""
    counts = _per_bag(source, bags, names, "count")
    for column in counts.T:
        check_amounts(bags.ids, column, "count")
    _check_totals(source, bags)
    sums, hint = counts.sum(axis=1), ""
    if bags.totals is not None:
        totals = bags.totals
    elif len(names) > 1 and (bags.weights is not None or (bag_sizes(source, bags) == 1).all()):
        totals = sums  # survey weights and one-row summaries do not tell a bag's size
    else:
        totals = bag_sizes(source, bags) if bags.weights is None else segment_sum(bags.weights, bags.offsets)
        hint = "; if its rows are only a sample, name the column of its true size with --total"
    excess = (sums - totals) / np.maximum(totals, 1)
    if (wrong := np.flatnonzero((np.abs(excess) if len(names) > 1 else excess) > 1e-6)).size:
        bag = wrong[0]
        raise InputError(
            f"Bag {quoted(bags.ids[bag])} has a count of {sums[bag]:.10g} in {listed(names)}, "
            f"{'above' if excess[bag] > 0 else 'below'} its total of {totals[bag]:.10g}{hint}."
        )
    if (totals == 0).any():
        raise InputError(f"Bag {listed(bags.ids[totals == 0])} has a total of 0, and so no shares.")
    return _with_shares(bags, counts / totals[:, None], names)


def unfold_composition(source: Source, roles: Roles) -> None:
    """Turn each row that counts a bag's members of several kinds into one weighted row per kind."""
    if roles["weight"] or source.blocks:
        raise InputError("--composition needs a plain table, and gives the weights itself.")
    kinds, n_rows = roles[COMPOSITION], source.n_rows
    members = np.column_stack([read_numbers(source, name) for name in kinds])
    rows = np.repeat(np.arange(n_rows), len(kinds))
    source.spare |= set(source.names)
    source.table = source.table[rows]
    source.row_numbers = rows + 1 if source.row_numbers is None else source.row_numbers[rows]
    weight, bag = f"{COMPOSITION} count", f"{COMPOSITION} row"
    source.add(
        [pl.Series(COMPOSITION, kinds * n_rows), pl.Series(weight, members.ravel()), pl.Series(bag, rows)]
    )
    roles["weight"], roles["bag"] = [weight], roles["bag"] or [bag]
    for role in ("category", "by"):
        roles[role] = [*roles[role], COMPOSITION]


def _per_bag(source: Source, bags: Bags, names: list[str], what: str) -> np.ndarray:
    return np.column_stack([number_per_bag(bags, read_numbers(source, name), what, name) for name in names])


def _check_totals(source: Source, bags: Bags) -> None:
    sizes = bag_sizes(source, bags)
    if bags.totals is not None and bags.weights is None and (short := bags.totals < sizes).any():
        bag = np.argmax(short)
        raise InputError(
            f"Bag {quoted(bags.ids[bag])} has {sizes[bag]} rows, above its total of {bags.totals[bag]:g}."
        )


def _with_shares(bags: Bags, shares: np.ndarray, names: list[str]) -> Dataset:
    y = np.minimum(shares[:, 0], 1) if len(names) == 1 else shares / shares.sum(axis=1, keepdims=True)
    return Dataset(bags, y, tuple(names), "shares")
