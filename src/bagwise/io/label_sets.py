"""Reads several labels per bag: from a column for each, or from one column of lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from bagwise.core.bags import Bags
from bagwise.core.errors import InputError, quoted
from bagwise.io.grouping import number_per_bag
from bagwise.io.limits import check_expansion
from bagwise.io.source import Source
from bagwise.io.spellings import as_text, read_classes, word_key

_MARKS = dict.fromkeys(("1", "yes", "y", "true", "t", "x", "✓"), 1.0) | dict.fromkeys(
    ("0", "-1", "no", "n", "false", "f"), 0.0
)
_TAG = r"""[^,;|\[\]"]+"""


def label_matrix(
    source: Source, bags: Bags, names: list[str], known: Sequence[str]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Bags by labels, with NaN for unknown; and the names of the labels."""
    if len(names) == 1 and not _holds_marks(source, names[0]):
        columns = _from_lists(source, names[0], known)
    else:
        columns = {name: _marks(source, name) for name in names}
    Y = np.column_stack(
        [number_per_bag(bags, columns[name], "value", name, optional=True) for name in columns]
    )
    if np.isnan(Y).any() and (Y == 1).any() and not (Y == 0).any():
        source.notes.append("No label is ever marked absent, so blank labels were read as absent.")
        Y = np.nan_to_num(Y)
    return Y, tuple(columns)


def holds_lists(source: Source, name: str) -> bool:
    """Whether text such as "sea, sky" is a list of labels, and not the name of one class.

    It is if each of its parts is also another cell's only one, or if longer cells reuse the parts of others.
    """
    cells = [frozenset(tags) - {""} for tags in _tags(source.tally(name)[0].str.to_lowercase()).to_list()]
    several = {tags for tags in cells if len(tags) > 1}
    alone = {tag for tags in cells if len(tags) == 1 for tag in tags}
    uses = Counter(tag for tags in several for tag in tags)
    all_recur = [tags for tags in several if all(uses[tag] > 1 for tag in tags)]
    return any(tags <= alone for tags in several) or len(set(map(len, all_recur))) > 1


def _tags(cells: pl.Series) -> pl.Series:
    parts = as_text(cells).fill_null("").str.extract_all(_TAG)
    return parts.list.eval(pl.element().str.strip_chars(" '"))


def _holds_marks(source: Source, name: str) -> bool:
    if source.column(name).dtype == pl.List:
        return False
    return all(word_key(str(word)) in _MARKS for word in read_classes(source, name).values)


def _marks(source: Source, name: str) -> np.ndarray:
    cells = source.column(name)
    if cells.dtype.is_numeric() and (((values := cells.to_numpy()) == 0) | (values == 1)).all():
        return values.astype(np.float64)
    words, codes = read_classes(source, name)
    keys = [word_key(str(word)) for word in words]
    if strays := [number for number, key in enumerate(keys) if key not in _MARKS]:
        raise InputError(
            f"{source.cell(int(np.argmax(codes == strays[0])), name)}: {quoted(words[strays[0]]):.60} is not "
            "0, 1, yes, no or blank, as each of several labels must be; for shares, use --proportion."
        )
    if {"-1", "0"} <= set(keys):
        raise InputError(
            f"Column {name!r} of {source.name} holds both -1 and 0; write 0 for absent, blank for unknown."
        )
    return np.array([*(_MARKS[key] for key in keys), np.nan])[codes]


def _from_lists(source: Source, name: str, known: Sequence[str]) -> dict[str, np.ndarray]:
    """One 0/1 column per label, from cells such as ["sea", "sky"] or "sea; sky"."""
    lists = source.column(name)
    if lists.dtype != pl.List:
        lists = _tags(lists)
    pairs = lists.to_frame("tag").with_row_index().explode("tag")
    tags, codes = read_classes(Source(source.name, pairs, typed=True, notes=source.notes), "tag", known)
    label_names = list(known) or sorted(map(str, tags))
    if not label_names:
        raise InputError(f"Column {name!r} of {source.name} holds no label.")
    check_expansion(f"Column {name!r}", 8 * len(pairs), len(lists) * len(label_names))
    position = {str(tag): number for number, tag in enumerate(tags)}
    rows, blank = pairs["index"].to_numpy(), np.where(lists.is_null().to_numpy(), np.nan, 0.0)
    columns = {label: blank.copy() for label in label_names}
    for label, column in columns.items():
        column[rows[codes == position.get(label, -2)]] = 1
    return columns
