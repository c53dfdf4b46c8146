"""Joins a second table, with one row per bag, to the rows of the first."""

from __future__ import annotations

from itertools import product

import numpy as np
import polars as pl

from bagwise.core.errors import InputError, listed
from bagwise.io.grouping import read_bag_ids
from bagwise.io.numbers import holds_single_values
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source, folded
from bagwise.io.spellings import as_text, joined_text

_ENDING, _FOLDERS = r"\.[A-Za-z][A-Za-z0-9]{0,4}$", r"^.*/"


def join_labels(source: Source, second: Source, options: ReadOptions) -> ReadOptions:
    """Add the columns of `second` to `source`, and return the options with the label columns by name."""
    bag = source.require(source.defaults.get("bag") if options.bag is None else options.bag, "bag")
    bag = bag or _shared_column(source, second)
    if not second.named:  # its positions must not be taken for those of the first table
        second.table.columns = [f"label {name}" for name in second.table.columns]
    ids = read_bag_ids(source, bag)
    wanted = pl.Series(ids.values).cast(pl.String)
    key, wanted, given = _matching_key(source, second, bag, wanted, options)

    rest = [column for column in second.table if column.name not in key]
    position: dict[str | None, int] = {}
    for row, name in enumerate(given):
        first = position.setdefault(name, row)
        if first != row and name is not None and second.table.row(first) != second.table.row(row):
            raise InputError(f"{second.name} has rows that disagree for bag {name!r}.")
    rows = np.array([position.get(name, -1) for name in wanted])
    if (rows < 0).any():
        raise InputError(f"{second.name} has no row for bag {listed(ids.values[rows < 0])} of {source.name}.")

    role = options.target or "label"
    names = (
        second.require(getattr(options, role), role)
        if options.target
        else _label_columns(second, rest, options)
    )
    if (unused := given.filter(~given.is_in(wanted.implode()))).len():
        message = f"{source.name} has no rows for bag {listed(unused)} of {second.name}."
        if role != "label" or options.kind == "shares":
            raise InputError(message)
        source.notes.append(message)
    added = [
        name
        for name in second.table.columns
        if name in names or (name not in key and not source.find([name]))
    ]
    source.add([second.table[name].gather(rows[ids.codes]) for name in added])
    source.elsewhere |= dict.fromkeys(added, (second, rows[ids.codes]))
    source.notes += [f"{second.name}: {note}" for note in second.notes]
    source.defaults.pop("kind", None)
    return options.but({"bag": bag, role: names})


def _shared_column(source: Source, second: Source) -> list[str]:
    shared = [name for name in source.names if source.named and second.named and second.find([name])]
    if len(shared) != 1:
        raise InputError(f"Name the column of {source.name} that holds the bag ids with --bag.")
    return shared


def _matching_key(
    source: Source, second: Source, bag: list[str], ids: pl.Series, options: ReadOptions
) -> tuple[list[str], pl.Series, pl.Series]:
    """The key columns of `second`, and the ids of both tables in the form in which most of them agree."""
    if options.key is not None:
        keys = [second.require(options.key, "key")]
    elif source.named and second.named and (same := second.find(bag)):
        keys = [same]
    else:
        keys = [[column.name] for column in second.table if holds_single_values(column)]
    forms = [form for form in _forms(source, ids) if form.is_unique().all()]
    best, most = None, 0
    for key in keys:
        for own, given in product(forms, _forms(source, joined_text(second, key))):
            if (matched := own.is_in(given.implode()).sum()) > most:
                best, most = (key, own, given), int(matched)
        if most == len(ids):
            break
    if best is None:
        raise InputError(
            f"{second.name} has no row for bag {listed(ids)} of {source.name}; "
            "if another of its columns holds the bag ids, name it with --key."
        )
    return best


def _forms(source: Source, names: pl.Series) -> list[pl.Series]:
    """People write the name of a file with or without its ending and its folders."""
    if source.defaults.get("bag") != ["file"]:
        return [names]
    names = names.str.replace_all("\\", "/", literal=True).str.strip_prefix("./")
    forms = [names, names.str.replace(_ENDING, "")]
    return [*forms, *(form.str.replace(_FOLDERS, "") for form in forms)]


def _label_columns(second: Source, rest: list[pl.Series], options: ReadOptions) -> list[str]:
    used = {
        name for part in options.mentioned() if isinstance(part, str) for name in second.find([part]) or ()
    }
    columns = [column for column in rest if column.name not in used]
    columns = [column for column in columns if folded(column.name) in ("label", "labels", "class")] or columns
    marks = all(holds_single_values(column) and as_text(column).is_in(["0", "1"]).all() for column in columns)
    if len(columns) > 1 and not marks:
        raise InputError(
            f"Say which of the columns {listed(column.name for column in columns)} of {second.name} holds "
            "the labels, with --label, --proportion or --count."
        )
    return [column.name for column in columns]
