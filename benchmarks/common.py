"""What the benchmarks share: the timing of calls and of whole processes, and the table that shows it."""

import platform
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

REPORT = [sys.executable, "-m", "analysis.report"]
RECSTUDY = Path(sys.executable).with_name("recstudy")

_POLL_SECONDS = 0.05
_NOTABLE_GROWTH = 1.005


class Cost(NamedTuple):
    seconds: float
    mebibytes: float  # the peak of the resident memory, summed over the process and its children


def _own_share(process: psutil.Process) -> int:
    """On Linux, a library's pages count once however many of the processes share them."""
    return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss


def _run(command: Sequence[object]) -> Cost:
    words = [str(word) for word in command]
    peak = 0
    resident_at_peak = 0
    start = time.perf_counter()
    process = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            # Counting shared pages takes time from the command, so it is done only when its memory has grown.
            resident = sum(member.memory_info().rss for member in family)
            if resident > _NOTABLE_GROWTH * resident_at_peak:
                resident_at_peak = resident
                peak = max(peak, sum(_own_share(member) for member in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(_POLL_SECONDS)
    if process.wait():
        raise RuntimeError(f"This failed: {' '.join(words)}")
    return Cost(time.perf_counter() - start, peak / 2**20)


def cost(command: Sequence[object], repeats: int = 1) -> Cost:
    """The median time of some runs of a command, and the most memory that any of them took."""
    runs = [_run(command) for _ in range(repeats)]
    return Cost(float(np.median([run.seconds for run in runs])), max(run.mebibytes for run in runs))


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
