"""Reads the files of a folder into a source, and returns the number of instances in each."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from bagwise.core.blocks import MAIN_VIEW, as_block, stack_rows
from bagwise.core.errors import InputError, listed
from bagwise.core.progress import track
from bagwise.io.formats import open_source, suffix_of
from bagwise.io.formats.array_files import load_arrays
from bagwise.io.formats.failures import reading_as
from bagwise.io.formats.frames import parquet_frame, typed_source
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source, folded


def read_images(source: Source, files: list[Path]) -> list[int]:
    """Each image is a bag of one row."""
    from bagwise.io.formats.images import decode

    pool = ThreadPoolExecutor(pl.thread_pool_size())
    try:
        images = track(pool.map(decode, files), "Reading images", len(files))
        source.blocks[MAIN_VIEW] = np.fromiter(images, dtype=object)
    finally:
        pool.shutdown(cancel_futures=True)
    return [1] * len(files)


def read_arrays(source: Source, files: list[Path], options: ReadOptions) -> list[int]:
    """Each file holds a matrix of instances, and perhaps their coordinates."""
    matrices, coords = list[Any](), list[Any]()
    for file in track(files, "Reading bags"):
        matrix, places = _features_and_coords(file, options)
        if matrices and matrix.shape[1:] != matrices[0].shape[1:]:
            raise InputError(
                f"{file.name} has shape {matrix.shape}, whose features do not match "
                f"{files[0].name}, {matrices[0].shape}."
            )
        matrices.append(matrix)
        coords.append(places)
    sizes = [matrix.shape[0] for matrix in matrices]
    if all(places is not None and places.shape[1] == coords[0].shape[1] for places in coords):
        columns = [
            pl.Series(name, column)
            for name, column in zip("xyz", np.concatenate(coords, dtype=float).T, strict=False)
        ]
        source.add(columns)
        source.defaults["coords"] = source.sets["coords"] = [column.name for column in columns]
    elif any(places is not None for places in coords):
        source.notes.append("Only some files have coordinates, so none were kept.")
    source.blocks[MAIN_VIEW] = (
        stack_rows(matrices) if any(map(sparse.issparse, matrices)) else _moved_together(matrices)
    )
    return sizes


def _features_and_coords(file: Path, options: ReadOptions) -> tuple[Any, Any]:
    arrays = {name.lower(): array for name, array in load_arrays(file).items()}
    places = arrays.pop("coords", None)
    usual = [*(str(part).lower() for part in options.mentioned(("feature",))), MAIN_VIEW, "feats"]
    names = [name for name in usual if name in arrays][:1] or [
        name for name in arrays if arrays[name].ndim > 1
    ]
    if len(names) != 1:
        raise InputError(
            f"{file.name} has no array 'features' among {listed(arrays)}; name one with --feature."
        )
    matrix = arrays[names[0]]
    if matrix.dtype.kind not in "biuf" or 0 in matrix.shape or not matrix.ndim:
        raise InputError(f"The bag in {file.name} is empty, or does not hold numbers.")
    if matrix.ndim == 1 or (matrix.ndim == 3 and len(matrix) == 1):  # one instance, or a batch of one bag
        matrix = matrix.reshape(-1, matrix.shape[-1])
        places = None if places is None else np.atleast_2d(places.squeeze())
    matrix = matrix.T if options.transpose else matrix
    if places is not None and (
        places.ndim != 2 or len(places) != matrix.shape[0] or places.dtype.kind not in "iuf"
    ):
        raise InputError(
            f"{file.name} has coordinates of shape {places.shape} for {matrix.shape[0]} instances."
        )
    return as_block(matrix)[0], places


def _moved_together(matrices: list[np.ndarray]) -> np.ndarray:
    """Stack the matrices, and free each as it is copied, so that the data is in memory once."""
    end = sum(map(len, matrices))
    stacked = np.empty((end, *matrices[0].shape[1:]), np.result_type(*{matrix.dtype for matrix in matrices}))
    while matrices:
        matrix = matrices.pop()
        stacked[end - len(matrix) : end] = matrix
        end -= len(matrix)
    return stacked


def read_tables(
    source: Source,
    files: list[Path],
    options: ReadOptions,
    rows: list[slice] | None,
    columns: set[str] | None,
) -> list[int]:
    """Each file is a table with the same columns, in any order. Parquet is read only as far as asked."""
    tables: list[pl.DataFrame] = []
    for file, part in zip_longest(files, rows or ()):
        if suffix_of(file) == ".parquet":
            table, source.named, source.typed = parquet_frame(file, part, columns), True, True
        else:
            opened = open_source(file, options)
            table, source.named = opened.table[part or slice(None)], opened.named
            source.notes += [f"{file.name}: {note}" for note in opened.notes]
        if tables and table.columns != tables[0].columns:
            own = {folded(name): name for name in table.columns}
            if odd := own.keys() ^ set(map(folded, tables[0].columns)):
                raise InputError(
                    f"Column {listed(sorted(odd))} is in only one of {file.name} and {files[0].name}."
                )
            table = pl.DataFrame({name: table[own[folded(name)]] for name in tables[0].columns})
        tables.append(table)
    with reading_as("one table", source.name):
        whole = typed_source(source.name, pl.concat(tables, how="vertical_relaxed"), options)
    source.table, source.blocks, source.block_columns = whole.table, whole.blocks, whole.block_columns
    source.order, source.sets = whole.order, whole.sets
    return [table.height for table in tables] if rows is None else [part.stop - part.start for part in rows]
