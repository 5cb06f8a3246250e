"""Progress on standard error: a bar in a terminal, and a line per step in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def _log_step(step: str, done: int, total: int) -> None:
    sys.stderr.write(f"[{done + 1}/{total}] {step}\n")  # in one piece, so that threads do not mix their lines


@contextmanager
def showing_progress() -> Iterator[Callable[[str, int, int], None]]:
    """Give the function to call as each step begins, with its name, the steps before it and the number of all."""
    if not sys.stderr.isatty():
        yield _log_step
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    bar = Progress(
        SpinnerColumn(),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),  # a step may hold a user's name for a model
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    with bar:
        task = bar.add_task("reading", total=None)

        def show_step(step: str, done: int, total: int) -> None:
            bar.update(task, description=step, completed=done, total=total)

        yield show_step
