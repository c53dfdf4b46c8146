"""Tables whose columns have types: data frames and Parquet."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from bagwise.core.errors import InputError
from bagwise.io.formats.failures import reading_as
from bagwise.io.limits import check_expansion
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source, folded


def read_frame(frame: Any) -> Source:
    """Take a data frame of any library. A named pandas index counts as columns."""
    if isinstance(frame, pl.DataFrame):
        return typed_source("The data frame", frame, ReadOptions())
    with reading_as("a table", "The data frame"):
        if nw.dependencies.is_pandas_dataframe(frame) and any(frame.index.names):
            frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
        columns = list(nw.from_native(frame, eager_only=True).iter_columns())
        source = typed_source("The data frame", pl.DataFrame(map(_to_polars, columns)), ReadOptions())
    source.named = any(isinstance(column.name, str) for column in columns)
    return source


def read_parquet(path: Path, options: ReadOptions) -> Source:
    """Read a Parquet file."""
    return typed_source(path.name, parquet_frame(path), options)


def parquet_size(path: Path) -> int:
    """The number of rows in a Parquet file, which its footer states."""
    with reading_as("Parquet", path.name):
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        n_rows = scan.select(pl.len()).collect().item()
        check_expansion(path.name, path.stat().st_size, n_rows * len(scan.collect_schema()))
    return n_rows


def parquet_frame(
    path: Path, rows: slice | None = None, columns: Container[str] | None = None
) -> pl.DataFrame:
    """Some or all of a Parquet file. Columns that it does not have are passed over."""
    rows = rows or slice(0, parquet_size(path))
    with reading_as("Parquet", path.name):
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)[rows]
        if columns is not None:
            wanted = [place for place, name in enumerate(scan.collect_schema()) if folded(name) in columns]
            scan = scan.select(pl.nth(wanted))
        frame = scan.collect()
    if frame.width and frame.height != rows.stop - rows.start:
        raise InputError(f"{path.name} has changed since it was first read.")
    return frame


def column_of(name: str, cells: dict[int, Any], n_rows: int) -> pl.Series:
    """A column from Python values by row, in the narrowest type that holds them all."""
    values, types = [cells.get(row) for row in range(n_rows)], set(map(type, cells.values()))
    if list in types:
        lists = [value if value is None or isinstance(value, list) else [value] for value in values]
        items = {type(item) for value in lists for item in value or ()}
        if items <= {int, float, type(None)} and items:
            return pl.Series(name, lists, pl.List(pl.Float64), strict=False)
        if items & {list, dict}:
            return pl.Series(name, [None] * n_rows, pl.List(pl.String))
        return pl.Series(name, [value and list(map(str, value)) for value in lists], pl.List(pl.String))
    if types == {bool} or types == {str} or (types == {int} and max(map(abs, cells.values())) < 2**63):
        return pl.Series(name, values)
    if types <= {int, float} and float in types:
        return pl.Series(name, values, pl.Float64, strict=False)
    return pl.Series(name, [None if value is None else str(value) for value in values], pl.String)


def _to_polars(column: nw.Series) -> pl.Series:
    name = str(column.name)
    if (values := column.to_numpy()).dtype.kind in "biufM" and column.dtype != nw.Categorical:
        values = values.astype("datetime64[us]") if values.dtype.kind == "M" else values
        return pl.Series(name, values, nan_to_null=True)
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    present = {
        row: cell.tolist() if hasattr(cell, "tolist") else cell
        for row, (cell, null) in enumerate(cells)
        if not null
    }
    series = column_of(name, present, len(column))
    return (
        series.cast(pl.String).cast(pl.Categorical) if column.dtype in (nw.Categorical, nw.Enum) else series
    )


def typed_source(name: str, table: pl.DataFrame, options: ReadOptions) -> Source:
    """A column that holds a vector of numbers in every row, such as an embedding, becomes a matrix."""
    source = Source(name, table, typed=True)
    for column in table:
        if (matrix := _as_matrix(column)) is not None and column.name not in (
            source.find(options.label) or ()
        ):
            source.blocks[column.name] = matrix
            source.block_columns[column.name] = [
                f"{column.name}[{number}]" for number in range(matrix.shape[1])
            ]
    if not source.blocks:
        return source
    rest = pl.DataFrame([column for column in table if column.name not in source.blocks])
    order = [*rest.columns, *(name for names in source.block_columns.values() for name in names)]
    return replace(source, table=rest, order=order, sets=dict(source.block_columns))


def _as_matrix(column: pl.Series) -> np.ndarray | None:
    dtype = column.dtype
    if not isinstance(dtype, pl.List | pl.Array) or not dtype.inner.is_float() or column.has_nulls():
        return None
    if isinstance(dtype, pl.List):
        lengths = column.list.len()
        if lengths.n_unique() != 1 or not lengths[0]:
            return None
        column = column.list.to_array(lengths[0])
    return column.to_numpy(writable=True)
