"""The deep models at their defaults on MovieLens-100K, and under their authors' protocols."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import show
from public_data import douban, find
from sklearn.metrics import roc_auc_score

import analysis
from analysis.offline.deep.negatives import unseen_items
from analysis.offline.graph import read_graph
from analysis.offline.models import make_models
from analysis.offline.splits import make_split

rng = np.random.default_rng(0)


def defaults(data: Path) -> list[dict]:
    path = find(data, "ml-100k")
    models = "popular,sc,ncf,bert4rec,sse-pt,glocal-k,ripplenet"
    result = analysis.evaluate(path, models, graph=path.with_suffix(".kg"), jobs=1)
    values = result.accuracy.pivot(index="model", columns="metric", values="value").map("{:.3f}".format, "ignore")
    epochs = result.epochs.groupby("model")["kept"].agg(lambda kept: f"{kept.to_numpy().argmax() + 1} of {len(kept)}")
    table = result.trained.set_index("model")[["seconds"]].join([values, epochs.rename("epoch kept")])
    return table.fillna("–").reset_index().to_dict("records")


def trained(name: str, train, graph=None):
    (model,), start = make_models(name, {}).values(), time.process_time()
    log = model.train_epochs(train, graph)
    scores = np.vstack([model.score(users) for users in np.array_split(np.arange(len(train.users)), 20)])
    return scores, {
        "Model": name,
        "Epoch kept": f"{log['kept'].idxmax() + 1} of {len(log)}",
        "CPU seconds": time.process_time() - start,
    }


def ncf(data: Path) -> list[dict]:
    """One withheld item for each user, ranked among 99 that they never rated."""
    ratings = analysis.read_ratings(find(data, "ml-1m"))
    withheld = make_split(ratings, "last", 0).fold == 0
    (scores, about), test = trained("ncf:epochs=15", ratings.take(~withheld)), ratings.take(withheld)
    unrated = ratings.matrix().toarray() == 0
    ranks = [
        (scores[user, rng.choice(np.flatnonzero(unrated[user]), 99, False)] >= scores[user, item]).sum()
        for user, item in zip(test.user, test.item, strict=True)
    ]
    return [about | {"HR@10": np.mean(np.array(ranks) < 10)}]


def _glocal(name: str, train: pd.DataFrame, test: pd.DataFrame) -> list[dict]:
    start = time.process_time()
    result = analysis.evaluate(train, [name, "uc", "sc"], test=test, jobs=1)
    rmse = result.accuracy.query("metric == 'rmse'").set_index("model")["value"].map("{:.4f}".format)
    epochs = f"{result.epochs['kept'].idxmax() + 1} of {len(result.epochs)}"
    gaps = result.consistency.pivot(index="model", columns="low", values="rate").mul(100).add_prefix("5 v ")
    about = {"Epoch kept": epochs, "CPU seconds": time.process_time() - start}
    return [
        {"Model": m, **(about if m == name else dict.fromkeys(about, "–")), "RMSE": rmse[m], **gaps.loc[m]}
        for m in rmse.index
    ]


def glocal_100k(data: Path) -> list[dict]:
    """The u1 split, whose test set is the first fifth of the file."""
    table = pd.read_table(find(data, "ml-100k"), names=["user", "item", "rating", "time"], header=0)
    return _glocal("glocal-k:preset=authors", table[20_000:], table[:20_000])


def glocal_douban(data: Path) -> list[dict]:
    return _glocal("glocal-k:preset=authors-douban", *douban(data))


def ripplenet(data: Path) -> list[dict]:
    """Films in the graph; a fifth of the ratings of 4 and 5 against as many unrated films; 60% for training."""
    path, everything = find(data, "ml-1m-graph"), analysis.read_ratings(find(data, "ml-1m"))
    linked = everything.take(read_graph(path, everything).linked[everything.item])
    ratings = analysis.read_ratings(
        pd.DataFrame({"user": linked.users[linked.user], "item": linked.items[linked.item], "rating": linked.rating})
    )
    share = rng.random(len(ratings))
    scores, about = trained("ripplenet:preset=authors", ratings.take(share < 0.6), read_graph(path, ratings))
    test = ratings.take((share >= 0.8) & (ratings.rating >= 4))
    both = [scores[test.user, items] for items in (unseen_items(ratings, test.user, rng), test.item)]
    return [about | {"AUC": roc_auc_score(np.repeat([0, 1], len(test)), np.concatenate(both))}]


PARTS = {part.__name__: part for part in (defaults, ncf, glocal_100k, glocal_douban, ripplenet)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of the data sets")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
arguments = parser.parse_args()
for part in arguments.parts or PARTS:
    show(part, PARTS[part](arguments.data))
