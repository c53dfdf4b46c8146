"""Weka's ARFF in its plain, relational (one line per bag) and sparse forms."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bagwise.core.blocks import MAIN_VIEW
from bagwise.core.errors import InputError, listed
from bagwise.io.formats.arff_header import Attribute, default_labels, parse_header, split_values, unquoted
from bagwise.io.formats.pairs import pairs_matrix, split_pairs
from bagwise.io.formats.text_file import read_text
from bagwise.io.limits import check_expansion
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source

_WEIGHT = re.compile(r",\s*\{[0-9.eE+ ]+\}$")
_END_OF_ROW = 7e77
_FEWEST_FOR_POLARS = 20_000  # values
_SPARSE_VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,{}'"\s]+"""


def read_arff(path: Path, options: ReadOptions) -> Source:
    """Read any of the three forms. Weka's instance weights are not used."""
    lines = read_text(path, options.encoding).split("\n")
    relation, attributes, start = parse_header(lines, path.name)
    numbered = enumerate(map(str.strip, lines[start:]), start + 1)
    kept = [(number, line) for number, line in numbered if line[:1] not in ("", "%")]
    if not kept:
        raise InputError(f"{path.name} has no data rows.")
    rows = [line[:-30] + _WEIGHT.sub("", line[-30:]) if line[-1] == "}" else line for _, line in kept]
    source = Source(path.name, pl.DataFrame(), row_numbers=np.array([n for n, _ in kept]), unit="line")
    source.order = [each.name for attribute in attributes for each in attribute.inner or [attribute]]
    labels = default_labels(path, relation, attributes, options)
    source.defaults["label"] = labels
    if not labels and not options.target:
        source.notes.append(
            "No Mulan XML file beside it names the labels; use --labels-from FILE.xml or --label."
        )
    if any(attribute.inner for attribute in attributes):
        _read_relational(source, rows, attributes, labels, as_table=bool(options.category))
    elif rows[0].startswith("{"):
        _read_sparse(source, rows, attributes)
    else:
        source.table = _table(source, rows, attributes)
    if len(labels) == 1 and any(each.name == labels[0] and each.values for each in attributes):
        source.defaults["kind"] = "class"
    source.spare |= {attribute.name for attribute in attributes if attribute.type == "date"}
    return source


def _read_relational(
    source: Source, lines: list[str], attributes: list[Attribute], labels: list[str], *, as_table: bool
) -> None:
    place, bag = next((place, attribute) for place, attribute in enumerate(attributes) if attribute.inner)
    outer = [attribute for attribute in attributes if attribute is not bag]
    cells = _split(source, lines, len(attributes))
    bags = list(map(_instances, cells.pop(place)))
    facts = list(map(partial(_column, source), cells, outer))
    sizes = np.fromiter(map(len, bags), np.int64, len(bags))
    if not sizes.all():
        raise InputError(f"{source.cell(int(sizes.argmin()), bag.name)}: the bag is empty.")
    if place == 0 or outer[0].name in labels:
        facts.insert(0, pl.Series(bag.name, np.arange(1, len(bags) + 1)))
        source.order = list(dict.fromkeys([*source.names, bag.name]))
    elif twice := [name for name, count in Counter(facts[0].to_list()).items() if count > 1]:
        raise InputError(f"{source.name} has more than one line for bag {listed(twice)}.")
    assert source.row_numbers is not None
    index = np.repeat(np.arange(len(bags)), sizes)
    source.table, source.row_numbers = (
        pl.DataFrame({fact.name: fact for fact in facts})[index],
        source.row_numbers[index],
    )
    source.defaults["bag"], rows = [facts[0].name], list(chain.from_iterable(bags))
    as_table = as_table or any(fact.name not in labels for fact in facts[1:])
    if not as_table and (matrix := _number_matrix(rows, bag.inner)) is not None:
        source.blocks[MAIN_VIEW], source.block_columns[MAIN_VIEW] = matrix, [each.name for each in bag.inner]
    else:
        source.table = pl.DataFrame(
            {cells.name: cells for cells in (*source.table, *_table(source, rows, bag.inner))}
        )


def _instances(value: str) -> list[str]:
    """The rows of a bag, which may each end with a stray comma."""
    value = value.strip()
    rows = value[1:-1].split("\\n")
    if value[:1] not in ("'", '"') or value.count("\\") >= len(rows):  # it has other escapes
        rows = unquoted(value).split("\n") if value != "?" else []
    return [row for line in rows if (row := line.rstrip(", "))]


