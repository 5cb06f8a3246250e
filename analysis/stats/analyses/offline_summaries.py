"""The statistics of an offline evaluation: each metric's mean over users, and paired comparisons of models.

The user is the unit of every interval and test. Nothing here reads a file or trains a model.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.offline import metrics
from analysis.offline.trial import Setup, Trial
from analysis.stats.estimators.multiplicity import holm
from analysis.stats.model.inference import Estimates, t_estimates

HITS = ("hr@10", "ndcg@10")
USER_METRICS = (*metrics.NAMES, "rmse", *HITS, "tau")
_INTERVAL = ["ci_low", "ci_high", "users"]


@dataclass(frozen=True)
class _Mean:
    """A mean over users, with its 95% interval."""

    value: float
    low: float
    high: float
    users: int

    def columns(self, name: str) -> dict[str, float]:
        """Give the cells of a table's row, with the mean under this name."""
        return {name: self.value, "ci_low": self.low, "ci_high": self.high, "users": self.users}


def _estimate_mean(values: pd.Series) -> Estimates:
    """The mean of the n values that are not missing has the error sd / sqrt(n), on n - 1 degrees of freedom."""
    return t_estimates(values.mean(), values.sem(), max(values.count() - 1, 1))


def _mean_over_users(values: pd.Series, least: float = -np.inf, most: float = np.inf) -> _Mean:
    """Student's interval is cut to the range that the metric can take."""
    mean = _estimate_mean(values)
    interval = mean.interval()
    low, high = np.clip([interval.low, interval.high], least, most)
    return _Mean(float(mean.estimate), low, high, values.count())


def _pooled_rmse(squared_error: pd.Series, withheld: pd.Series) -> _Mean:
    """Estimate the RMSE over all withheld ratings, with an interval that treats users as the unit.

    User u has n_u ratings, whose squared errors sum to s_u. MSE = sum_u s_u / sum_u n_u is a ratio, so
    its error is that of the mean of the linearised values MSE + (s_u - MSE n_u) / mean(n) (Cochran,
    1977, chapter 6). The limits of the RMSE are the roots of those of the MSE.
    """
    mse = squared_error.sum() / withheld.sum()
    linearised = mse + (squared_error - mse * withheld) / withheld.mean()
    mean = _mean_over_users(linearised, least=0)
    return _Mean(np.sqrt(mean.value), np.sqrt(mean.low), np.sqrt(mean.high), mean.users)


def per_user(trials: Sequence[Trial]) -> pd.DataFrame:
    """Gather each user's values. Folds are averaged, and a model's lists are joined with its predictions.

    Parameters
    ----------
    trials : sequence of Trial
        At least one run of a model on a fold.

    Returns
    -------
    pandas.DataFrame
        A row per model and user, with the metrics that any trial has and the counts behind them.
    """
    users = pd.concat([trial.users for trial in trials])
    runs = sum(trial.users["model"].nunique() for trial in trials)
    if runs > users["model"].nunique():
        users = users.groupby(["model", "user"], sort=False, as_index=False).mean()
    if "withheld" in users:
        users["rmse"] = np.sqrt(users["squared_error"] / users["withheld"])
    return users


def summarise_lists(users: pd.DataFrame) -> pd.DataFrame:
    """Average the novelty, diversity and serendipity of each model's lists.

    Parameters
    ----------
    users : pandas.DataFrame
        The result of `per_user`.

    Returns
    -------
    pandas.DataFrame
        model, metric, mean, ci_low, ci_high, users (who have a value), lists, empty (lists without an
        item), and coverage (the share of the listed items that the metric could judge).
    """
    return pd.DataFrame(
        _list_rows(users), columns=["model", "metric", "mean", *_INTERVAL, "lists", "empty", "coverage"]
    )


def _list_rows(users: pd.DataFrame) -> Iterator[dict[str, object]]:
    if "listed" not in users:
        return
    measured = [metric for metric in metrics.NAMES if metric in users]
    for model, own in users.dropna(subset="listed").groupby("model", sort=False):
        items_listed = max(own["listed"].sum(), 1)
        for metric in measured:
            most = 1 if metric == "novelty" else 2  # the others are 1 less a correlation or a cosine
            yield {
                "model": model,
                "metric": metric,
                **_mean_over_users(own[metric], 0, most).columns("mean"),
                "lists": len(own),
                "empty": int((own["listed"] == 0).sum()),
                "coverage": own[f"{metric}_items"].sum() / items_listed,
            }


def summarise_accuracy(users: pd.DataFrame) -> pd.DataFrame:
    """Estimate each model's RMSE, hit rate and NDCG, where it has them.

    Parameters
    ----------
    users : pandas.DataFrame
        The result of `per_user`.

    Returns
    -------
    pandas.DataFrame
        model, metric, value, ci_low, ci_high, users.
    """
    rows = []
    for model, own in users.groupby("model", sort=False):
        if _has_values(own, "rmse"):
            predicted = own.dropna(subset="rmse")
            rmse = _pooled_rmse(predicted["squared_error"], predicted["withheld"])
            rows.append({"model": model, "metric": "rmse", **rmse.columns("value")})
        for metric in HITS:
            if _has_values(own, metric):
                mean = _mean_over_users(own[metric], 0, 1)
                rows.append({"model": model, "metric": metric, **mean.columns("value")})
    return pd.DataFrame(rows, columns=["model", "metric", "value", *_INTERVAL])


