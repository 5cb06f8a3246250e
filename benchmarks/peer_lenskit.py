"""LensKit's side of offline_speed.py, for an environment of its own: python peer_lenskit.py RATINGS JOB

The job `funk-svd` makes every user's top 8, and is timed from outside. The job `diversity` prints its CPU seconds.
"""

import sys
import time

import numpy as np
import pandas as pd
import pyarrow as pa
from lenskit import batch, data, funksvd, metrics, pipeline

TOP = 8
TAGS = 1128

# Splitting "::" at each colon leaves empty columns between, and lets pandas use its quick parser.
table = pd.read_csv(sys.argv[1], sep=":", usecols=[0, 2, 4], names=["user_id", "item_id", "rating"])
users = table["user_id"].unique()


def funk_svd() -> None:
    recommender = pipeline.topn_pipeline(funksvd.FunkSVDScorer(embedding_size=10, epochs=20), n=TOP)
    recommender.train(data.from_interactions_df(table))
    batch.recommend(recommender, users, n=TOP, n_jobs=1)


def diversity() -> None:
    rng = np.random.default_rng(0)
    items = np.sort(table["item_id"].unique())
    builder = data.DatasetBuilder()
    builder.add_entities("item", np.append(items, -1))  # it loses an attribute that every item has
    genome = pa.FixedSizeListArray.from_arrays(rng.random(len(items) * TAGS, np.float32), TAGS)
    builder.add_vector_attribute("item", "genome", items, genome)
    dataset = builder.build()
    lists = [data.ItemList(rng.choice(items, TOP, replace=False), ordered=True) for _ in users]

    start = time.process_time()
    similarity = metrics.ILS(dataset, "genome", n=TOP)
    for one_list in lists:
        similarity.measure_list(one_list, one_list)
    print(time.process_time() - start)


JOBS = {"funk-svd": funk_svd, "diversity": diversity}
JOBS[sys.argv[2]]()