def _number_matrix(rows: list[str], attributes: list[Attribute]) -> np.ndarray | None:
    """The fast way, for numbers alone: parsed as one column, the values are the matrix row by row."""
    if not all(attribute.type == "numeric" for attribute in attributes):
        return None
    # After each row comes a value that no data has, which shows whether the row was complete.
    text = f",{_END_OF_ROW},".join([*rows, ""]).encode().translate(bytes.maketrans(b",", b"\n"))
    missing = ["?", " ?"] if b"?" in text else None
    with suppress(pl.exceptions.PolarsError, ValueError):
        column = pl.read_csv(
            text, has_header=False, schema={"value": pl.Float64}, null_values=missing, quote_char=None
        )
        values = column.to_series().to_numpy().reshape(len(rows), len(attributes) + 1)
        if (values[:, -1] == _END_OF_ROW).all():
            return values[:, :-1].copy()
    return None


def _table(source: Source, rows: list[str], attributes: list[Attribute]) -> pl.DataFrame:
    return pl.DataFrame(
        list(map(partial(_column, source), _split(source, rows, len(attributes)), attributes))
    )


def _split(source: Source, rows: list[str], width: int) -> list[Any]:
    """The values of each attribute, as written."""
    if len(rows) * width > _FEWEST_FOR_POLARS and (columns := _split_unquoted(rows, width)):
        return columns
    records = []
    for row, line in enumerate(rows):
        values = split_values(line.replace("\t", ",") if width > 1 and "," not in line else line)
        if values is not None and len(values) == width + 1 and not values[-1].strip():
            values.pop()
        if values is None or len(values) != width:
            problem = (
                "a quote is not closed"
                if values is None
                else f"there are {len(values)} values for {width} attributes"
            )
            raise InputError(f"{source.place(row)}: {problem}.")
        records.append(values)
    return list(zip(*records, strict=True))


def _split_unquoted(rows: list[str], width: int) -> list[pl.Series] | None:
    lines = pl.Series(rows)
    if lines.str.contains("['\"]").any() or (lines.str.count_matches(",", literal=True) != width - 1).any():
        return None
    schema = {str(place): pl.String for place in range(width)}
    table = pl.read_csv("\n".join(rows).encode(), has_header=False, schema=schema, quote_char=None)
    return table.select(pl.all().str.strip_chars().fill_null("")).get_columns()


def _column(source: Source, values: Sequence[str], attribute: Attribute) -> pl.Series:
    """Check the values against their declaration, and give them its type."""
    if attribute.type == "numeric":
        numbers = pl.Series(attribute.name, values, pl.String).cast(pl.Float64, strict=False)
        if not numbers.has_nulls():
            return numbers
    values = list(values)
    words = {value: None if value.strip() in ("?", "") else unquoted(value) for value in set(values)}
    cells = pl.Series(attribute.name, list(map(words.get, values)), pl.String)
    if attribute.type not in ("numeric", "nominal"):
        return cells
    if attribute.is_binary and set(words.values()) <= {"0", "1", None}:
        return cells.cast(pl.Float64)
    column = cells.cast(
        pl.Enum([*dict.fromkeys(attribute.values)]) if attribute.values else pl.Float64, strict=False
    )
    if column.null_count() > cells.null_count():
        row = (column.is_null() & cells.is_not_null()).arg_true()[0]
        expected = "a declared value" if attribute.values else "a number"
        raise InputError(f"{source.cell(row, attribute.name)}: {cells[row]!r:.60} is not {expected}.")
    return column


def _read_sparse(source: Source, lines: list[str], attributes: list[Attribute]) -> None:
    """A value that is left out is 0, or the first of the declared values."""
    pairs = split_pairs(
        source, pl.Series(lines), rf"[0-9]+\s+(?:{_SPARSE_VALUE})", r"\s+", around=(r"\{", r"\}")
    )
    if (beyond := pairs.filter(pl.col("index") >= len(attributes))).height:
        row, index, _ = beyond.row(0)
        raise InputError(
            f"{source.place(row)}: there is no attribute {index}; the last is {len(attributes) - 1}."
        )
    in_matrix = np.array([each.type == "numeric" or each.values == ["0", "1"] for each in attributes])
    check_expansion(source.name, sum(map(len, lines)), 16 * len(lines) * int((~in_matrix).sum()))
    columns = []
    for position in np.flatnonzero(~in_matrix):
        attribute, given = attributes[position], pairs.filter(pl.col("index") == position)
        cells = pl.repeat(repr(attribute.values[0]) if attribute.values else "?", len(lines), eager=True)
        columns.append(_column(source, cells.scatter(given["row"], given["value"]).to_list(), attribute))
    source.table = pl.DataFrame(columns)
    if in_matrix.any():
        pairs = pairs.filter(in_matrix[pairs["index"].to_numpy()])
        numbers = pairs["value"].str.strip_chars("'\"").replace("?", None)
        matrix = pairs_matrix(source, pairs.with_columns(numbers), len(lines), len(attributes))
        source.blocks[MAIN_VIEW] = matrix if in_matrix.all() else matrix[:, np.flatnonzero(in_matrix)]
        source.block_columns[MAIN_VIEW] = [
            each.name for each, kept in zip(attributes, in_matrix, strict=True) if kept
        ]
