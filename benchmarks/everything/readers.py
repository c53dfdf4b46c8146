"""`bagwise.read` on every format, beside the bare library call that loads the same file."""

import gzip
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import polars as pl
from PIL import Image
from scipy import io
from sklearn.datasets import load_svmlight_file

import bagwise
from benchmarks.harness import print_table, timed

_BAG_SIZE, _WIDTH = 50, 40
_COLUMNS = {"bag": "bag", "label": "label"}


def readers():
    """seconds from a file to checked bags, and how many times as long that takes as the bare library call"""
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        sizes = zip(_files(Path(small), 100), _files(Path(large), 1000), strict=True)
        rows = ((few[0], few[1], *_times(100, *few[2:]), *_times(1000, *many[2:])) for few, many in sizes)
        print_table(["format", "bare call", "5,000 rows", "ratio", "50,000 rows", "ratio"], rows)


def _times(n_bags, origin, bare, options):
    data, ours = timed(partial(bagwise.read, origin, **options), 3)
    assert len(data.bags) == n_bags
    return ours, f"{ours / timed(partial(bare, origin), 3)[1]:.1f}×"


def _files(folder, n_bags):
    """Yield each format's name, that of its bare call, the file, that call, and the options to read it."""
    rng = np.random.default_rng(0)
    X, bag = rng.normal(size=(n_bags * _BAG_SIZE, _WIDTH)).round(5), np.arange(n_bags).repeat(_BAG_SIZE)
    features = pl.DataFrame(X, [f"f{number}" for number in range(_WIDTH)], orient="row")
    facts = pl.DataFrame({"bag": [f"b{number}" for number in bag], "label": bag % 2})
    yield from _tables(folder, facts.hstack(features))
    yield from _attribute_files(folder, features, facts)
    yield from _arrays(folder, {"X": X, "bag": bag, "label": bag % 2})
    yield from _folders(folder, X.reshape(n_bags, _BAG_SIZE, _WIDTH), rng)


def _tables(folder, table):
    for name, ending, call in (
        ("CSV", "csv", "csv"),
        ("Parquet", "parquet", "parquet"),
        ("JSON Lines", "jsonl", "ndjson"),
        ("JSON", "json", "json"),
        ("Excel", "xlsx", "excel"),
    ):
        getattr(table, f"write_{call}")(path := folder / f"table.{ending}")
        yield name, f"`polars.read_{call}`", path, getattr(pl, f"read_{call}"), _COLUMNS
    (path := folder / "table.csv.gz").write_bytes(gzip.compress(table.write_csv().encode(), 1))
    yield "CSV, gzip", "`polars.read_csv`", path, pl.read_csv, _COLUMNS


def _attribute_files(folder, features, facts):
    rows = features.hstack(facts).write_csv(include_header=False)
    ids = ",".join(facts["bag"].unique(maintain_order=True))
    head = "".join(f"@attribute {name} numeric\n" for name in features.columns)
    text = f"@relation r\n{head}@attribute bag {{{ids}}}\n@attribute label {{0,1}}\n@data\n{rows}"
    (path := folder / "table.arff").write_text(text)
    yield "ARFF", "`scipy.io.arff.loadarff`", path, io.arff.loadarff, _COLUMNS

    names = "".join(f"{name}: continuous.\n" for name in features.columns)
    (folder / "c45.names").write_text(f"0,1.\n{names}bag: {ids}.\n")
    (path := folder / "c45.data").write_text(rows)
    yield "C4.5", "`polars.read_csv`", path, partial(pl.read_csv, has_header=False), {"bag": "bag"}

    pairs = [pl.format(f"{place}:{{}}", name) for place, name in enumerate(features.columns, 1)]
    lines = facts.with_columns(features.select(pairs=pl.concat_str(pairs, separator=" ")))
    plain = {"separator": " ", "include_header": False, "quote_style": "never"}
    lines.select("label", "pairs").write_csv(folder / "pairs.svm", **plain)
    lines.with_row_index().write_csv(path := folder / "mill.data", **plain)
    yield "MILL", "`load_svmlight_file`", path, lambda _: load_svmlight_file(folder / "pairs.svm"), {}


def _arrays(folder, arrays):
    def load_hdf5(path):
        with h5py.File(path) as file:
            return [values[()] for values in file.values()]

    np.savez(path := folder / "arrays.npz", **arrays)
    yield "NumPy", "`numpy.load`", path, lambda path: dict(np.load(path)), {}
    io.savemat(path := folder / "arrays.mat", arrays, do_compression=True)
    yield "MATLAB", "`scipy.io.loadmat`", path, io.loadmat, {}
    with h5py.File(path := folder / "arrays.h5", "w") as file:
        file.update(arrays)
    yield "HDF5", "`h5py`", path, load_hdf5, {}


def _folders(folder, bags, rng):
    def stacked(load):
        return lambda path: np.concatenate([load(file) for file in sorted(path.glob("*/*"))])

    def write_photo(rows, path):
        small = Image.fromarray(rng.integers(0, 256, (24, 32, 3), dtype=np.uint8))
        small.resize((320, 240)).save(path)

    for name, call, ending, write, bare in (
        ("NumPy files", "numpy.load", "npy", lambda rows, path: np.save(path, rows), stacked(np.load)),
        (
            "CSV files",
            "polars.read_csv",
            "csv",
            lambda rows, path: pl.DataFrame(rows, orient="row").write_csv(path),
            stacked(pl.read_csv),
        ),
        (
            "photographs",
            "PIL.Image.open",
            "jpg",
            write_photo,
            lambda path: [np.asarray(Image.open(file)) for file in path.glob("*/*")],
        ),
    ):
        for number, rows in enumerate(bags):
            (parent := folder / ending / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
            write(rows, parent / f"bag{number}.{ending}")
        yield f"a folder of {name}", f"`{call}`", folder / ending, bare, {}
