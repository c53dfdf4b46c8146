"""Reads what is known about each bag: a class, a number or several labels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bagwise.core.bags import Bags
from bagwise.core.dataset import Dataset, Kind
from bagwise.core.errors import InputError, listed, quoted
from bagwise.io.grouping import number_per_bag, word_per_bag
from bagwise.io.label_sets import holds_lists, label_matrix
from bagwise.io.numbers import mostly_numbers, parse_numbers, read_numbers, refuse_stray
from bagwise.io.source import Source
from bagwise.io.spellings import read_classes, word_key

_MOST_GRADES = 20
_PADDED = r"^\s*0[0-9]+\s*$"


def require_kind(data: Dataset) -> Kind:
    """Return the kind of problem, or raise the error that asks the user for it."""
    if data.y is None:
        raise InputError("The data has no labels; name their column with --label, --proportion or --count.")
    if data.kind is None:
        raise InputError(_question(data.label_names[0], data.y))
    return data.kind


def read_labels(source: Source, bags: Bags, names: list[str], kind: Any, known: Mapping[str, Any]) -> Dataset:
    """Attach the labels in these columns. The kind stays None where the values allow several."""
    cells = source.column(names[0])
    name = names[0]
    if kind is None and len(names) == 1 and cells.dtype != pl.List:
        is_plain = cells.dtype.is_numeric() or cells.dtype == pl.String
        kind = _inferred_kind(source, name, len(bags)) if is_plain else "class"
        if kind == "class" and cells.dtype == pl.String and holds_lists(source, name):
            kind = "labels"
            source.notes.append(
                f"Column {name!r} was read as lists of labels; --kind class takes each cell whole."
            )
    if len(names) > 1 or kind == "labels" or cells.dtype == pl.List:
        if kind not in (None, "labels"):
            raise InputError(f"--kind {kind} takes one column of single values, not {listed(names)}.")
        Y, label_names = label_matrix(source, bags, names, known.get("label_names", ()))
        return Dataset(bags, Y, label_names, "labels")
    if kind == "class":
        y = word_per_bag(bags, read_classes(source, name, known.get("classes", ())), "label", name)
        return Dataset(bags, y, (name,), kind)
    y = number_per_bag(bags, read_numbers(source, name), "label", name)
    if not np.isfinite(y).all():
        raise InputError(f"Bag {listed(bags.ids[~np.isfinite(y)])} has an infinite label in column {name!r}.")
    if kind is None:
        y = y.astype(np.int64) if (y == y.round()).all() and np.abs(y).max() < 2**53 else y
        source.notes.append(_question(name, y))
    return Dataset(bags, y, (name,), kind)


def with_positive(data: Dataset, positive: Any) -> Dataset:
    """Record the class that the user calls positive, spelled as in the data."""
    if positive is None or data.y is None:
        return data
    if data.kind == "shares":
        classes = np.array(data.label_names) if data.truth is None else _present(data.truth)
    elif data.kind in ("class", None):
        classes = np.unique(data.y)
    else:
        raise InputError(f"--positive names a class, but the labels are of kind {data.kind!r}.")
    wanted = word_key(str(positive)).removesuffix(".0").removeprefix("+")
    matches = [value for value in classes.tolist() if str(value) == str(positive)] or [
        value for value in classes.tolist() if word_key(str(value)).removeprefix("+") == wanted
    ]
    if not matches:
        raise InputError(f"--positive is {quoted(positive)}, but the classes are {listed(classes)}.")
    return replace(data, positive=matches[0], kind=data.kind or "class")


def _present(values: np.ndarray) -> np.ndarray:
    return np.array(sorted(set(values.tolist()) - {None}))


def _inferred_kind(source: Source, name: str, n_bags: int) -> Kind | None:
    cells = source.column(name)
    words = cells.rle().struct.field("value").alias(name)
    if words.dtype == pl.String and (
        not words.str.contains("[0-9]").any() or words.str.contains(_PADDED).any()
    ):
        return "class"
    values, stray = parse_numbers(source, cells)
    distinct = values.drop_nulls().unique().to_numpy()
    if stray.any():
        if mostly_numbers(values, stray) and len(distinct) > 1:
            refuse_stray(source, name, stray, "correct it, or pass --kind class if it is a class")
        return "class"
    if (distinct == distinct.round()).all():
        if len(distinct) <= 2:
            return "class"
        # Classes are numbered without gaps, and each has several bags.
        gaps = np.ptp(distinct) >= len(distinct)
        return "number" if len(distinct) > _MOST_GRADES and (gaps or 2 * len(distinct) > n_bags) else None
    return None if distinct.min() >= 0 and distinct.max() <= 1 else "number"


def _question(name: str, y: np.ndarray) -> str:
    if y.dtype.kind == "f":
        return (
            f"Column {name!r} holds fractions between 0 and 1; pass --kind shares if each is the share of a "
            "class among the bag's rows, or --kind number to predict it as a number."
        )
    return (
        f"Column {name!r} holds {len(np.unique(y))} whole numbers from {y.min()} to {y.max()}; "
        "pass --kind class if they name classes, or --kind number if they are amounts or grades."
    )
