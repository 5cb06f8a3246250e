"""The public data sets of the offline benchmarks. docs/offline.md says where to get them."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

FILES = {
    "ml-1m": "ml-1m/ratings.dat",
    "ml-100k": "ml-100k/ml-100k.inter",
    "douban": "douban-monti/training_test_dataset.mat",
    "ml-1m-graph": "ml-1m-kg/kg.txt",
}


def find(folder: Path, name: str) -> Path:
    path = folder / FILES[name]
    if not path.is_file():
        print(f"Skipped: this benchmark needs {path}.")
        sys.exit(0)
    return path


def douban(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Monti's training and test ratings. h5py gives MATLAB's matrices transposed."""
    with h5py.File(find(folder, "douban")) as file:
        ratings = np.array(file["M"]).T
        is_training = np.array(file["Otraining"]).T
        is_test = np.array(file["Otest"]).T

    def table(mask: np.ndarray) -> pd.DataFrame:
        user, item = np.nonzero(mask * ratings)
        return pd.DataFrame({"user": user, "item": item, "rating": ratings[user, item]})

    return table(is_training), table(is_test)
