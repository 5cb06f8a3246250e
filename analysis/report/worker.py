"""A second process for part of a report. This module imports little, so that the process can start early."""

from concurrent.futures import Executor


def worker() -> Executor:
    # Unlike multiprocessing, loky neither forks nor runs the caller's script again.
    from loky import get_reusable_executor

    return get_reusable_executor(max_workers=1, timeout=20)


def _load_libraries() -> None:
    import xgboost  # noqa: F401

    import analysis.figures.impact
    import analysis.report.analyses  # noqa: F401


def warm_up() -> None:
    """Have the process import its libraries while this one reads the study."""
    worker().submit(_load_libraries)


def stop() -> None:
    """End the process without waiting for work that nobody needs any more."""
    worker().shutdown(kill_workers=True)  # type: ignore[call-arg]
