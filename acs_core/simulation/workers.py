"""Runs repeats here, in processes or on a cluster, with the same results."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from acs_core.errors import AcsError
from acs_core.option_kinds import checked_jobs
from acs_core.progress import listening

_Outcome = TypeVar("_Outcome")
_CONNECT_SECONDS = 10


def in_order(
    tasks: Sequence[Callable[[], _Outcome]], jobs: int, cluster: str | None
) -> Iterator[_Outcome]:
    """Each task's outcome, in the order of the tasks."""
    if cluster is not None:
        yield from _on_cluster(tasks, cluster)
    else:
        parallel = Parallel(checked_jobs(jobs), return_as="generator")
        yield from parallel(delayed(_alone)(task) for task in tasks)


def _alone(task: Callable[[], _Outcome]) -> _Outcome:
    # One thread: a sum split over threads rounds differently, and small matrices gain nothing.
    with _thread_pools().limit(limits=1), listening(None):
        return task()


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _on_cluster(tasks: Sequence[Callable[[], _Outcome]], address: str) -> Iterator[_Outcome]:
    try:
        from distributed import Client
    except ImportError:
        raise AcsError("--cluster needs Dask: install acs-core with its extra, [dask].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AcsError(
            f"No Dask scheduler answers at {address!r}: {error}. "
            "Give the address that `dask scheduler` prints."
        ) from None
    with client:
        for future in [client.submit(_alone, task, pure=False) for task in tasks]:
            yield future.result()
