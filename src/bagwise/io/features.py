"""Decides which columns are features and of what type, and makes the blocks."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
import polars as pl

from bagwise.core.bags import Bags
from bagwise.core.blocks import MAIN_VIEW, Block, as_block
from bagwise.core.errors import InputError, listed
from bagwise.io.grouping import Roles, stored
from bagwise.io.identifiers import counters, is_named_like_id, names_rows
from bagwise.io.matrices import by_rows
from bagwise.io.numbers import MISSING, holds_single_values, mostly_numbers, parse_numbers, refuse_stray
from bagwise.io.source import Source, is_position
from bagwise.io.spellings import as_text, read_categories

_ADVICE = {
    "id": "only names or numbers the rows, so it is a feature only if --feature names it",
    "date": "holds dates or times, and is a feature only if --feature names it",
    "prose": "holds free text, and is used only if --text names it",
    "nested": "holds lists or objects, and was left out",
    "empty": "is empty, and was left out",
}


@dataclass
class Features:
    """The table's features in the file's order of rows, and what became of its other columns."""

    columns: dict[str, pl.Series] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)  # the file's own names, where they differ


def choose_features(source: Source, bags: Bags, roles: Roles, taken: set[str]) -> Features:
    """Type every column of the table that has no other role, and leave out those that are no features."""
    asked, features = {*roles["feature"], *roles["category"]}, Features()
    free = [name for name in source.table.columns if name in asked or name not in taken]
    features.left_out = {name: "spare" for name in free if name in source.spare and name not in asked}
    free = [name for name in free if name not in features.left_out]
    plain = plain_numbers(source, free)
    plain |= {name: read_categories(source, name, exact=True) for name in roles["category"]}
    for name in free:
        cells = source.table[name]
        reason = None if name in asked else _reason_against(cells, bags)
        column = reason or (plain[name] if name in plain else _typed(source, bags, cells, name in asked))
        if isinstance(column, str):
            features.left_out[name] = column
        else:
            features.columns[name] = column
    numbers = {
        name: cells
        for name, cells in features.columns.items()
        if name not in asked and cells.dtype.is_float()
    }
    for name in counters(pl.DataFrame(numbers), bags):
        features.left_out[name] = "id"
        del features.columns[name]
    for reason, words in _ADVICE.items():
        if names := [name for name, why in features.left_out.items() if why == reason]:
            source.notes.append(f"Column {listed(names)} {words}.")
    return features


def plain_numbers(source: Source, names: list[str]) -> dict[str, pl.Series]:
    """Those of these columns that hold nothing but plain numbers, converted together for speed."""
    schema, tidy = source.table.schema, source.decimal_marks != {","}
    floats = {name: source.table[name] for name in names if schema[name] in (pl.Float32, pl.Float64)}
    others = pl.DataFrame(
        source.table[name]
        for name in names
        if name not in floats
        and (schema[name].is_numeric() or schema[name] == pl.Boolean or (tidy and schema[name] == pl.String))
    )
    return floats | _wholly_numbers(pl.DataFrame([others[name] for name in _wholly_numbers(others.head(10))]))


def _wholly_numbers(table: pl.DataFrame) -> dict[str, pl.Series]:
    pairs = zip(table, table.cast(pl.Float64, strict=False), strict=True) if table.width else ()
    return {old.name: new for old, new in pairs if old.null_count() == new.null_count()}


def with_views(
    bags: Bags,
    table: dict[str, pl.Series],
    texts: dict[str, pl.Series],
    blocks: dict[str, Any],
    *,
    passing: bool,
) -> Bags:
    """Fill the bags. `blocks` holds each of the file's own blocks with the names of its columns."""
    views = {view: (stored(bags, as_block(block)[0]), names) for view, (block, names) in blocks.items()}
    if table:
        frame = stored(bags, pl.DataFrame([cells.alias(name) for name, cells in table.items()]))
        views["table" if MAIN_VIEW in views else MAIN_VIEW] = (_table_block(frame, passing), list(table))
    for name, cells in texts.items():
        text = stored(bags, as_text(cells).fill_null("")).to_numpy(writable=True)
        views[f"{name} text" if name in views else name] = (text, [name])
    if len(views) == 1:
        views = {MAIN_VIEW: next(iter(views.values()))}
    return replace(
        bags,
        blocks={view: block for view, (block, _) in views.items()},
        columns={view: tuple(names) for view, (_, names) in views.items() if names},
    )


def kept_blocks(source: Source, taken: set[str]) -> dict[str, Any]:
    """The file's matrices without the columns that have another role, each with the names of the rest."""
    kept: dict[str, Any] = {}
    for view, block in source.blocks.items():
        names = source.block_columns.get(view)
        if names is not None:
            dropped = [position for position, name in enumerate(names) if name in taken]
        else:
            dropped = [int(name) for name in taken if is_position(name) and block.ndim == 2 and not kept]
        if view in taken or (dropped and len(dropped) == block.shape[1]):
            continue
        if dropped:
            block = block[:, np.delete(np.arange(block.shape[1]), dropped)]
        kept[view] = (block, names and [name for name in names if name not in taken])
    return kept


def _reason_against(cells: pl.Series, bags: Bags) -> str | None:
    if cells.null_count() == len(cells):
        return "empty"
    if cells.dtype.is_temporal():
        return "date"
    if not cells.dtype.is_numeric() and not holds_single_values(cells):
        return "nested"
    return "id" if is_named_like_id(cells.name, cells, len(bags)) else None


def _typed(source: Source, bags: Bags, cells: pl.Series, asked: bool) -> pl.Series | str:
    """A column as numbers or categories, or the reason to leave it out."""
    name = cells.name
    if cells.dtype.is_temporal():
        return cells.to_physical().cast(pl.Float64)
    distinct, _ = source.tally(name)
    # Most columns that come this far are categories, which their few distinct words show.
    if cells.dtype == pl.String and distinct.str.contains(r"(?i)\d|^\s*(true|false|[+-]?inf)").any():
        values, stray = parse_numbers(source, cells)
        if not stray.any():
            return values
        if mostly_numbers(values, stray):
            refuse_stray(source, name, stray, f"correct it, or pass --category {name!r} or --ignore {name!r}")
    if not asked and as_text(distinct).str.to_lowercase().is_in(MISSING).all():
        return "empty"
    if not asked and names_rows(cells, len(distinct), bags):
        spaces = cells.drop_nulls().head(1000).cast(pl.String).str.count_matches(r"\s+").to_numpy()
        return "prose" if spaces.mean() >= 3 else "id"
    return read_categories(source, name, exact=cells.dtype != pl.String)


def _table_block(frame: pl.DataFrame, passing: bool) -> Block:
    if pl.String not in frame.dtypes:
        return by_rows(frame, passing=passing)
    return pl.DataFrame(
        cells.fill_nan(None) if cells.dtype.is_float() and cells.is_nan().any() else cells for cells in frame
    )


def refuse_no_features(source: Source, features: Features) -> NoReturn:
    """Explain why nothing is left to learn from."""
    reasons = [f"; {name!r} {_ADVICE[why]}" for name, why in features.left_out.items() if why in _ADVICE]
    raise InputError(f"{source.name} has no column left to use as a feature{''.join(reasons[:3])}.")
