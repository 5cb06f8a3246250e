"""A second process for the impact factors, whose trees and figures take about as long as all else in a report.

Its libraries take over a second to load. So the command line starts it before it loads its own, and this module
imports none of them.
"""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from threading import Thread

from analysis.parallel import collect_garbage_rarely

ANALYSIS = "impact"

_MODULES = ("analysis.report.analyses", "analysis.figures.impact", "analysis.figures.pages", "xgboost", "shap")

_running: ContextVar[Executor | None] = ContextVar("second_process", default=None)


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent on this pipe, so the wait ends only when the parent does, however it was killed."""

    def watch() -> None:
        wait([lifeline])
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _load_libraries() -> None:
    collect_garbage_rarely()
    for module in _MODULES:
        with suppress(Exception):  # the analysis will meet the same fault, and report it
            import_module(module)


@contextmanager
def second_process() -> Iterator[Executor]:
    """Start the process, unless a caller already has. Whoever started it also ends it."""
    executor = _running.get()
    if executor:
        yield executor
        return
    # Unlike the standard library's executor, this one neither forks nor runs the user's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    theirs, ours = Pipe(duplex=False)
    started = ProcessPoolExecutor(
        max_workers=1, initializer=_end_with_parent, initargs=(theirs,), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    token = _running.set(started)
    try:
        started.submit(_load_libraries)
        yield started
    finally:
        _running.reset(token)
        started.shutdown(kill_workers=True)
        theirs.close()
        ours.close()
