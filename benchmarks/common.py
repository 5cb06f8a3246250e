"""What the benchmarks share: the timing of calls and of whole processes, and the table that shows it."""

import platform
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

REPORT = [sys.executable, "-m", "analysis.report"]
RECSTUDY = Path(sys.executable).with_name("recstudy")

_POLL_SECONDS = 0.05


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def _own_share(process: psutil.Process) -> int:
    """On Linux, a library's pages count once however many of the processes share them."""
    return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss


def _words(command: Sequence[object]) -> list[str]:
    return [str(word) for word in command]


def command_seconds(command: Sequence[object], repeats: int = 1) -> float:
    """The median time of some runs of a command."""
    run = partial(subprocess.run, _words(command), capture_output=True, check=True)
    return seconds(run, repeats)


def command_mebibytes(command: Sequence[object]) -> float:
    """The peak of a command's resident memory, summed over its processes."""
    peak = 0
    process = psutil.Popen(_words(command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(_own_share(member) for member in family))
        time.sleep(_POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, _words(command))
    return peak / 2**20


def cost(command: Sequence[object], repeats: int = 1) -> Cost:
    """Watching the memory takes time from a command, so that is done in a run of its own."""
    return Cost(command_seconds(command, repeats), command_mebibytes(command))


def seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The median time of some calls in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value < 999.5:
        return f"{value:.3g}"
    return f"{value:,.0f}"


def show(title: str, rows: Sequence[dict]) -> None:
    """Print a Markdown table, as the docs have it."""
    print(f"\n{title} ({psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()})\n")
    header = list(rows[0])
    body = [[_cell(value) for value in row.values()] for row in rows]
    for line in (header, ["---"] * len(header), *body):
        print(f"| {' | '.join(line)} |", flush=True)
