"""What the trials of an offline evaluation measured, arranged by model, user and seed, and the error of its mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.offline import metrics
from analysis.offline.trial import Trial
from analysis.stats.estimators.seeds import users_and_seeds_error
from analysis.stats.model.inference import Estimates, t_estimates

OF_PREDICTIONS = ("rmse", "tau")  # the metrics that judge predicted ratings, and not lists

Scores: TypeAlias = pd.DataFrame  # of one model on one metric: users by seeds, without missing values


def direction(metric: str) -> int:
    """1 if a higher value is better, and -1 if a lower one is."""
    return -1 if metric == "rmse" else 1


@dataclass(frozen=True, eq=False)
class Measured:
    """Each model's values for one group of users.

    Attributes
    ----------
    by_model : dict
        For each model, a table of users by (column, seed). Its columns are metrics and the counts behind them.
    scores : dict
        For each metric, in the order of the report, the values of each model that has any.
    beside : dict
        For a model and a rival that predicts fewer of its pairs, its table on the pairs that both predict.
    """

    by_model: dict[str, pd.DataFrame]
    scores: dict[str, dict[str, Scores]]
    beside: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)

    def against(self, model: str, rival: str, metric: str) -> pd.DataFrame:
        """The table from which a model is compared with this rival on a metric."""
        if metric in OF_PREDICTIONS and (model, rival) in self.beside:
            return self.beside[model, rival]
        return self.by_model[model]


def per_user(trials: Sequence[Trial]) -> pd.DataFrame:
    """Gather each user's values. Folds are averaged, and a model's lists are joined with its predictions.

    Parameters
    ----------
    trials : sequence of Trial
        At least one.

    Returns
    -------
    pandas.DataFrame
        model, seed, cold (the user had no training data), user (their number), the metrics that any trial has, and
        the counts behind them.
    """
    users = pd.concat([trial.users.assign(model=trial.model, seed=trial.seed) for trial in trials])
    users = users.groupby(["model", "seed", "cold", "user"], sort=False, as_index=False).mean()
    if "squared_error" in users:
        users["rmse"] = np.sqrt(users["squared_error"] / users["predicted"].where(users["predicted"] > 0))
    return users


def metric_names(users: pd.DataFrame) -> tuple[str, ...]:
    """Name the metrics among the columns of `per_user`, in the order of the report."""
    of_hits = [column for column in users if "@" in column]
    return tuple(metric for metric in (*metrics.NAMES, "rmse", *of_hits, "tau") if metric in users)


def measured(users: pd.DataFrame, cold: bool = False) -> Measured:
    """Arrange the rows of `per_user` by model, for the users with training data or for those without."""
    rows = users[users["cold"] == cold].drop(columns="cold")
    by_model = {}
    for model, own in rows.groupby("model", sort=False):
        by_model[str(model)] = own.drop(columns="model").pivot(index="user", columns="seed")

    scores = {metric: of_each_model(by_model, metric) for metric in metric_names(users)}
    return Measured(by_model, {metric: own for metric, own in scores.items() if own})


def on_shared_pairs(trials: Sequence[Trial]) -> dict[tuple[str, str], pd.DataFrame]:
    """Make the tables of `Measured.beside`, for the users with training data."""
    tables = {}
    for model, rival in dict.fromkeys((trial.model, rival) for trial in trials for rival in trial.beside):
        own = [replace(trial, users=trial.beside.get(rival, trial.users)) for trial in trials if trial.model == model]
        for table in measured(per_user(own)).by_model.values():
            tables[model, rival] = table
    return tables


def of_each_model(by_model: Mapping[str, pd.DataFrame], column: str) -> dict[str, Scores]:
    """A column's values, for each model that has any."""
    scores = {model: table[column].dropna() for model, table in by_model.items() if column in table}
    return {model: values for model, values in scores.items() if len(values)}


def mean_over_seeds(scores: Scores) -> pd.Series:
    """Each user's mean."""
    return pd.Series(scores.to_numpy().mean(axis=1), scores.index)


def estimate_mean(user_values: pd.Series, *models: Scores) -> Estimates:
    """The mean of values that were made from these models' scores."""
    error = users_and_seeds_error(user_values.to_numpy(), [scores.to_numpy().mean(axis=0) for scores in models])
    return t_estimates(user_values.mean(), error.se, error.df)
