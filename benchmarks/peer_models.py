"""A peer's side of models_speed.py, for the peer's own environment.

    python peer_models.py FOLDER PEER MODEL FACTORS

FOLDER/train.npz holds the ratings. The model is fitted with recstudy's default settings, as far as the peer has them.
Its lists and CPU seconds go to FOLDER/result.npz. Imports and the building of the peer's data set are not counted.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

TOP = 10

folder = Path(sys.argv[1])
peer = sys.argv[2]
name = sys.argv[3]
factors = int(sys.argv[4])
data = dict(np.load(folder / "train.npz"))
users = np.unique(data["user"])
table = pd.DataFrame({"user_id": data["user"], "item_id": data["item"], "rating": data["rating"]})


def with_lenskit():
    from lenskit import als, basic, batch, funksvd, knn, pipeline
    from lenskit.data import from_interactions_df
    from lenskit.knn.ease import EASEScorer

    scorers = {
        "popular": lambda: basic.PopScorer(),
        "sc": lambda: basic.BiasScorer(damping=0),
        "funk-svd": lambda: funksvd.FunkSVDScorer(embedding_size=factors, epochs=20),
        "als": lambda: als.BiasedMFScorer(embedding_size=factors, epochs=15, user_embeddings="prefer"),
        "implicit-als": lambda: als.ImplicitMFScorer(
            embedding_size=factors, epochs=15, regularization=20, weight=1, user_embeddings="prefer"
        ),
        "ease": lambda: EASEScorer(regularization=300),
        "item-knn": lambda: knn.ItemKNNScorer(max_nbrs=100, save_nbrs=100, feedback="implicit"),
        "user-knn": lambda: knn.UserKNNScorer(max_nbrs=40, min_nbrs=2),
    }
    dataset = from_interactions_df(table)

    def fit():
        recommender = pipeline.topn_pipeline(scorers[name](), n=TOP)
        recommender.train(dataset)
        return recommender

    def recommend(recommender):
        lists = batch.recommend(recommender, users, n=TOP, n_jobs=1)
        return [lists.lookup(user).ids() for user in users]

    return fit, recommend


def with_rectools():
    from rectools import models
    from rectools.dataset import Dataset

    makers = {
        "popular": lambda: models.PopularModel(),
        "pure-svd": lambda: models.PureSVDModel(factors=factors),
        "ease": lambda: models.EASEModel(regularization=300),
    }
    weight = table["rating"] if name == "pure-svd" else 1.0
    dataset = Dataset.construct(table.assign(weight=weight, datetime=pd.Timestamp(0)))

    def fit():
        return makers[name]().fit(dataset)

    def recommend(model):
        return model.recommend(users, dataset, k=TOP, filter_viewed=True)["item_id"].to_numpy().reshape(-1, TOP)

    return fit, recommend


def with_cornac():
    from cornac import models
    from cornac.data import Dataset

    makers = {
        "sc": lambda: models.BaselineOnly(num_threads=1),
        "funk-svd": lambda: models.SVD(k=factors, max_iter=20, learning_rate=0.005, lambda_reg=0.02, seed=0),
        "ease": lambda: models.EASE(lamb=300, posB=False, verbose=False),
    }
    rows = table.assign(rating=1.0) if name == "ease" else table
    dataset = Dataset.from_uir(list(rows.itertuples(index=False)))
    rated = dataset.csr_matrix
    item_ids = np.array(list(dataset.item_ids))

    def fit():
        return makers[name]().fit(dataset)

    def recommend(model):
        # Cornac's own `recommend` sorts the whole catalogue, so this is quicker.
        lists = []
        for user in users:
            row = dataset.uid_map[user]
            scores = np.array(model.score(row)).ravel()
            scores[rated.indices[rated.indptr[row] : rated.indptr[row + 1]]] = -np.inf
            best = np.argpartition(scores, -TOP)[-TOP:]
            lists.append(item_ids[best[np.argsort(-scores[best])]])
        return lists

    return fit, recommend


def with_implicit():
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import CosineRecommender

    if name == "item-knn":
        values = np.ones(len(table))
        model = CosineRecommender(K=101, num_threads=1)  # an item is its own first neighbour there
    else:
        values = (1 + table["rating"] / table["rating"].mean()).astype(np.float32)
        model = AlternatingLeastSquares(factors, regularization=20, iterations=15, num_threads=1, random_state=0)
    matrix = sparse.csr_matrix((values, (data["user"], data["item"])))

    def fit():
        model.fit(matrix, show_progress=False)
        return model

    def recommend(model):
        return model.recommend(users, matrix[users], N=TOP)[0]

    return fit, recommend


PEERS = {"lenskit": with_lenskit, "rectools": with_rectools, "cornac": with_cornac, "implicit": with_implicit}
fit, recommend = PEERS[peer]()
start = time.process_time()
fitted = fit()
fit_seconds = time.process_time() - start
lists = recommend(fitted)
seconds = time.process_time() - start
padded = np.full((len(users), TOP), -1)
for row, items in enumerate(lists):
    padded[row, : len(items)] = items
np.savez(folder / "result.npz", lists=padded, fit_seconds=fit_seconds, seconds=seconds)
