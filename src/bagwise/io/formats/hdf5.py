"""HDF5 files, as pathology tools and MATLAB 7.3 write them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from bagwise.core.errors import InputError, install_advice
from bagwise.io.limits import MAX_NESTING, check_count, check_expansion

_OBJECT_BYTES = 4096  # what each visit counts for, so that a web of references ends too


def read_hdf5(path: Path) -> dict[str, Any]:
    """All arrays by name; ``group.name`` inside a group. MATLAB's come as `scipy.io.loadmat` gives them."""
    try:
        import h5py
    except ImportError as error:
        raise InputError(f"Reading {path.name} needs h5py; {install_advice('hdf5')}.") from error
    stored, expanded = path.stat().st_size, 0

    def visit(node: Any, name: str, depth: int) -> dict[str, Any]:
        nonlocal expanded
        check_count(path.name, depth, MAX_NESTING, "levels of nesting")
        expanded += _OBJECT_BYTES + (node.nbytes if isinstance(node, h5py.Dataset) else 0)
        check_expansion(path.name, stored, expanded)
        if isinstance(node, h5py.Dataset):
            return {name: dataset(node, depth)}
        found: dict[str, Any] = {}
        for key in node if isinstance(node, h5py.Group) else ():
            if not isinstance(node.get(key, getlink=True), h5py.HardLink):
                raise InputError(f"{key!r} in {path.name} is a link to other data, which is not followed.")
            if not key.startswith("#"):
                found |= visit(node[key], f"{name}.{key}" if name else key, depth + 1)
        if "MATLAB_sparse" not in node.attrs:
            return found
        data, rows, starts = (
            found.get(f"{name}.{part}", np.empty(0)).ravel() for part in ("data", "ir", "jc")
        )
        shape = (int(node.attrs["MATLAB_sparse"]), len(starts) - 1)
        return {name: sparse.csc_array((data, rows.astype(np.int64), starts.astype(np.int64)), shape=shape)}

    def dataset(node: Any, depth: int) -> Any:
        if node.external or node.is_virtual:
            raise InputError(f"{node.name!r} in {path.name} is stored in another file, which is not opened.")
        if h5py.check_string_dtype(node.dtype):
            return np.array(node.asstr("utf-8")[()], dtype=str)
        values = np.asarray(node[()])
        if h5py.check_ref_dtype(node.dtype):
            cells = (visit(node.file[reference], "cell", depth + 1)["cell"] for reference in values.ravel())
            return np.fromiter(cells, dtype=object).reshape(values.shape).T
        if "MATLAB_class" not in node.attrs:
            return values
        if node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        if node.attrs["MATLAB_class"] in (b"char", "char"):
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values.T])
        return values.T  # MATLAB stores by columns

    with h5py.File(path, "r") as file:
        return visit(file, "", 0)
