"""The deep models at their defaults on MovieLens-100K, and under their authors' protocols."""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import show
from public_data import douban, find
from sklearn.metrics import roc_auc_score

import analysis
from analysis.offline.deep.negatives import unseen_items
from analysis.offline.graph import Graph, read_graph
from analysis.offline.models import make_models
from analysis.offline.ratings import Ratings
from analysis.offline.splits import make_split

BASELINES = ("popular", "sc", "pure-svd", "ease", "item-knn", "implicit-als")
DEEP = ("ncf", "bert4rec", "sse-pt", "glocal-k", "ripplenet")
NONE = "–"

rng = np.random.default_rng(0)


def epoch_kept(log: pd.DataFrame) -> str:
    return f"{log['kept'].to_numpy().argmax() + 1} of {len(log)}"


def defaults(data: Path, one_seed: list[str], checkpoints: Path | None) -> list[dict]:
    """Every model at its defaults, with three seeds unless it is among `one_seed`."""
    path = find(data, "ml-100k")
    rows = []
    for name in (*BASELINES, *DEEP):
        result = analysis.evaluate(
            path,
            [name],
            graph=path.with_suffix(".kg"),
            seeds=1 if name in one_seed else 3,
            checkpoints=checkpoints,
            jobs=1,
        )
        accuracy = result.accuracy.set_index("metric")
        values = accuracy["value"].map("{:.3f}".format)
        ndcg = accuracy.loc["ndcg@10"]
        runs = [epoch_kept(log) for _, log in result.epochs.groupby("run")] if name in DEEP else []
        rows.append(
            {
                "Model": f"`{name}`",
                "Seeds": result.trained["seeds"].item() or NONE,
                "Users": int(ndcg["users"]),
                "HR@10": values["hr@10"],
                "Recall@10": values["recall@10"],
                "NDCG@10": values["ndcg@10"],
                "Its 95% interval": f"{ndcg['ci_low']:.3f} to {ndcg['ci_high']:.3f}",
                "RMSE": values.get("rmse", NONE),
                "Epoch kept": ", ".join(runs) or NONE,
            }
        )
    return rows


class Trained(NamedTuple):
    scores: np.ndarray  # users by items
    about: dict  # the first columns of the table's row


def train_and_score(name: str, train: Ratings, graph: Graph | None = None) -> Trained:
    model = make_models([name], {})[name]
    start = time.process_time()
    log = model.train_epochs(train, graph)
    blocks = np.array_split(np.arange(len(train.users)), 20)
    scores = np.vstack([model.score(users) for users in blocks])
    return Trained(scores, {"Model": name, "Epoch kept": epoch_kept(log), "CPU seconds": time.process_time() - start})


def ncf(data: Path) -> list[dict]:
    """One withheld item for each user, ranked among 99 that they never rated."""
    ratings = analysis.read_ratings(find(data, "ml-1m"))
    withheld = make_split(ratings, "last", 0).fold == 0
    trained = train_and_score("ncf:epochs=15", ratings.take(~withheld))
    test = ratings.take(withheld)
    unrated = ratings.matrix().toarray() == 0
    in_top_ten = []
    for user, item in zip(test.user, test.item, strict=True):
        negatives = rng.choice(np.flatnonzero(unrated[user]), 99, replace=False)
        outscored_by = np.sum(trained.scores[user, negatives] >= trained.scores[user, item])
        in_top_ten.append(outscored_by < 10)
    return [trained.about | {"HR@10": np.mean(in_top_ten)}]


def glocal_beside_uc_and_sc(name: str, train: pd.DataFrame, test: pd.DataFrame) -> list[dict]:
    start = time.process_time()
    result = analysis.evaluate(train, [name, "uc", "sc"], test=test, jobs=1)
    training = {"Epoch kept": epoch_kept(result.epochs), "CPU seconds": time.process_time() - start}
    rmse = result.accuracy.query("metric == 'rmse'").set_index("model")["value"]
    rates = result.consistency.pivot(index="model", columns="low", values="rate")
    per_cent_discordant = (100 * rates).add_prefix("5 v ")
    rows = []
    for model in rmse.index:
        about = training if model == name else dict.fromkeys(training, NONE)
        rows.append({"Model": model, **about, "RMSE": f"{rmse[model]:.4f}", **per_cent_discordant.loc[model]})
    return rows


def glocal_100k(data: Path) -> list[dict]:
    """The u1 split, whose test set is the first fifth of the file."""
    table = pd.read_table(find(data, "ml-100k"), names=["user", "item", "rating", "time"], header=0)
    return glocal_beside_uc_and_sc("glocal-k:preset=authors", train=table[20_000:], test=table[:20_000])


def glocal_douban(data: Path) -> list[dict]:
    train, test = douban(data)
    return glocal_beside_uc_and_sc("glocal-k:preset=authors-douban", train, test)


def ripplenet(data: Path) -> list[dict]:
    """Of the films in the graph, 60% of the ratings train. Another 20%, if 4 or 5, stand against unrated films."""
    graph_path = find(data, "ml-1m-graph")
    everything = analysis.read_ratings(find(data, "ml-1m"))
    in_graph = read_graph(graph_path, everything).linked
    linked = everything.take(in_graph[everything.item])
    # Reading them again drops the other films from the catalogue.
    columns = {"user": linked.users[linked.user], "item": linked.items[linked.item], "rating": linked.rating}
    ratings = analysis.read_ratings(pd.DataFrame(columns))

    draw = rng.random(len(ratings))
    trained = train_and_score("ripplenet:preset=authors", ratings.take(draw < 0.6), read_graph(graph_path, ratings))
    test = ratings.take((draw >= 0.8) & (ratings.rating >= 4))
    negatives = trained.scores[test.user, unseen_items(ratings, test.user, rng)]
    positives = trained.scores[test.user, test.item]
    labels = np.repeat([0, 1], len(test))
    return [trained.about | {"AUC": roc_auc_score(labels, np.concatenate([negatives, positives]))}]


def main() -> None:
    protocols = {part.__name__: part for part in (ncf, glocal_100k, glocal_douban, ripplenet)}
    parts = ["defaults", *protocols]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the data sets")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--one-seed", nargs="+", default=[], choices=DEEP, help="in defaults, train these only once")
    parser.add_argument("--checkpoints", type=Path, help="in defaults, a folder from which training goes on")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        if part == "defaults":
            show(part, defaults(arguments.data, arguments.one_seed, arguments.checkpoints))
        else:
            show(part, protocols[part](arguments.data))


if __name__ == "__main__":
    main()
