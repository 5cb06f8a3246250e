"""The whole offline command beside LensKit on MovieLens-1M, and on generated ratings at ten times the users.

Times are CPU seconds. models_speed.py times the models alone.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import Cost, command_mebibytes, show
from public_data import find

import analysis
from analysis.offline.metrics import diversity
from analysis.offline.vectors import Vectors

OFFLINE = [Path(sys.executable).with_name("recstudy"), "offline"]
PEER_SCRIPT = Path(__file__).with_name("peer_lenskit.py")
TAGS = 1128  # as in the Tag Genome

rng = np.random.default_rng(0)


def cpu_cost(command: list) -> Cost:
    """Run a command, and give its CPU seconds in place of the wall's. Windows does not count a child's."""
    before = os.times()
    mebibytes = command_mebibytes(command)
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(seconds, mebibytes)


def write_generated_ratings(path: Path, users: int) -> None:
    """About 160 ratings for each user, of 3,700 items whose popularity falls as 1 / rank."""
    popularity = 1 / np.arange(30, 3730)
    draws = 175 * users
    columns = {
        "user": rng.integers(users, size=draws),
        "item": rng.choice(len(popularity), draws, p=popularity / popularity.sum()),
    }
    table = pd.DataFrame(columns).drop_duplicates()
    table["rating"] = rng.integers(1, 6, len(table))
    table.to_csv(path, index=False)


def scaling(folder: Path) -> None:
    write_generated_ratings(folder / "small.csv", 6000)
    write_generated_ratings(folder / "large.csv", 60_000)
    rows = []
    for model in ("sc", "funk-svd", "als", "ease"):
        options = ["--models", model, "--out", folder / "out"]
        small = cpu_cost([*OFFLINE, folder / "small.csv", *options])
        large = cpu_cost([*OFFLINE, folder / "large.csv", *options])
        rows.append(
            {
                "Model": model,
                "6,000 users (s)": small.seconds,
                "60,000 users (s)": large.seconds,
                "Growth": large.seconds / small.seconds,
                "MiB at 60,000": large.mebibytes,
            }
        )
    show("The whole command at ten times the users and ratings; their dense matrix would take 1,694 MiB", rows)


def diversity_seconds(path: Path) -> float:
    ratings = analysis.read_ratings(path)
    n_items = len(ratings.items)
    vectors = Vectors("generated", np.arange(n_items), rng.random((n_items, TAGS), np.float32))
    lists = rng.integers(n_items, size=(len(ratings.users), 8))
    start = time.process_time()
    diversity(lists, vectors)
    return time.process_time() - start


def beside_lenskit(path: Path, python: str, folder: Path) -> None:
    def row(job: str, ours: float, theirs: float) -> dict:
        return {"Job": job, "recstudy (s)": ours, "LensKit (s)": theirs, "Ratio": theirs / ours}

    our_command = cpu_cost([*OFFLINE, path, "--models", "funk-svd", "--out", folder / "out"])
    their_script = cpu_cost([python, PEER_SCRIPT, path, "funk-svd"])
    printed = subprocess.run([python, PEER_SCRIPT, path, "diversity"], capture_output=True, check=True).stdout
    rows = [
        row(f"funk-svd, whole process ({our_command.mebibytes:.0f} MiB)", our_command.seconds, their_script.seconds),
        row("diversity", diversity_seconds(path), float(printed.split()[-1])),
    ]
    show("MovieLens-1M", rows)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of the data sets")
parser.add_argument("--lenskit", metavar="PYTHON", help="of an environment that has LensKit 2026")
arguments = parser.parse_args()
with TemporaryDirectory() as scratch:
    if arguments.lenskit:
        beside_lenskit(find(arguments.data, "ml-1m"), arguments.lenskit, Path(scratch))
    else:
        scaling(Path(scratch))
