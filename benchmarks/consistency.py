"""The second paper's experiment: discordant pairs on MovieLens-1M and Douban, on a random 80/20 split."""

import argparse
from pathlib import Path

import pandas as pd
from common import show
from public_data import douban, find

import analysis

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of the data sets")
parser.add_argument("--glocal", action="store_true", help="add GLocal-K on Douban, which takes ten minutes")
arguments = parser.parse_args()
MODELS = ["uc", "sc", "pure-svd", *(f"pure-svd:fraction={share}" for share in (0.05, 0.15, 0.3)), "funk-svd", "als"]

data_sets = {"MovieLens-1M": find(arguments.data, "ml-1m"), "Douban": pd.concat(douban(arguments.data))}
for name, ratings in data_sets.items():
    deep = ["glocal-k:preset=authors-douban"] if arguments.glocal and name == "Douban" else []
    result = analysis.evaluate(ratings, MODELS + deep, split="random")
    rmse = result.accuracy.query("metric == 'rmse'").set_index("model")["value"].map("{:.3f}".format)
    rows = [
        {
            "Model": model,
            **{f"5 v {row.low:g}": f"{100 * row.rate:.1f}" for row in own.itertuples()},
            "RMSE": rmse.get(model, "–"),
        }
        for model, own in result.consistency.groupby("model", sort=False)
    ]
    show(f"Discordant pairs (%) on {name}", rows)
