"""One reader per format. Each returns a `Source`, and is imported when a file needs it."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from bagwise.core.blocks import is_frame
from bagwise.core.errors import InputError
from bagwise.io.formats.text_file import COMPRESSIONS
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source

ARRAY_SUFFIXES = (".npz", ".npy", ".h5", ".hdf5", ".pt", ".pth")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".ppm", ".pgm")

_READERS = {
    "frames.read_parquet": (".parquet", ".pq"),
    "json_records.read_json": (".jsonl", ".ndjson", ".json"),
    "excel.read_excel": (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"),
    "arff.read_arff": (".arff",),
    "c45.read_data_file": (".data", ".test"),
    "matlab.read_matlab": (".mat",),
    "array_files.read_array_file": ARRAY_SUFFIXES,
    "archives.read_archive": ARCHIVE_SUFFIXES,
    "folders.read_folder": IMAGE_SUFFIXES,
}


def suffix_of(path: Path) -> str:
    """The ending that tells the format, in lower case and without that of a compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def open_source(origin: Any, options: ReadOptions) -> Source:
    """Read a file, folder or data frame with the reader for its format."""
    if isinstance(origin, str | os.PathLike):
        source = _read_path(Path(origin).expanduser(), options)
    elif is_frame(origin):
        source = _reader("frames.read_frame")(origin)
    else:
        raise InputError(f"Expected a path or a data frame, not {type(origin).__name__}.")
    source.decimal = options.decimal or source.decimal
    return source


def matching_files(pattern: Path) -> list[Path]:
    """The files that a pattern such as parts/*.parquet stands for."""
    root = Path(pattern.anchor)
    files = (
        [file for file in root.glob(str(pattern.relative_to(root))) if file.is_file()]
        if "*" in str(pattern)
        else []
    )
    if not files:
        raise InputError(f"There is no file or folder {str(pattern)!r}.")
    return files


def _reader(name: str) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f"{__name__}.{module}"), function)


def _read_path(path: Path, options: ReadOptions) -> Source:
    if path.is_dir() or (not path.exists() and matching_files(path)):
        return _reader("folders.read_folder")(path, options)
    suffix = suffix_of(path)
    if suffix in (".xml", ".names", ".pdf", ".docx", ".pkl", ".pickle", ".bagwise"):
        raise InputError(f"{path.name} is not in a format that holds bags; save the table as CSV or Parquet.")
    name = next(
        (name for name, suffixes in _READERS.items() if suffix in suffixes), "delimited.read_delimited"
    )
    return _reader(name)(path, options)
