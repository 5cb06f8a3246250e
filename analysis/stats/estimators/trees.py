"""Cross-validated predictions by boosted trees and by two baselines, and the test of what a feature adds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import loading
from analysis.parallel import in_threads, threads_for
from analysis.stats.estimators.groups import equal_rows
from analysis.stats.estimators.sandwich import cr1_covariance

if TYPE_CHECKING:
    from xgboost import Booster

FOLDS = 5
_BINS = 64
# Shallow trees predict new people better than xgboost's defaults do. One thread makes the result reproducible.
TREES = {"max_depth": 2, "min_child_weight": 5, "max_bin": _BINS, "nthread": 1}
_MANY_ROWS = 50_000
_QUANTILES = 2000  # of each feature, from which its bins are found if there are many rows


@dataclass(frozen=True)
class Boosting:
    rounds: int  # the number of trees
    learning_rate: float  # the share of each tree's prediction that is added


def boosting_for(rows: int) -> Boosting:
    """Small steps guard against noise. With many rows, half as many steps of twice the length predict as well."""
    if rows < _MANY_ROWS:
        return Boosting(rounds=60, learning_rate=0.12)
    return Boosting(rounds=30, learning_rate=0.24)


def folds_by_person(person: np.ndarray, seed: int) -> np.ndarray:
    """Each row's fold. A person's rows stay together, or the trees could learn who they are."""
    fold_of_person = np.random.default_rng(seed).permutation(person.max() + 1) % FOLDS
    return fold_of_person[person]


@dataclass(frozen=True, eq=False)
class Explained:
    """Each row's prediction by the trees that did not see its fold, split into SHAP values."""

    shap: np.ndarray  # rows by features
    base: np.ndarray  # those trees' mean prediction

    @property
    def predicted(self) -> np.ndarray:
        return self.base + self.shap.sum(axis=1, dtype=float)


def _quantiles(x: np.ndarray) -> np.ndarray:
    """Evenly spaced values of each sorted column, from its least to its greatest. They give about the same bins."""
    quantiles = np.empty((_QUANTILES, x.shape[1]), x.dtype)
    for index, column in enumerate(x.T):
        ordered = np.sort(column)  # with the missing values last
        last = np.count_nonzero(~np.isnan(ordered)) - 1
        quantiles[:, index] = ordered[np.linspace(0, last, _QUANTILES).astype(np.intp)]
    return quantiles


def _sides_of_splits(model: "Booster", x: np.ndarray) -> np.ndarray:
    """For each row and each feature in the trees: how many of its thresholds the value reaches, or -1 if missing."""
    splits = model.trees_to_dataframe().dropna(subset="Split")
    sides = np.zeros((max(splits["Feature"].nunique(), 1), len(x)), np.intp)
    for row, (feature, own) in enumerate(splits.groupby("Feature")):
        values = x[:, int(str(feature).removeprefix("f"))].astype(np.float32)
        thresholds = np.unique(own["Split"].to_numpy(np.float32))
        sides[row] = np.where(np.isnan(values), -1, np.searchsorted(thresholds, values, side="right"))
    return sides.T


def _contributions(model: "Booster", x: np.ndarray, once_for_equal_rows: bool) -> np.ndarray:
    """The SHAP values, and last the base value. Rows on the same side of every split have the same ones."""
    from xgboost import DMatrix

    if not once_for_equal_rows:
        return model.predict(DMatrix(x, nthread=1), pred_contribs=True)
    alike = equal_rows(_sides_of_splits(model, x))
    return model.predict(DMatrix(x[alike.first], nthread=1), pred_contribs=True)[alike.group]


def explain_held_out(x: np.ndarray, y: np.ndarray, fold: np.ndarray) -> Explained:
    """Gradient-boosted trees (Chen & Guestrin, 2016) with exact tree SHAP values (Lundberg et al., 2020)."""
    with loading("xgboost", "On a Mac, run `brew install libomp`. Elsewhere, install it again with pip."):
        import xgboost

    boosting = boosting_for(len(y))
    is_large = len(y) >= _MANY_ROWS
    bins = xgboost.QuantileDMatrix(_quantiles(x), max_bin=_BINS, nthread=1) if is_large else None
    contributions = np.empty((len(y), x.shape[1] + 1), np.float32)

    def explain(folds: np.ndarray) -> None:
        # Sorting the rows into bins takes longer than a fit. So it is done once, and held-out rows get no weight.
        binned = xgboost.QuantileDMatrix(x, y, ref=bins, max_bin=_BINS, nthread=1)
        for index in folds:
            held_out = fold == index
            binned.set_weight(np.where(held_out, 0.0, 1.0))
            model = xgboost.train({**TREES, "eta": boosting.learning_rate}, binned, boosting.rounds)
            contributions[held_out] = _contributions(model, x[held_out], once_for_equal_rows=is_large)

    in_threads(explain, np.array_split(np.arange(FOLDS), threads_for(len(y))), len(y))
    return Explained(shap=contributions[:, :-1], base=contributions[:, -1])


def linear_held_out(x: np.ndarray, y: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Ridge regression, b = (X'X + D)^-1 X'y, with missing values at their feature's mean.

    D holds each feature's variance, which weighs as much as one row. It only keeps the fit defined when
    there are dummies or few rows.
    """
    missing = np.isnan(x)
    known = (len(x) - np.count_nonzero(missing, axis=0)).clip(1)
    mean = x.sum(axis=0, dtype=float, where=~missing) / known

    def design(rows: np.ndarray) -> np.ndarray:
        """The centred features, and last a column of ones."""
        matrix = np.ones((np.count_nonzero(rows), x.shape[1] + 1))
        centred = np.subtract(x[rows], mean, out=matrix[:, :-1])
        centred[missing[rows]] = 0
        return matrix

    # A fold's training sums are the total less its own, so the rows are multiplied out only once.
    squares = []
    products = []
    for index in range(FOLDS):
        own = design(fold == index)
        squares.append(own.T @ own)
        products.append(own.T @ y[fold == index])
    all_squares = np.sum(squares, axis=0)
    all_products = np.sum(products, axis=0)
    variances = np.diag(all_squares)[:-1] / known + 1e-12
    penalty = np.diag(np.append(variances, 0))  # none on the intercept

    predicted = np.empty(len(y))
    for index in range(FOLDS):
        coefficients = np.linalg.solve(all_squares - squares[index] + penalty, all_products - products[index])
        predicted[fold == index] = design(fold == index) @ coefficients
    return predicted


def majority_held_out(answers: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """The commonest answer in the other folds."""
    modes = [pd.Series(answers[fold != index]).mode()[0] for index in range(FOLDS)]
    return np.array(modes)[fold]


@dataclass(frozen=True)
class SavedLoss:
    total: float
    se: float


def saved_loss(residuals: np.ndarray, shap: np.ndarray, person: np.ndarray) -> SavedLoss:
    """The squared error that one feature saves on held-out rows, with its error clustered by person.

    Without its SHAP value s, a row's residual r would be r + s. So it saves (r + s)^2 - r^2.
    """
    saved = (residuals + shap) ** 2 - residuals**2
    return SavedLoss(float(saved.sum()), float(np.sqrt(cr1_covariance(saved - saved.mean(), person))))
