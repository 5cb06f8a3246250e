"""LensKit's side of offline_speed.py, for an environment of its own: python peer_lenskit.py RATINGS JOB

It prints the seconds that the job took, without imports and reading.
"""

import sys
import time

import numpy as np
import pandas as pd
import pyarrow as pa
from lenskit import batch, data, funksvd, knn, metrics, pipeline

table = (
    pd.read_csv(sys.argv[1], sep=":", header=None).iloc[:, [0, 2, 4]].set_axis(["user_id", "item_id", "rating"], axis=1)
)
rng, items = np.random.default_rng(0), np.sort(table["item_id"].unique())
if sys.argv[2] == "diversity":
    builder = data.DatasetBuilder()
    builder.add_entities("item", np.append(items, -1))  # it loses an attribute that every item has
    genome = pa.FixedSizeListArray.from_arrays(rng.random(len(items) * 1128, np.float32), 1128)
    builder.add_vector_attribute("item", "genome", items, genome)
    dataset = builder.build()
    lists = [data.ItemList(rng.choice(items, 8, False), ordered=True) for _ in range(table["user_id"].nunique())]
    start = time.perf_counter()
    similarity = metrics.ILS(dataset, "genome", n=8)
    values = [similarity.measure_list(own, own) for own in lists]
else:
    start = time.perf_counter()
    scorer = (
        knn.UserKNNScorer(max_nbrs=40, min_nbrs=2)
        if sys.argv[2] == "user-knn"
        else funksvd.FunkSVDScorer(embedding_size=10, epochs=20)
    )
    recommender = pipeline.topn_pipeline(scorer, n=8)
    recommender.train(data.from_interactions_df(table))
    batch.recommend(recommender, table["user_id"].unique(), n=8, n_jobs=1)
print(time.perf_counter() - start)
