"""JSON Lines, and JSON arrays of objects."""

from __future__ import annotations

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bagwise.core.errors import InputError
from bagwise.io.formats.failures import reading_as
from bagwise.io.formats.frames import column_of, typed_source
from bagwise.io.formats.text_file import read_text
from bagwise.io.limits import MAX_COLUMNS, MAX_NESTING, check_count, check_expansion
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source

_SAMPLE_LINES = 200


def read_json(path: Path, options: ReadOptions) -> Source:
    """Read one JSON object a line, or an array of them. Nested objects give columns like ``cell.size``."""
    text = read_text(path, options.encoding)
    table: pl.DataFrame | None
    unit, numbers = "line", None
    if text.lstrip().startswith("["):
        with reading_as("JSON", path.name):
            records, unit = dict(enumerate(json.loads(text), 1)), "item"
        table = _table(records, unit, path.name, len(text))
    elif (table := _regular_table(text, path.name)) is None:
        records = _lines(text.split("\n"), path.name)
        table, numbers = _table(records, unit, path.name, len(text)), np.array(list(records))
    source = typed_source(path.name, table, options)
    source.row_numbers, source.unit = numbers, unit
    return source


def _regular_table(text: str, name: str) -> pl.DataFrame | None:
    """Let Polars read many flat lines with the same keys and types. It is twenty times faster than Python."""
    n_lines = text.count("\n") + (not text.endswith("\n"))
    if n_lines <= _SAMPLE_LINES or text.count("{") != n_lines:
        return None
    head = [line[0] for line in islice(re.finditer(r".*\n", text), _SAMPLE_LINES)]
    schema = _table(_lines(head, name), "line", name, len(text)).schema
    n_lists = schema.dtypes().count(pl.List(pl.Float64))
    # Polars would crash on deep nesting, and passes over keys that it was not told of.
    if text.count("[") != n_lists * n_lines or (
        n_lists and pl.Series([text]).str.contains(r"\[[^\]]*\[").item()
    ):
        return None
    check_expansion(name, len(text), 8 * len(schema) * n_lines)
    try:
        table = pl.read_ndjson(text.encode(), schema=schema)
    except pl.exceptions.PolarsError:
        return None
    in_words = sum(cells.str.count_matches(":").sum() for cells in table if cells.dtype == pl.String)
    n_nulls = sum(table.null_count().row(0))
    has_all_keys = not n_nulls or n_nulls == text.count('":null') + text.count('": null')
    is_whole = table.height == n_lines and text.count(":") - in_words == n_lines * table.width
    return table if has_all_keys and is_whole else None


def _lines(lines: list[str], name: str) -> dict[int, Any]:
    return {number: _parsed(line, number, name) for number, line in enumerate(lines, 1) if line.strip()}


def _table(records: dict[int, Any], unit: str, name: str, n_characters: int) -> pl.DataFrame:
    columns: dict[str, dict[int, Any]] = {}
    for row, (number, record) in enumerate(records.items()):
        if not isinstance(record, dict):
            raise InputError(f"{name}, {unit} {number}: this is not one JSON object.")
        _spread(record, "", row, columns, name, 1)
    check_count(name, len(columns), MAX_COLUMNS, "keys")
    check_expansion(name, n_characters, 8 * len(columns) * len(records))
    with reading_as("JSON", name):
        return pl.DataFrame({key: column_of(key, cells, len(records)) for key, cells in columns.items()})


def _parsed(line: str, number: int, name: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise InputError(f"{name}, line {number}: this is not one JSON object ({reason}).") from error


def _spread(
    record: dict[str, Any], prefix: str, row: int, columns: dict[str, Any], name: str, depth: int
) -> None:
    check_count(name, depth, MAX_NESTING, "levels of nesting")
    for key, value in record.items():
        if isinstance(value, dict):
            _spread(value, f"{prefix}{key}.", row, columns, name, depth + 1)
        elif value is not None:
            columns.setdefault(prefix + key, {})[row] = value
