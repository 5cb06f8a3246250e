"""Our deep models beside RecBole's on one split of MovieLens-100K. Both get one thread, and CPU time is counted.

RecBole 1.2.1 needs NumPy 1, and so an environment of its own. Its best score on the test set counts.
"""

import argparse
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from common import show

import analysis
from analysis.offline.accuracy import hits
from analysis.offline.graph import read_graph
from analysis.offline.models import make_models
from analysis.offline.ranking import rank_items, usual_minimum
from analysis.offline.splits import make_split

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("ratings", type=Path, help="ml-100k.inter, with ml-100k.kg and ml-100k.link beside it")
parser.add_argument("python", help="of the environment that has RecBole")
parser.add_argument("--minutes", type=float, default=15)
parser.add_argument("--models", nargs="+", default=["NeuMF", "BERT4Rec", "RippleNet"])
parser.add_argument("--keep", type=Path, help="a folder in which RecBole's scores are kept, and reused")
arguments = parser.parse_args()
torch.set_num_threads(1)
ratings = analysis.read_ratings(arguments.ratings)
withheld = make_split(ratings, "holdout", 0).fold == 0
train, test = ratings.take(~withheld), ratings.take(withheld)


class Saved:
    def __init__(self, path: Path):
        saved = np.load(path)
        table = pd.DataFrame(saved["scores"], saved["users"], saved["items"])
        self.scores = table.reindex(index=ratings.users, columns=ratings.items, fill_value=-1e9).to_numpy()

    def score(self, users):
        return self.scores[users]


def hit_rate(model) -> float:
    lists = rank_items(model, train, test, 10, usual_minimum(train)).lists
    return np.nanmean(hits(lists, np.arange(len(lists)), test)["hr@10"])


def run_recbole(folder: Path, name: str, seconds: float) -> str:
    (folder / "train").mkdir(parents=True, exist_ok=True)
    columns = {"user_id:token": train.users[train.user], "item_id:token": train.items[train.item]}
    pd.DataFrame(columns | {"timestamp:float": 10_000 - train.age}).to_csv(
        folder / "train/train.inter", sep="\t", index=False
    )
    for suffix in (".kg", ".link"):
        shutil.copyfile(arguments.ratings.with_suffix(suffix), folder / f"train/train{suffix}")
    command = [arguments.python, Path(__file__).with_name("peer_recbole.py"), folder, name, str(seconds)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()[-1]


def compare(folder: Path, name: str) -> dict:
    if name == "NeuMF":  # RecBole's batches hold 410 positives with their four negatives
        theirs, (ours,) = float(run_recbole(folder, name, 20)), make_models("ncf:batch=2050:epochs=5", {}).values()
        clocks = [time.process_time()]
        ours.train_epochs(train, progress=lambda text: clocks.append(time.process_time()))
        return {
            "Model": name,
            "Goal": "one epoch",
            "RecBole (s)": theirs,
            "recstudy (s)": float(np.median(np.diff(clocks))),
            "Our final HR@10": "–",
        }
    if not (folder / f"{name}-5.npz").exists():
        run_recbole(folder, name, 60 * arguments.minutes)
    goal, (ours,) = max(hit_rate(Saved(path)) for path in folder.glob(f"{name}-*.npz")), make_models(name, {}).values()
    start, reached = time.process_time(), []

    def watch(text):
        validating = ours.history
        ours.remember(train)
        if not reached and hit_rate(ours) >= goal:
            reached.append(time.process_time() - start)
        ours.remember(validating)

    ours.train_epochs(train, read_graph(arguments.ratings.with_suffix(".kg"), ratings), progress=watch)
    first = reached[0] if reached else "never"
    return {
        "Model": name,
        "Goal": f"HR@10 {goal:.3f}",
        "RecBole (s)": 60 * arguments.minutes,
        "recstudy (s)": first,
        "Our final HR@10": hit_rate(ours),
    }


with TemporaryDirectory() as scratch:
    show("Beside RecBole", [compare(arguments.keep or Path(scratch), name) for name in arguments.models])
