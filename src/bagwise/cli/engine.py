"""Where the work runs: in memory or from disk, on threads or on a Dask cluster."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Any

from typer import Option

from bagwise.core.errors import InputError, install_advice

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Engine:
    """Each field is a flag."""

    out_of_core: Annotated[
        bool | None,
        Option(
            "--out-of-core/--in-memory",
            description="Leave the rows on disk; the default if they would not fit.",
        ),
    ] = None
    jobs: Annotated[
        int | None, Option(metavar="N", description="Threads for folds and searches; -1 is all cores.")
    ] = None
    workers: Annotated[
        int | None, Option(metavar="N", ge=1, description="Start a local Dask cluster (extra `dask`).")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", description="Use an existing Dask cluster.")
    ] = None

    def __post_init__(self) -> None:
        if (
            len(given := [name for name in ("jobs", "workers", "scheduler") if vars(self)[name] is not None])
            > 1
        ):
            raise InputError(f"Give only one of --{' and --'.join(given)}.")
        if self.jobs == 0:
            raise InputError("--jobs must be a positive number, or -1 for all cores.")
        if self._uses_dask and find_spec("distributed") is None:
            raise InputError(f"--{given[0]} needs Dask; {install_advice('dask')}.")

    @contextmanager
    def running(self) -> Iterator[None]:
        """Make the cluster, if there is one, the active one."""
        with ExitStack() as stack:
            if self._uses_dask:
                from distributed import Client

                cluster = (
                    self.scheduler if self.workers is None else stack.enter_context(_local(self.workers))
                )
                try:
                    stack.enter_context(Client(cluster))
                except (OSError, ValueError) as error:
                    raise InputError(f"No Dask scheduler answers at {cluster} ({error}).") from error
            yield

    @property
    def _uses_dask(self) -> bool:
        return self.workers is not None or self.scheduler is not None


@contextmanager
def _local(n_workers: int) -> Iterator[Any]:
    """A cluster that other machines cannot reach, whose workers share the cores."""
    import dask
    from distributed import LocalCluster
    from joblib import cpu_count

    threads = max(1, cpu_count() // n_workers)
    settings = {f"distributed.nanny.pre-spawn-environ.{name}": threads for name in _THREAD_VARIABLES}
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster
