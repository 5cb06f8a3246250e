"""A second process for part of a report. This module imports little, so that the process can start early."""

import os
import pickle
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

Made = TypeVar("Made")
# Our matrices are small, so a second BLAS thread only spins; and pools of freed memory would double the peak.
LEAN = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1"}


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)  # the run was killed


def _start() -> None:
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    # xgboost imports scikit-learn, if it can, for an interface that we do not use. That costs 0.8 s and 60 MB.
    sys.modules["sklearn"] = None  # type: ignore[assignment]
    import xgboost  # noqa: F401

    del sys.modules["sklearn"]
    import analysis.figures.impact
    import analysis.report.analyses  # noqa: F401


@contextmanager
def worker(wanted: bool) -> Iterator[Executor | None]:
    """The process imports its libraries at once, while this one goes on."""
    if not wanted:
        yield None
        return
    from loky import ProcessPoolExecutor  # unlike multiprocessing, it neither forks nor reruns the caller's script

    process = ProcessPoolExecutor(1, timeout=600, env=LEAN)
    try:
        process.submit(_start)
        yield process
    finally:
        process.shutdown(kill_workers=True)


def share(
    make: Callable[[str], Made], names: Sequence[str], other: Executor | None, begin: Callable[[str], None]
) -> dict[str, Made]:
    """Make each name: this process takes them from the front, and the other from the back, until they meet."""
    waiting, made = deque(names), {}

    def work(take: Callable[[], str], run: Callable[[str], Made]) -> None:
        try:
            while name := _next(take):
                begin(name)
                made[name] = run(name)
        finally:
            waiting.clear()

    if not other:
        work(waiting.popleft, make)
        return made
    # Pickled now, because this process goes on to fill caches in what `make` holds, and would do so in mid-pickle.
    pickled = pickle.dumps(make)
    threads = ThreadPoolExecutor(1)
    theirs = threads.submit(work, waiting.pop, lambda name: other.submit(_make_there, pickled, name).result())
    threads.shutdown(wait=False)
    work(waiting.popleft, make)
    theirs.result()
    return made


def _make_there(pickled: bytes, name: str) -> Any:
    return pickle.loads(pickled)(name)


def _next(take: Callable[[], str]) -> str:
    with suppress(IndexError):
        return take()
    return ""
