"""Each classical model beside its peers on MovieLens-1M: the fit and every user's top 10, in CPU seconds on one thread.

Both sides train on the same random 80% of the ratings. NDCG@10 on the rest shows that they reach the same quality.
Imports, reading and the loading of compiled code are not counted. Each peer needs an environment of its own.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import show
from public_data import find
from threadpoolctl import threadpool_limits

import analysis
from analysis.offline.accuracy import hits
from analysis.offline.models import make_models
from analysis.offline.ranking import rank_items
from analysis.offline.ratings import Ratings

TOP = 10
QUICK = 3  # CPU seconds. A job that takes less is run three times, and the median counts.
THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA", "LK")
PEER_SCRIPT = Path(__file__).with_name("peer_models.py")

# The peers that have each model. RecTools' item kNN and implicit ALS are implicit's.
PEERS = {
    "popular": ("rectools", "lenskit"),
    "sc": ("cornac", "lenskit"),
    "pure-svd": ("rectools",),
    "funk-svd": ("cornac", "lenskit"),
    "als": ("lenskit",),
    "implicit-als": ("implicit", "lenskit"),
    "ease": ("cornac", "rectools", "lenskit"),
    "item-knn": ("implicit", "lenskit"),
    "user-knn": ("lenskit",),
}
WITH_FACTORS = ("pure-svd", "funk-svd", "als", "implicit-als")


@dataclass(frozen=True)
class Run:
    fit_seconds: float
    seconds: float  # of the fit and the lists
    lists: np.ndarray


def median_run(job, *arguments) -> Run:
    runs = [job(*arguments)]
    if runs[0].seconds < QUICK:
        runs += [job(*arguments), job(*arguments)]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def run_ours(text: str, train: Ratings) -> Run:
    model = make_models([text], {})[text]
    every_row = np.ones(len(train), bool)
    fresh = train.take(every_row)  # without what an earlier run has cached
    nothing = train.take(~every_row)
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(fresh)
        fit_seconds = time.process_time() - start
        lists = rank_items(model, fresh, nothing, TOP, 1).lists
        return Run(fit_seconds, time.process_time() - start, lists)


def run_peer(python: str, folder: Path, peer: str, model: str, factors: int) -> Run:
    one_thread = {f"{library}_NUM_THREADS": "1" for library in THREAD_SETTINGS} | {"LK_NUM_BACKEND_THREADS": "1"}
    command = [python, PEER_SCRIPT, folder, peer, model, str(factors)]
    subprocess.run(command, env=os.environ | one_thread, stdout=subprocess.DEVNULL, check=True)
    result = np.load(folder / "result.npz")
    return Run(float(result["fit_seconds"]), float(result["seconds"]), result["lists"])


def load_compiled_code(model: str) -> None:
    analysis.evaluate(models=[model], jobs=1)


def ndcg(run: Run, relevant: Ratings) -> str:
    everyone = np.arange(len(run.lists))
    return f"{np.nanmean(hits(run.lists, everyone, relevant)['ndcg@10']):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data sets")
    parser.add_argument("--models", nargs="+", default=list(PEERS), choices=list(PEERS))
    for peer in ("lenskit", "rectools", "cornac", "implicit"):
        parser.add_argument(f"--{peer}", metavar="PYTHON", help=f"of the environment that has {peer}")
    arguments = parser.parse_args()
    pythons = vars(arguments)

    ratings = analysis.read_ratings(find(arguments.data, "ml-1m"))
    trains = np.random.default_rng(0).random(len(ratings)) < 0.8
    train = ratings.take(trains)
    relevant = ratings.take(~trains & (ratings.rating >= 4))

    rows = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.savez(folder / "train.npz", user=train.user, item=train.item, rating=train.rating)
        for model in arguments.models:
            load_compiled_code(model)
            for factors in (10, 64) if model in WITH_FACTORS else (0,):
                text = f"{model}:factors={factors}" if factors else model
                ours = median_run(run_ours, text, train)
                for peer in PEERS[model]:
                    if not pythons[peer]:
                        continue
                    theirs = median_run(run_peer, pythons[peer], folder, peer, model, factors)
                    print(f"{text}: {ours.seconds:.2f} s, {peer}: {theirs.seconds:.2f} s", file=sys.stderr)
                    rows.append(
                        {
                            "Model": text,
                            "Peer": peer,
                            "recstudy (s)": ours.seconds,
                            "Peer (s)": theirs.seconds,
                            "Ratio": theirs.seconds / ours.seconds,
                            "Our fit (s)": ours.fit_seconds,
                            "Its fit (s)": theirs.fit_seconds,
                            "Our NDCG@10": ndcg(ours, relevant),
                            "Its NDCG@10": ndcg(theirs, relevant),
                        }
                    )
    if not rows:
        parser.error("name the Python of at least one peer that has these models")
    show("Fit and top 10 on MovieLens-1M", rows)


if __name__ == "__main__":
    main()
