"""How many threads BLAS gets, and compiled loops with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

_MOST_UNTHREADED = 2500  # rows; a larger factorisation outlasts the other library's spinning threads


class _SharedLimit:
    """One BLAS thread, for as long as any Python thread asks for it."""

    def __init__(self) -> None:
        self._lock, self._holders, self._limit = Lock(), 0, ExitStack()

    def hold(self, change: int) -> None:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_blas().limit(limits=1))
            self._holders += change
            if not self._holders:
                self._limit.close()


_LIMIT = _SharedLimit()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def unthreaded(n_rows: int = 0) -> Iterator[None]:
    """Call SciPy's LAPACK on a matrix of this size with one thread, unless it is large.

    NumPy and SciPy each bring a BLAS whose idle threads spin. Taking turns, they slow each other fivefold.
    """
    with ExitStack() as stack:
        if n_rows <= _MOST_UNTHREADED:
            _LIMIT.hold(1)
            stack.callback(_LIMIT.hold, -1)
        yield


def map_on_threads[T, R](work: Callable[[T], R], items: Sequence[T], *, worthwhile: bool = True) -> list[R]:
    """Run compiled `work` on as many threads as BLAS may use, so that the limits set for it hold here too.

    Threads are `worthwhile` only for work so long that they seldom wait for Python's lock.
    """
    is_split = worthwhile and len(items) > 1
    n_threads = min((library["num_threads"] for library in _blas().info()), default=1) if is_split else 1
    if n_threads == 1:
        return list(map(work, items))
    with unthreaded(), ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, items))
