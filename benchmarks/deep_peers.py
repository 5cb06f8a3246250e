"""Our deep models beside RecBole's on one split of MovieLens-100K. Both get one thread, and CPU time is counted.

RecBole 1.2.1 needs NumPy 1, and so an environment of its own. Its best score on the test set counts. Since RecBole
takes every rating as a positive, any withheld item is a hit.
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

PEER_SCRIPT = Path(__file__).with_name("peer_recbole.py")
OUR_NAMES = {"NeuMF": "ncf", "BERT4Rec": "bert4rec", "RippleNet": "ripplenet"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("ratings", type=Path, help="ml-100k.inter, with ml-100k.kg and ml-100k.link beside it")
parser.add_argument("python", help="of the environment that has RecBole")
parser.add_argument("--minutes", type=float, default=15)
parser.add_argument("--models", nargs="+", default=list(OUR_NAMES), choices=list(OUR_NAMES))
parser.add_argument("--keep", type=Path, help="a folder in which RecBole's scores are kept, and reused")
arguments = parser.parse_args()

torch.set_num_threads(1)
ratings = analysis.read_ratings(arguments.ratings)
withheld = make_split(ratings, "holdout", 0).fold == 0
train = ratings.take(~withheld)
test = ratings.take(withheld)


class SavedScores:
    """RecBole's scores, as a model that can be ranked like ours."""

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
    """Train RecBole's model for so many CPU seconds, and return the last word that it printed."""
    data = folder / "train"
    data.mkdir(parents=True, exist_ok=True)
    columns = {
        "user_id:token": train.users[train.user],
        "item_id:token": train.items[train.item],
        "timestamp:float": 10_000 - train.age,
    }
    pd.DataFrame(columns).to_csv(data / "train.inter", sep="\t", index=False)
    for suffix in (".kg", ".link"):
        shutil.copyfile(arguments.ratings.with_suffix(suffix), data / f"train{suffix}")
    command = [arguments.python, PEER_SCRIPT, folder, name, str(seconds)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()[-1]


def time_per_epoch(folder: Path, name: str) -> dict:
    theirs = float(run_recbole(folder, name, 20))
    # RecBole's batches hold 410 positives with their four negatives.
    (ours,) = make_models(OUR_NAMES[name], {}, batch=2050, epochs=5).values()
    clock = [time.process_time()]
    ours.train_epochs(train, progress=lambda text: clock.append(time.process_time()))
    return {
        "Model": name,
        "Goal": "one epoch",
        "RecBole (s)": theirs,
        "recstudy (s)": float(np.median(np.diff(clock))),
        "Our final HR@10": "–",
    }


def time_to_match(folder: Path, name: str) -> dict:
    """Find how soon our model reaches the best hit rate of RecBole's five saved scores."""
    if not (folder / f"{name}-5.npz").exists():
        run_recbole(folder, name, 60 * arguments.minutes)
    goal = max(hit_rate(SavedScores(path)) for path in folder.glob(f"{name}-*.npz"))
    (ours,) = make_models(OUR_NAMES[name], {}).values()
    start = time.process_time()
    reached_after = []

    def after_epoch(text):
        # It is judged as it would be after training, with the validation ratings in the users' histories.
        without_validation = ours.history
        ours.remember(train)
        if not reached_after and hit_rate(ours) >= goal:
            reached_after.append(time.process_time() - start)
        ours.remember(without_validation)

    graph = read_graph(arguments.ratings.with_suffix(".kg"), ratings)
    ours.train_epochs(train, graph, progress=after_epoch)
    return {
        "Model": name,
        "Goal": f"HR@10 {goal:.3f}",
        "RecBole (s)": 60 * arguments.minutes,
        "recstudy (s)": reached_after[0] if reached_after else "never",
        "Our final HR@10": hit_rate(ours),
    }


with TemporaryDirectory() as scratch:
    rows = []
    for name in arguments.models:
        compare = time_per_epoch if name == "NeuMF" else time_to_match
        rows.append(compare(arguments.keep or Path(scratch), name))
    show("Beside RecBole", rows)
