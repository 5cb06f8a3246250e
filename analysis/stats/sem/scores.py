"""One number for each row and variable of a model, made from that variable's own answers alone."""

import numpy as np
import pandas as pd

from analysis.stats.sem.model import Model
from analysis.study.model import Rows


def score(model: Model, rows: Rows, name: str) -> np.ndarray:
    """An observed variable's values, or the mean of a latent one's standardised items. NaN without an answer.

    An item that runs against the first is turned round. Regression scores would not do, because they
    borrow from the other variables through the very paths that are to be tested.
    """
    values = rows.values[:, [model.index[item] for item in model.measured_by(name)]]
    if values.shape[1] == 1:
        return values[:, 0]
    items = pd.DataFrame(values)
    standardised = (items - items.mean()) / items.std()
    direction = np.where(standardised.mul(standardised[0], axis=0).mean() < 0, -1, 1)
    return (standardised * direction).mean(axis=1).to_numpy()
