"""Finds the features of a layout in another file: by name if both have names, or else by position."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from bagwise.core.blocks import block_kind
from bagwise.core.errors import InputError, listed
from bagwise.io.features import Features, kept_blocks, plain_numbers
from bagwise.io.identifiers import is_named_like_id
from bagwise.io.layout import Layout
from bagwise.io.numbers import read_numbers
from bagwise.io.source import Source, folded, is_position
from bagwise.io.spellings import read_categories


def features_like(source: Source, layout: Layout, taken: set[str]) -> tuple[Features, dict[str, Any]]:
    """The layout's table and blocks from this file, with the names and types that they had in training."""
    features, wanted, taken = Features(), layout["features"], taken | source.spare
    by_name = (layout["named"] and source.named) or {*wanted} <= {*source.table.columns}
    found = _by_name(source, wanted) if by_name else _by_position(source, taken, len(wanted))
    plain = plain_numbers(source, [name for name in found if name in source.table])
    for name, own in zip(wanted, found, strict=True):
        if name in layout["categories"]:
            column = read_categories(source, own, layout["categories"][name], exact=name in layout["exact"])
        else:
            column = plain[own] if own in plain else _numbers(source, own)
        features.columns[name] = column
    features.origins = dict(zip(wanted, found, strict=True))
    taken = taken | set(found)
    ids = set(map(folded, layout.get("ids", ())))
    others = [name for name in source.table.columns if name not in taken]
    features.left_out = {name: "id" for name in others if folded(name) in ids or _is_id(source, name)}
    kept, blocks = kept_blocks(source, taken) if layout["blocks"] else {}, {}
    for view, like in layout["blocks"].items():
        if kept or like["kind"] != "numeric":
            blocks[view] = _block_like(source, kept, view, like), like["names"]
        else:
            named = like["names"] and source.named
            found = (
                _by_name(source, like["names"]) if named else _by_position(source, taken, like["shape"][0])
            )
            blocks[view] = np.column_stack([read_numbers(source, name) for name in found]), like["names"]
            features.origins |= {name: name for name in found}
    return features, blocks


def _numbers(source: Source, name: str) -> pl.Series:
    cells = source.column(name)
    return (
        cells.to_physical().cast(pl.Float64)
        if cells.dtype.is_temporal()
        else pl.Series(read_numbers(source, name))
    )


def _is_id(source: Source, name: str) -> bool:
    return is_named_like_id(name, source.table[name])


def _by_name(source: Source, wanted: list[str]) -> list[str]:
    present = set(source.names)
    found = {
        name: [name] if name in present else not is_position(name) and source.find([name]) for name in wanted
    }
    if absent := [name for name, own in found.items() if not own or len(own) > 1]:
        raise InputError(f"{source.name} has no column {listed(absent, 10)}, which the model needs.")
    return [own[0] for own in found.values() if own]


def _by_position(source: Source, taken: set[str], width: int) -> list[str]:
    free = [name for name in source.table.columns if name not in taken and not _is_id(source, name)]
    for view, block in list(source.blocks.items())[:1]:
        if block.ndim != 2:
            raise InputError(f"{source.name} holds {block_kind(block)} data, but the model needs a table.")
        free = [
            name
            for name in source.block_columns.get(view) or map(str, range(block.shape[1]))
            if name not in taken
        ]
    if len(free) != width:
        raise InputError(f"{source.name} has {len(free)} features, but the model needs {width}.")
    source.notes.append("One of the files does not name its features, so they were matched by position.")
    return free


def _block_like(source: Source, blocks: dict[str, Any], view: str, like: Layout) -> Any:
    own = next(iter(blocks)) if len(blocks) == 1 else view
    if own not in blocks:
        raise InputError(f"{source.name} has no {like['kind']} data {view!r}, which the model needs.")
    block, names = blocks[own]
    if names and like["names"] and names != like["names"]:
        position = {name: number for number, name in enumerate(source.block_columns[own])}
        block = source.blocks[own][:, [position[name] for name in _by_name(source, like["names"])]]
    elif source.open_ended and like["kind"] == "numeric":
        block = sparse.csr_array(block)
        block.resize(block.shape[0], like["shape"][0])
    if block_kind(block) != like["kind"] or list(block.shape[1:]) != like["shape"]:
        has, needs = (" x ".join(map(str, shape)) or "raw" for shape in (block.shape[1:], like["shape"]))
        raise InputError(
            f"{source.name} has {has} {block_kind(block)} features, but the model needs {needs} "
            f"{like['kind']} features."
        )
    return block
