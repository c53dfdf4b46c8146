"""Files of arrays from NumPy, HDF5 and PyTorch. None of them is ever unpickled."""

from __future__ import annotations

from pathlib import Path
from zipfile import is_zipfile

import numpy as np
from scipy import sparse

from bagwise.core.blocks import MAIN_VIEW
from bagwise.core.errors import InputError, install_advice
from bagwise.io.formats.arrays import Arrays, arrays_source
from bagwise.io.formats.failures import reading_as
from bagwise.io.formats.hdf5 import read_hdf5
from bagwise.io.limits import check_expansion, check_zip
from bagwise.io.options import ReadOptions
from bagwise.io.source import Source


def read_array_file(path: Path, options: ReadOptions) -> Source:
    """Read a file that holds a whole data set, or one bag."""
    return arrays_source(path, load_arrays(path), options)


def load_arrays(path: Path) -> Arrays:
    """The arrays of a file by name. The only array of a file is called "features"."""
    suffix = path.suffix.lower()
    with reading_as(f"a {suffix} file", path.name):
        if suffix in (".h5", ".hdf5"):
            return read_hdf5(path)
        if is_zipfile(path) and suffix != ".npy":
            check_zip(path.name, path)
        return _load_tensors(path) if suffix in (".pt", ".pth") else _load_numpy(path)


def _load_numpy(path: Path) -> Arrays:
    with path.open("rb") as file:
        if file.read(2) not in (b"PK", b"\x93N"):
            raise InputError(f"{path.name} is not a NumPy file.")
        file.seek(0)
        try:
            loaded = np.load(file, allow_pickle=False)
            arrays = {MAIN_VIEW: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise InputError(
                f"{path.name} holds Python objects, whose loading could run code; save one matrix of all "
                "instances with a vector 'bag_ids' instead, and strings with dtype=str."
            ) from error
    if {"format", "shape", "data"} <= arrays.keys():
        matrix = sparse.load_npz(path)
        if matrix.format in ("csr", "csc", "bsr"):
            matrix.check_format(full_check=True)
        return {MAIN_VIEW: matrix}
    return {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}


def _load_tensors(path: Path) -> Arrays:
    try:
        import torch
    except ImportError as error:
        raise InputError(f"Reading {path.name} needs PyTorch; {install_advice('deep')}.") from error
    from pickle import UnpicklingError

    try:
        loaded = torch.load(path, map_location="cpu", weights_only=True)
    except UnpicklingError as error:
        raise InputError(
            f"{path.name} holds more than tensors, and loading the rest could run code."
        ) from error
    named = loaded if isinstance(loaded, dict) else {MAIN_VIEW: loaded}
    tensors = {str(name): value.detach() for name, value in named.items() if isinstance(value, torch.Tensor)}
    check_expansion(path.name, path.stat().st_size, sum(tensor.nbytes for tensor in tensors.values()))
    return {
        name: (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy()
        for name, tensor in tensors.items()
    }
