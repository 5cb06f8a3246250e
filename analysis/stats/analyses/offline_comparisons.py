"""Paired comparisons of the models of an offline evaluation.

Two models are compared on the users and pairs that both cover. The tests allow for the sampling of users, and for the
variance over seeds where there are several.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.offline import metrics
from analysis.stats.analyses.offline_scores import (
    OF_PREDICTIONS,
    Measured,
    Scores,
    direction,
    estimate_mean,
    mean_over_seeds,
)
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.inference import t_estimates

_COLUMNS = ["metric", "a", "b", "estimate", "ci_low", "ci_high", "users", "p", "p_holm", "se", "df", "claimed"]
_NO_VARIANCE = 1e-12
_NEARLY_ALL = 0.95  # of the number of a rival's items that have a vector


def _jackknifed_rmse(table: pd.DataFrame, users: pd.Index) -> Scores:
    """Give values whose mean is the pooled RMSE, and whose standard error is its jackknife error over users.

    With r_u the RMSE without user u, they are Tukey's pseudo-values n RMSE - (n - 1) r_u, moved to have the RMSE as
    their mean. The linearised values would understate the error where a few users hold most of the ratings.
    """
    if len(users) < 2:
        return table["rmse"].loc[users]
    squared_error = table["squared_error"].loc[users]
    pairs = table["predicted"].loc[users]
    of_each_seed = (squared_error.sum() / pairs.sum()) ** 0.5
    without_user = ((squared_error.sum() - squared_error).clip(lower=0) / (pairs.sum() - pairs)) ** 0.5
    pseudo_values = len(users) * of_each_seed - (len(users) - 1) * without_user
    rmse = np.sqrt(squared_error.to_numpy().sum() / pairs.to_numpy().sum())
    return pseudo_values - pseudo_values.mean() + (of_each_seed - of_each_seed.mean()) + rmse


def _lacks(values: Measured, metric: str, model: str, rival: str) -> bool:
    """Say whether a model could gain on a rival by what it left out.

    A model that predicts only the easy pairs, or lists only its most novel items, would win on what the two share. So
    would one that fills its lists with items that cannot be judged. Hits need no such care, since those are misses.
    """
    if metric in OF_PREDICTIONS:
        shared_pairs = values.against(rival, model, metric)["predicted"]
        return bool((mean_over_seeds(shared_pairs) < mean_over_seeds(values.by_model[rival]["predicted"])).any())
    if metric not in metrics.NAMES:
        return False

    def judged(name: str, by: str) -> pd.Series:
        return mean_over_seeds(values.by_model[name][f"{by}_items"])

    # Novelty judges exactly the items that have a rating in training.
    if (judged(model, "novelty") < judged(rival, "novelty")).any():
        return True
    # Most sets of vectors miss a few items, which any model may list by chance.
    return bool(judged(model, metric).sum() < _NEARLY_ALL * judged(rival, metric).sum())


def selective_models(values: Measured) -> dict[str, frozenset[str]]:
    """Find, for each metric, the models that left out something which another model has."""
    return {
        metric: frozenset(model for model in scores if any(_lacks(values, metric, model, rival) for rival in scores))
        for metric, scores in values.scores.items()
    }


def _paired_scores(values: Measured, metric: str, a: str, b: str) -> list[Scores]:
    """Both models' values, on the users and pairs that the two share. No third model has a part in them."""
    tables = [values.against(a, b, metric), values.against(b, a, metric)]
    users = tables[0][metric].dropna().index.intersection(tables[1][metric].dropna().index)
    if metric == "rmse":
        return [_jackknifed_rmse(table, users) for table in tables]
    return [table[metric].loc[users] for table in tables]


@dataclass(frozen=True)
class Untested:
    """What keeps a difference from being tested."""

    one_seed: Collection[str]  # the seeded models with one distinct run, whose variance is unknown
    trained: Collection[str]
    wider: Collection[str]  # the given models that list items which the trained ones may not

    def _have_other_candidates(self, metric: str, a: str, b: str) -> bool:
        if metric in OF_PREDICTIONS:  # any item may be predicted
            return False
        return (a in self.trained and b in self.wider) or (b in self.trained and a in self.wider)

    def includes(self, metric: str, a: str, b: str) -> bool:
        """Say whether the difference between two models on this metric gets no test."""
        return a in self.one_seed or b in self.one_seed or self._have_other_candidates(metric, a, b)


def _compare_pair(values: Measured, untested: Untested, metric: str, a: str, b: str) -> dict[str, object] | None:
    """One row of `compare_models`, before any correction. There is none unless two users are shared."""
    of_a, of_b = _paired_scores(values, metric, a, b)
    differences = mean_over_seeds(of_a) - mean_over_seeds(of_b)
    users = len(differences)
    if users < 2:
        return None
    if untested.includes(metric, a, b):
        difference = t_estimates(differences.mean(), np.nan, np.nan)
    else:
        difference = estimate_mean(differences, of_a, of_b)
    cells = {name: float(value) for name, value in difference.columns().items()}
    if difference.se < _NO_VARIANCE < abs(difference.estimate):
        cells["p"] = 2.0 ** (1 - users)  # the sign test's, where every user has the same difference

    better = a if direction(metric) * differences.mean() > 0 else b
    worse = b if better == a else a
    is_fair = not _lacks(values, metric, better, worse)
    return {"metric": metric, "a": a, "b": b, **cells, "users": users, "claimed": is_fair}


def compare_models(values: Measured, untested: Untested) -> pd.DataFrame:
    """Compare each two models on the users and pairs that both cover.

    The test is a paired t test over users, whose error also holds each model's variance over seeds. See
    `users_and_seeds_error`. For the RMSE, which is pooled over users, the error over users is the jackknife's.

    Parameters
    ----------
    values : Measured
        Of the users with training data.
    untested : Untested
        The differences that get no interval and no test.

    Returns
    -------
    pandas.DataFrame
        metric, a, b, estimate (a - b), ci_low, ci_high, users, p, p_holm (with Holm's correction within each metric),
        se, df, and claimed: whether the difference holds after Holm's correction across the whole table, and the
        better model left out nothing that the other has.
    """
    rows = []
    for metric, scores in values.scores.items():
        for a, b in combinations(scores, 2):
            row = _compare_pair(values, untested, metric, a, b)
            if row:
                rows.append(row)
    table = pd.DataFrame(rows, columns=_COLUMNS)
    table["p_holm"] = table.groupby("metric")["p"].transform(holm)
    table["claimed"] = table["claimed"].astype(bool) & (holm(table["p"]) < ALPHA)
    return table
