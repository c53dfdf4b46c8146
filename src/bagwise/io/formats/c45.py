"""Files that end in .data or .test: C4.5's, with a .names file beside them, or the MILL toolbox's."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from bagwise.core.blocks import MAIN_VIEW
from bagwise.core.errors import InputError
from bagwise.io.formats import suffix_of
from bagwise.io.formats.delimited import parse_delimited
from bagwise.io.formats.pairs import pairs_matrix, split_pairs
from bagwise.io.formats.text_file import read_text
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source

_MILL_START = r"^\s*([^,\s]+)[,\s]+([^,\s]+)[,\s]+([^,\s:]+)(?:[,\s]+|$)"
_MILL_PAIR = r"[0-9]+:[^,\s:]+"


def read_data_file(path: Path, options: ReadOptions) -> Source:
    """Read either form, or else a plain table."""
    lines = pl.Series([read_text(path, options.encoding)]).str.split("\n").explode().fill_null("")
    if lines.head(20).str.contains(rf"{_MILL_START}{_MILL_PAIR}([,\s]+{_MILL_PAIR})*[,\s]*$").any():
        return _read_mill(path.name, lines)
    names_file = path.with_name(path.name[: path.name.lower().rindex(suffix_of(path))] + ".names")
    declared = _declarations(read_text(names_file, options.encoding)) if names_file.is_file() else {}
    options = replace(options, encoding=None)
    if not declared:
        lines = lines.str.replace(r"^\|.*", "")
        return parse_delimited(lines.str.join("\n").item().encode(), path.name, options)
    text = lines.str.replace(r"\|.*", "").str.replace(r"\.\s*$", "").str.join("\n").item()
    source = parse_delimited(text.encode(), path.name, ReadOptions(header=False, category="*"))
    return _named(source, declared, names_file.name)


def _declarations(text: str) -> dict[str, str]:
    """Each attribute with its type or values. Empty if the file is prose, as many .names files are."""
    entries = [entry.strip() for entry in re.split(r"\.(?:\s|$)", re.sub(r"\|.*", "", text)) if entry.strip()]
    if len(entries) < 2 or ":" in entries[0] or not all(entry.count(":") == 1 for entry in entries[1:]):
        return {}
    parts = (entry.split(":") for entry in entries[1:])
    declared = {name.strip(): kind.strip() for name, kind in parts}
    # C5.0 names the class attribute first; C4.5 lists the classes, and puts them last in each row.
    label = entries[0] if entries[0] in declared else "class" if "class" not in declared else "label"
    return declared | {label: "class"}


def _named(source: Source, declared: dict[str, str], names_file: str) -> Source:
    if source.table.width not in (len(declared), len(declared) - 1):
        raise InputError(
            f"{source.name} has {source.table.width} columns, but {names_file} declares {len(declared)}."
        )
    source.table.columns = list(declared)[: source.table.width]
    source.named = True
    kinds = {name: declared[name] for name in source.table.columns}
    discrete = [
        name
        for name, kind in kinds.items()
        if not re.fullmatch(r"continuous.*|[01], ?[01]|class", kind, re.S)
    ]
    source.table = source.table.with_columns(
        source.table[name].replace("?", None).cast(pl.Categorical) for name in discrete
    )
    source.defaults = {
        "label": [name for name in kinds if kinds[name] == "class"],
        "kind": "class",
        "ignore": [name for name in kinds if kinds[name] in ("ignore", "label")],
    }
    # Multi-instance files start with the names of the bag and of the instance.
    first = source.table.columns[:2]
    if (
        discrete[:2] == first
        and source.table[first[0]].n_unique() < source.table[first[-1]].n_unique() == source.n_rows
    ):
        source.defaults["bag"], source.facts = first[:1], (first[1],)
        source.spare.add(first[1])
    return source


def _read_mill(name: str, lines: pl.Series) -> Source:
    """Each line is an instance name, a bag name, a label, and pairs of an index from 1 and a value."""
    used = ~lines.str.contains(r"^\s*(#|$)")
    lines, columns = lines.filter(used), ["instance", "bag", "label"]
    table = lines.str.extract_groups(_MILL_START).struct.rename_fields(columns).struct.unnest()
    source = Source(
        name,
        table,
        order=columns,
        named=False,
        open_ended=True,
        unit="line",
        row_numbers=np.flatnonzero(used) + 1,
    )
    if table["label"].has_nulls():
        row = table["label"].is_null().arg_true()[0]
        raise InputError(f"{source.place(row)}: an instance name, a bag name and a label must come first.")
    pairs = split_pairs(source, lines.str.replace(_MILL_START, ""), _MILL_PAIR, ":")
    if (zero := pairs.filter(pl.col("index") == 0)).height:
        raise InputError(f"{source.place(zero[0, 'row'])}: there is an index 0, but indices count from 1.")
    width = int(pairs["index"].to_numpy().max(initial=0))
    source.blocks[MAIN_VIEW] = pairs_matrix(
        source, pairs.with_columns(pl.col("index") - 1), len(lines), width
    )
    source.defaults, source.facts, source.spare = (
        {"bag": ["bag"], "label": ["label"]},
        ("instance",),
        {"instance"},
    )
    return source
