"""Independent tasks through joblib: on this machine, or on a Dask cluster."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Literal

from analysis.errors import InputError, quote

_PATIENCE = 8  # seconds to wait for a scheduler, and then for a worker


def collect_garbage_rarely() -> None:
    """For a process of our own. Imports make a million lasting objects, which the collector would keep revisiting."""
    gc.set_threshold(100_000)


def cores(jobs: int | None) -> int:
    from joblib import cpu_count  # unlike os.cpu_count, it knows a container's limit

    if jobs is not None and jobs < 1:
        raise InputError("The number of jobs must be 1 or more.")
    return jobs or cpu_count()


def _client(address: str, stack: ExitStack) -> None:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs the extra "cluster". Install it: pip install ".[cluster]"') from None
    try:
        stack.enter_context(Client(address, timeout=_PATIENCE)).wait_for_workers(1, _PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler with a worker answers at {quote(address)} ({error}). Start them with `dask scheduler` "
            "and `dask worker ADDRESS`, or leave `scheduler` out."
        ) from None


def run_all(
    function: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    jobs: int,
    scheduler: str | None,
    prefer: Literal["threads", "processes"],
) -> Iterator[Any]:
    """The results in the tasks' order. A task carries its own seed, so they are the same wherever it runs."""
    from joblib import Parallel, delayed, parallel_config

    with ExitStack() as stack:
        if scheduler:
            _client(scheduler, stack)
            stack.enter_context(parallel_config(backend="dask"))
        parallel = Parallel(-1 if scheduler else jobs, prefer=None if scheduler else prefer, return_as="generator")
        yield from parallel(delayed(function)(*task) for task in tasks)
