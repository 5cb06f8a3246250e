"""Offline evaluation on MovieLens-1M beside LensKit, and on generated ratings at ten times the users."""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import cost, seconds, show
from public_data import find

import analysis
from analysis.offline.metrics import diversity
from analysis.offline.models import make_models
from analysis.offline.ranking import rank_items
from analysis.offline.vectors import Vectors

OFFLINE = [Path(sys.executable).with_name("recstudy"), "offline"]
PEER = Path(__file__).with_name("peer_lenskit.py")
rng = np.random.default_rng(0)


def scaling(folder: Path) -> None:
    fame, rows = 1 / np.arange(30, 3730), []
    for users in (6000, 60_000):
        table = pd.DataFrame({"user": rng.integers(users, size=175 * users)})
        table = table.assign(item=rng.choice(len(fame), len(table), p=fame / fame.sum())).drop_duplicates()
        table.assign(rating=rng.integers(1, 6, len(table))).to_csv(folder / f"{users}.csv", index=False)
    for model in ("sc", "funk-svd", "als"):
        small, large = (
            cost([*OFFLINE, folder / f"{n}.csv", "--models", model, "--out", folder / "out"]) for n in (6000, 60_000)
        )
        times = {
            "6,000 users (s)": small.seconds,
            "60,000 users (s)": large.seconds,
            "Growth": large.seconds / small.seconds,
        }
        rows.append({"Model": model, **times, "MiB at 60,000": large.mebibytes})
    show("The whole command at ten times the users and ratings; their dense matrix would take 1,694 MiB", rows)


def beside_lenskit(path: Path, python: str, newer: str, baseline: Path, folder: Path) -> None:
    ratings = analysis.read_ratings(path)
    items, nothing = len(ratings.items), ratings.take(np.zeros(len(ratings), bool))

    def knn():
        (model,) = make_models("user-knn", {}).values()
        model.fit(ratings)
        rank_items(model, ratings, nothing, 8, 1, jobs=2)

    whole = cost([*OFFLINE, path, "--models", "funk-svd", "--out", folder / "out"], 3)
    vectors = Vectors("generated", np.arange(items), rng.random((items, 1128), np.float32))
    jobs = {
        "user-knn": knn,
        "diversity": partial(diversity, rng.integers(items, size=(len(ratings.users), 8)), vectors),
    }
    pairs = {
        f"funk-svd, whole process ({whole.mebibytes:.0f} MiB)": (
            whole.seconds,
            cost([python, baseline, path, "funk-svd"], 3).seconds,
        )
    }
    for job, ours in jobs.items():
        peer = [newer if job == "diversity" else python, PEER, path]
        pairs[job] = (
            seconds(ours),
            float(subprocess.run([*peer, job], capture_output=True, check=True).stdout.split()[-1]),
        )
    show(
        "MovieLens-1M",
        [{"Job": job, "recstudy (s)": a, "LensKit (s)": b, "Ratio": b / a} for job, (a, b) in pairs.items()],
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of the data sets")
parser.add_argument("--lenskit", nargs=2, metavar="PYTHON", help="with LensKit 2025.8, and with 2026 for diversity")
parser.add_argument("--baseline", default=PEER, help="the script for the whole process; it takes RATINGS funk-svd")
arguments = parser.parse_args()
with TemporaryDirectory() as scratch:
    if arguments.lenskit:
        beside_lenskit(find(arguments.data, "ml-1m"), *arguments.lenskit, arguments.baseline, Path(scratch))
    else:
        scaling(Path(scratch))
