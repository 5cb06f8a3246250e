"""What the benchmarks share: simulated studies on disk, and timing of whole processes."""

import platform
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import tomli_w

from analysis.planning.simulate import on_scale, simulate_study

MEASURES = ["novelty", "diversity", "serendipity", "trustworthiness", "transparency", "accuracy", "satisfaction"]
CONDITIONS = ["NCF", "SSE-PT", "BERT4Rec", "GLocal-K", "SVD", "UU-CF"]
ACTIVITY = ["avg_rating", "login_freq", "wishlist_freq", "rating_freq", "genres_cnt"]
REPORT = [sys.executable, "-m", "analysis.report"]


def responses(people: int, measures=MEASURES, conditions=CONDITIONS, features=ACTIVITY, **design) -> pd.DataFrame:
    """Simulated answers in the paper's design, as a long table with preferences and features."""
    rng = np.random.default_rng(people)
    means = pd.DataFrame(rng.normal(3.1, 0.3, (len(conditions), len(measures))), conditions, measures)
    table = simulate_study(people, means, **{"groups": [(3, 4), (1, 2)], "correlation": 0.35, "gaps": 0.01, **design})
    asked = [*(f"imp_{name}" for name in measures[:6]), *(f"pref_{name}" for name in measures[:4])]
    own = pd.DataFrame(on_scale(rng.normal(3.6, 1, (people, len(asked)))), columns=asked)
    own = own.join(pd.DataFrame(rng.lognormal(size=(people, len(features))).round(4), columns=features))
    table = table.drop(columns="position").rename(columns={"condition": "model"})
    return table.join(own.set_axis(own.index + 1), "participant")


def save_study(table: pd.DataFrame, file: Path, measures=MEASURES) -> Path:
    """The study file for a table of `responses` that is saved as `file`."""
    asked = [name for name in table if name.startswith(("imp_", "pref_"))]
    preferences: dict[str, dict[str, str]] = {}
    for name in asked:
        kind, measure = name.split("_", 1)
        preferences.setdefault(measure, {})["importance" if kind == "imp" else "level"] = name
    keys = {
        "responses": {"file": file.name, "participant": "participant", "condition": "model", "scale": [1, 5]},
        "measures": {name: name for name in measures},
        "preferences": preferences,
        "features": [{"columns": [name for name in table.columns[2:] if name not in {*measures, *asked}]}],
    }
    path = file.with_suffix(".toml")
    path.write_text(tomli_w.dumps(keys))
    return path


class Cost(NamedTuple):
    seconds: float
    mebibytes: float  # the peak of the resident memory, summed over the process and its children


def _resident(process: psutil.Process) -> int:
    """On Linux, a library's pages count once however many of the processes share them."""
    return process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss


def cost(command: list, repeats: int = 1) -> Cost:
    """The median over some runs of a command."""
    runs = []
    for _ in range(repeats):
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(_resident(p) for p in (process, *process.children(recursive=True))))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        if process.wait():
            raise RuntimeError(f"This failed: {' '.join(map(str, command))}")
        runs.append((time.perf_counter() - start, peak / 2**20))
    return Cost(*np.median(runs, axis=0))


def seconds(function, repeats: int = 3) -> float:
    """The median over some calls in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def show(title: str, rows: list[dict]) -> None:
    """A Markdown table, as the docs have it."""
    print(f"\n{title} ({psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()})\n")
    cells = [
        [
            f"{v:.3g}" if isinstance(v, float) and v < 1000 else f"{v:,.0f}" if not isinstance(v, str) else v
            for v in row.values()
        ]
        for row in rows
    ]
    for line in (list(rows[0]), ["---"] * len(rows[0]), *cells):
        print(f"| {' | '.join(line)} |", flush=True)