def _has_values(users: pd.DataFrame, metric: str) -> bool:
    return metric in users and users[metric].count() > 0


def summarise_consistency(trials: Sequence[Trial]) -> pd.DataFrame:
    """Estimate how often each model reverses a user's top rating and a given lower one.

    The rate is the mean over users of their discordant pairs over their pairs, and tau = 1 - 2 rate.

    Parameters
    ----------
    trials : sequence of Trial
        A user's pairs are summed over the folds.

    Returns
    -------
    pandas.DataFrame
        model, high, low (the two ratings), pairs, discordant, rate, ci_low, ci_high, users, tau.
    """
    columns = ["model", "high", "low", "pairs", "discordant", "rate", *_INTERVAL, "tau"]
    return pd.DataFrame(_consistency_rows(trials), columns=columns)


def _consistency_rows(trials: Sequence[Trial]) -> Iterator[dict[str, object]]:
    tables = [trial.pairs for trial in trials if trial.pairs is not None]
    if not tables:
        return
    for model, own in pd.concat(tables).groupby("model", sort=False):
        for (high, low), rows in own.groupby(["high", "low"]):
            by_user = rows.groupby("user")[["pairs", "discordant"]].sum()
            rate = _mean_over_users(by_user["discordant"] / by_user["pairs"], 0, 1)
            yield {
                "model": model,
                "high": high,
                "low": low,
                "pairs": by_user["pairs"].sum(),
                "discordant": by_user["discordant"].sum(),
                **rate.columns("rate"),
                "tau": 1 - 2 * rate.value,
            }


def summarise_tau(users: pd.DataFrame) -> pd.DataFrame:
    """Average Kendall's tau, which each user has over all their pairs of different ratings.

    Parameters
    ----------
    users : pandas.DataFrame
        The result of `per_user`.

    Returns
    -------
    pandas.DataFrame
        model, mean, ci_low, ci_high, users.
    """
    rows = []
    if "tau" in users:
        for model, values in users.dropna(subset="tau").groupby("model", sort=False)["tau"]:
            rows.append({"model": model, **_mean_over_users(values, -1, 1).columns("mean")})
    return pd.DataFrame(rows, columns=["model", "mean", *_INTERVAL])


def compare_models(users: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Compare each pair of models by a paired t test, on the users who have a value for both.

    Parameters
    ----------
    users : pandas.DataFrame
        The result of `per_user`.
    models : sequence of str
        The models, in the order in which they are paired.

    Returns
    -------
    pandas.DataFrame
        metric, a, b, estimate (a - b), ci_low, ci_high, users, p, and p_holm, with Holm's correction
        within each metric.
    """
    table = pd.DataFrame(_paired_tests(users, models), columns=["metric", "a", "b", "estimate", *_INTERVAL, "p"])
    return table.assign(p_holm=table.groupby("metric")["p"].transform(holm))


def _paired_tests(users: pd.DataFrame, models: Sequence[str]) -> Iterator[dict[str, object]]:
    if len(models) < 2:
        return
    measured = [metric for metric in USER_METRICS if metric in users]
    by_user = users.pivot(index="user", columns="model", values=measured)
    for metric in measured:
        for a, b in combinations(models, 2):
            difference = by_user[metric, a] - by_user[metric, b]
            if difference.count() < 2:
                continue
            yield {
                "metric": metric,
                "a": a,
                "b": b,
                **_mean_over_users(difference).columns("estimate"),
                "p": float(_estimate_mean(difference).p),
            }


def describe_dataset(setup: Setup) -> pd.DataFrame:
    """Count the users, items and ratings, and what describes the items.

    Parameters
    ----------
    setup : Setup
        The data that all trials share.

    Returns
    -------
    pandas.DataFrame
        quantity and value. Sparsity is the share of the pairs of a user and an item that have no rating.
    """
    ratings = setup.ratings
    users = len(ratings.users)
    items = len(ratings.items)
    facts = {
        "users": users,
        "items": items,
        "ratings": len(ratings),
        "sparsity": 1 - len(ratings) / users / items,
        "withheld": int((setup.split.fold >= 0).sum()),
    }
    if setup.vectors:
        facts["items with a vector"] = int((setup.vectors.row >= 0).sum())
    if setup.graph:
        facts["items in the graph"] = int(setup.graph.linked.sum())
        facts["triples"] = len(setup.graph.head)
    values = np.array(list(facts.values()), object)  # so that counts stay whole numbers
    return pd.DataFrame({"quantity": list(facts), "value": values})
