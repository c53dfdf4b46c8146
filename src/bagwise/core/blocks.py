"""Blocks: the kinds of rows that a bag can hold.

======= ==========================================================================
numeric a 2-D float32 or float64 array, dense or CSR; NaN is a missing value
table   a Polars frame with at least one column of categories; null is missing
text    a 1-D object array of strings
image   a 1-D object array of photographs, each an RGB uint8 array of any size
tensor  an array of three or more dimensions, such as image patches
======= ==========================================================================
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import narwhals as nw
import numpy as np
from scipy import sparse

from bagwise.core.errors import InputError

type Matrix = Any  # a dense 2-D array or a CSR array
type Block = Any
type BlockKind = Literal["numeric", "table", "text", "image", "tensor"]

MAIN_VIEW = "features"  # the name of a block that is the only one


def is_frame(value: object) -> bool:
    """Whether `value` is a data frame of any library."""
    return nw.dependencies.is_into_dataframe(value)


def block_kind(block: Block) -> BlockKind:
    """Name the kind of a block made by `as_block`."""
    if sparse.issparse(block):
        return "numeric"
    if not isinstance(block, np.ndarray):
        return "table"
    if block.ndim == 1:
        return "image" if len(block) and isinstance(block[0], np.ndarray) else "text"
    return "numeric" if block.ndim == 2 else "tensor"


def as_block(rows: Any) -> tuple[Block, tuple[str, ...] | None]:
    """Bring rows to their standard form, and return it with their column names if they have any."""
    if sparse.issparse(rows):
        return _as_csr(rows), None
    if is_frame(rows):
        return _from_frame(rows)
    if isinstance(rows, list | tuple) and rows and isinstance(rows[0], str):
        rows = np.array(rows, dtype=object)  # a fixed-width array would pad every text to the longest
    array = np.asarray(rows)
    if array.ndim == 1 and array.dtype.kind in "OUT" and all(isinstance(text, str) for text in array):
        return array.astype(object, copy=False), None
    if array.ndim > 2 or (array.ndim == 1 and array.dtype == object and all(map(_is_image, array))):
        return array, None
    if array.ndim < 2:
        raise InputError(
            f"Instances must be a 2-D array (instances by features) or strings, not of shape {array.shape}."
        )
    try:
        return np.ascontiguousarray(array, dtype=_float_type(array.dtype)), None
    except (TypeError, ValueError) as error:
        raise InputError(f"Features must be numbers ({error}); pass a data frame for categories.") from error


def take_rows(block: Block, rows: np.ndarray | slice) -> Block:
    """Select rows of a block."""
    if isinstance(block, np.ndarray) and not isinstance(rows, slice):
        return block.take(rows, axis=0)
    return block[rows]


def stack_rows(blocks: Sequence[Block]) -> Block:
    """Put blocks of one kind below one another."""
    if any(block_kind(block) == "table" for block in blocks):
        import polars as pl

        return pl.concat(blocks, how="vertical_relaxed")
    if any(sparse.issparse(block) for block in blocks):
        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.concatenate(blocks)


def stack_columns(blocks: Sequence[Matrix]) -> Matrix:
    """Put numeric blocks side by side; the result is sparse if any of them is."""
    if len(blocks) == 1:
        return blocks[0]
    if any(sparse.issparse(block) for block in blocks):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def to_dense(matrix: Matrix) -> np.ndarray:
    """Return a small matrix as a dense array."""
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles read-only and writable arrays apart, and so meets only one kind."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _is_image(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 3 and value.dtype == np.uint8


def _float_type(dtype: np.dtype) -> type:
    if dtype.kind == "c":
        raise InputError("Complex data not supported.")
    return np.float32 if dtype in (np.float16, np.float32) else np.float64


def _as_csr(rows: Any) -> sparse.csr_array:
    matrix = sparse.csr_array(rows, dtype=_float_type(rows.dtype))
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _from_frame(rows: Any) -> tuple[Block, tuple[str, ...] | None]:
    frame = nw.from_native(rows, eager_only=True)
    names = tuple(map(str, frame.columns))
    is_number = [dtype.is_numeric() or dtype == nw.Boolean for dtype in frame.schema.values()]
    if all(is_number):
        single = all(dtype == nw.Float32 for dtype in frame.schema.values())
        values = frame.to_numpy()
        if values.dtype == object:  # nullable columns
            values = np.column_stack([column.cast(nw.Float64).to_numpy() for column in frame.iter_columns()])
        named = all(isinstance(name, str) for name in frame.columns)
        return np.ascontiguousarray(values, np.float32 if single else np.float64), names if named else None

    import polars as pl

    def convert(name: str, column: nw.Series, number: bool) -> pl.Series:
        if number:
            numbers = column if column.dtype == nw.Float32 else column.cast(nw.Float64)
            return pl.Series(name, numbers.to_numpy(), nan_to_null=True)
        if column.implementation.is_polars():
            return column.to_native().cast(pl.String)
        cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
        return pl.Series(name, [None if missing else str(cell) for cell, missing in cells], pl.String)

    return pl.DataFrame(list(map(convert, names, frame.iter_columns(), is_number))), names
