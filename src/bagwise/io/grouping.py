"""Puts the rows of a file into bags, with the facts about each bag and row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bagwise.core.bags import Bags
from bagwise.core.errors import InputError, listed, quoted
from bagwise.core.gathering import check_amounts
from bagwise.core.segments import segment_sum
from bagwise.io.numbers import read_numbers
from bagwise.io.source import Source
from bagwise.io.spellings import Coded, read_ids, read_words

type Roles = dict[str, list[str]]


def group_rows(source: Source, roles: Roles, known: Mapping[str, Any]) -> Bags:
    """Make the bags, as yet without features."""
    no_features = np.empty((source.n_rows, 0))
    if roles["bag"]:
        ids = read_bag_ids(source, roles["bag"])
        bags = replace(Bags.from_rows(no_features, ids.codes), ids=ids.values)
        _note_similar_ids(source, ids.values)
    else:
        bags = Bags.of_single_rows(no_features)
    facts: dict[str, Any] = {}
    for name in roles["task"]:
        facts["tasks"] = word_per_bag(bags, read_words(source, name, known.get("task", ())), "task", name)
    if roles["group"]:
        facts["groups"] = word_per_bag(bags, read_ids(source, roles["group"]), "group", roles["group"][0])
    for name in roles["total"]:
        facts["totals"] = number_per_bag(bags, read_numbers(source, name), "total", name)
        check_amounts(bags.ids, facts["totals"], "total")
    return with_row_values(source, replace(bags, **facts), roles)


def with_row_values(source: Source, bags: Bags, roles: Roles) -> Bags:
    """Add the weights and coordinates."""
    for name in roles["weight"]:
        weights = stored(bags, read_numbers(source, name))
        check_amounts(bags.ids, weights, "weight", bags.bag_index)
        bags = replace(bags, weights=weights)
    if roles["coords"]:
        coords = np.column_stack([read_numbers(source, name) for name in roles["coords"]])
        bags = replace(bags, coords=stored(bags, coords))
    return bags


def read_bag_ids(source: Source, names: list[str]) -> Coded:
    """The bag of every row."""
    ids = read_ids(source, names)
    if (ids.codes < 0).any():
        raise InputError(f"{source.cell(int(np.argmin(ids.codes)), ','.join(names))}: the bag id is empty.")
    return ids


def bag_sizes(source: Source, bags: Bags) -> np.ndarray:
    """The number of rows in each bag, also where `source` is only a summary of them."""
    return bags.sizes if source.repeats is None else segment_sum(stored(bags, source.repeats), bags.offsets)


def stored(bags: Bags, rows: Any) -> Any:
    """Bring a block or an array from the file's order of rows to that of the bags."""
    if bags.positions is None or (bags.positions[1:] > bags.positions[:-1]).all():
        return rows
    return rows[bags.positions]


def number_per_bag(
    bags: Bags, cells: np.ndarray, what: str, column: str, *, optional: bool = False, shown: Any = None
) -> np.ndarray:
    """The one value that each bag's rows give. Some may be blank, as below a merged cell."""
    cells = stored(bags, cells)
    low, high = (extreme.reduceat(cells, bags.offsets[:-1]) for extreme in (np.fmin, np.fmax))
    if (differs := np.flatnonzero(low < high)).size:
        both = np.array([low[differs[0]], high[differs[0]]])
        first, second = both if shown is None else shown[both.astype(int)]
        hint = f"; if ids restart in each task, add {column!r} to --bag" if what == "task" else ""
        raise InputError(
            f"Bag {quoted(bags.ids[differs[0]])} has more than one {what} in column {column!r}: "
            f"{quoted(first)} and {quoted(second)}{hint}."
        )
    if not optional and np.isnan(low).any():
        unit = "Bag" if bags.ids_given else "Counting from 0, data row"
        raise InputError(f"{unit} {listed(bags.ids[np.isnan(low)])} has no {what} in column {column!r}.")
    return low


def word_per_bag(bags: Bags, words: Coded, what: str, column: str) -> np.ndarray:
    """Like `number_per_bag`, for values of any type."""
    codes = np.where(words.codes < 0, np.nan, words.codes)
    return words.values[number_per_bag(bags, codes, what, column, shown=words.values).astype(int)]


def _note_similar_ids(source: Source, ids: np.ndarray) -> None:
    if ids.dtype == object:
        text = pl.Series(ids, dtype=pl.String)
        keys = text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
        if (similar := text.filter(keys.is_duplicated())).len():
            source.notes.append(f"The bag ids {listed(similar)} look alike, and were kept apart.")
