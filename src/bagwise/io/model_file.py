"""Model files: a compressed skops archive with a format version. Loading one never runs code from it."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module, resources
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from scipy import sparse

from bagwise.core.errors import InputError, listed
from bagwise.io.limits import check_zip
from bagwise.io.packing import packed
from bagwise.io.writing import replacing

FORMAT_VERSION = 1

_MANIFEST = "bagwise.json"
_SHIMS = [f"sklearn.externals.array_api_compat.{library}" for library in ("dask", "torch")]

type Trusted = Iterable[str | type]


def save(model: Any, path: str | os.PathLike[str], trusted: Trusted = ()) -> None:
    """Write a model to a file, which is replaced only once the new one is complete.

    Parameters
    ----------
    model : estimator
        Any bagwise estimator, alone or in a scikit-learn pipeline.
    path : str or Path
    trusted : list of classes or dotted names
        Your own classes in the model. `load` needs the same list.

    Examples
    --------
    >>> from sklearn.preprocessing import StandardScaler
    >>> path = getfixture("tmp_path") / "model.bagwise"
    >>> save(StandardScaler().fit([[0.0], [4.0]]), path)
    >>> load(path).mean_.tolist()
    [2.0]
    """
    skops, names = _skops(), _names(trusted)
    try:
        archive = io.BytesIO(skops.dumps(packed(model), compression=ZIP_DEFLATED, compresslevel=1))
        with ZipFile(archive, "a") as file:
            file.writestr(_MANIFEST, json.dumps({"format": FORMAT_VERSION, "bagwise": version("bagwise")}))
        _restore(archive.getvalue(), "The model", names)
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError, ImportError, RecursionError) as error:
        raise InputError(f"The model cannot be saved, because it would not load again ({error}).") from error
    with replacing(path) as temporary:
        temporary.write_bytes(archive.getbuffer())


def load(path: str | os.PathLike[str], trusted: Trusted = ()) -> Any:
    """Read a model written by `save`. It may hold only bagwise's own types and those in `trusted`."""
    path = Path(path).expanduser()
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"The model file {str(path)!r} cannot be read ({error.strerror}).") from error
    if data and not data.startswith(b"PK"):
        raise InputError(f"{path.name} is not a bagwise model file.")
    try:
        return _restore(data, path.name, _names(trusted))
    except (InputError, ImportError):  # the latter names the extra that a model needs
        raise
    except BadZipFile as error:
        raise InputError(f"The model file {path.name} is truncated or damaged.") from error
    except Exception as error:
        raise InputError(
            f"The model file {path.name} is damaged ({type(error).__name__}: {error})."
        ) from error


@cache
def allowed_types() -> frozenset[str]:
    """The dotted names of the types that a model file may hold, besides those that skops trusts."""
    lines = resources.read_text(__package__, "allowed_types.txt", encoding="utf-8").splitlines()
    return frozenset(name for line in lines if (name := line.partition("#")[0].strip()))


def _names(trusted: Trusted) -> list[str]:
    kinds = [trusted] if isinstance(trusted, str | type) else trusted
    return [
        *allowed_types(),
        *(kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}" for kind in kinds),
    ]


def _restore(data: bytes, name: str, allowed: list[str]) -> Any:
    check_zip(name, data)
    with ZipFile(io.BytesIO(data)) as archive:
        _check_version(archive, name)
        for member in archive.namelist():
            if member.endswith(".npz"):
                _check_sparse(name, archive.read(member))
    skops = _skops()
    try:
        return skops.loads(data, trusted=allowed)
    except skops.exceptions.UntrustedTypesFoundException as error:
        unknown = sorted(set(skops.get_untrusted_types(data=data)) - set(allowed))
        raise InputError(
            f"{name} holds {listed(unknown)}, which bagwise does not trust; if that is your own code, "
            "list it in trusted= for both save and load."
        ) from error


def _check_version(archive: ZipFile, name: str) -> None:
    if _MANIFEST not in archive.namelist():
        raise InputError(f"{name} is not a bagwise model file.")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(
            f"{name} was written by bagwise {manifest['bagwise']} in format {manifest['format']}, but this "
            f"release reads formats up to {FORMAT_VERSION}; upgrade bagwise."
        )


def _check_sparse(name: str, data: bytes) -> None:
    """Compiled code trusts the indices of a sparse matrix, and SciPy loads them unchecked."""
    check_zip(name, data)
    matrix = sparse.load_npz(io.BytesIO(data))
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)


@cache
def _skops() -> Any:
    # skops lists scikit-learn's estimators by importing all its packages. Two that have none import Dask and
    # PyTorch, which takes seconds; an entry of None makes the listing pass over them.
    modules: dict[str, Any] = sys.modules
    blocked = [shim for shim in _SHIMS if modules.setdefault(shim, None) is None]
    try:
        return import_module("skops.io")
    finally:
        for shim in blocked:
            del modules[shim]
