"""Independent tasks side by side: in threads, in processes, or on a Dask cluster."""

import gc
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Literal, TypeVar

from threadpoolctl import threadpool_limits

from analysis.errors import InputError, quote

_PATIENCE = 8  # seconds to wait for a scheduler, and then for a worker

# Threads run side by side only while they are inside NumPy, and on fewer rows they are mostly in Python.
_FEWEST_ROWS_FOR_THREADS = 15_000
_MOST_THREADS = 4  # each needs memory for its own arrays

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)

Task = TypeVar("Task")
Done = TypeVar("Done")


def collect_garbage_rarely() -> None:
    """For a process of our own. Imports make a million lasting objects, which the collector would keep revisiting."""
    gc.set_threshold(100_000)


def cores(jobs: int | None) -> int:
    from joblib import cpu_count  # unlike os.cpu_count, it knows a container's limit

    if jobs is not None and jobs < 1:
        raise InputError("The number of jobs must be 1 or more.")
    return jobs or cpu_count()


@contextmanager
def using_cores(jobs: int | None) -> Iterator[None]:
    """Limit `in_threads` to this many cores. None keeps the limit as it is, which at first is all of them."""
    token = _jobs.set(_jobs.get() if jobs is None else cores(jobs))
    try:
        yield
    finally:
        _jobs.reset(token)


def threads_for(rows: int) -> int:
    """How many threads are worth starting for tasks on so many rows."""
    if rows < _FEWEST_ROWS_FOR_THREADS:
        return 1
    return min(cores(_jobs.get()), _MOST_THREADS)


def in_threads(function: Callable[[Task], Done], tasks: Sequence[Task], rows: int) -> list[Done]:
    """`function` of each task, in the tasks' order. `rows` is the size of a task's data."""
    threads = min(threads_for(rows), len(tasks))
    if threads <= 1:
        return [function(task) for task in tasks]

    def alone(task: Task) -> Done:
        with using_cores(1):  # the cores are taken, so a task starts no threads of its own
            return function(task)

    # BLAS's own threads would compete with these. And a library that changes the warning filters for a moment
    # can leave them changed if two threads do so at once.
    with threadpool_limits(1, "blas"), warnings.catch_warnings(), ThreadPoolExecutor(threads) as executor:
        return list(executor.map(alone, tasks))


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
