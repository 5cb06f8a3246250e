"""The statistics of an offline evaluation: each metric's mean, and paired comparisons of models.

A model's means are over all that it covers, and two models are compared on the users and pairs that both cover.
Intervals and tests allow for the sampling of users, and for the variance over seeds where there are several. Nothing
here reads a file or trains a model.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.offline import metrics
from analysis.offline.trial import Setup, Trial
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.estimators.seeds import users_and_seeds_error
from analysis.stats.model.inference import Estimates, t_estimates

_INTERVAL = ["ci_low", "ci_high", "users"]
_NO_VARIANCE = 1e-12
_OF_PREDICTIONS = ("rmse", "tau")
_NEARLY_ALL = 0.95  # of the number of a rival's items that have a vector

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
        if metric in _OF_PREDICTIONS and (model, rival) in self.beside:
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

    scores = {metric: _of_each_model(by_model, metric) for metric in metric_names(users)}
    return Measured(by_model, {metric: own for metric, own in scores.items() if own})


def on_shared_pairs(trials: Sequence[Trial]) -> dict[tuple[str, str], pd.DataFrame]:
    """Make the tables of `Measured.beside`, for the users with training data."""
    tables = {}
    for model, rival in dict.fromkeys((trial.model, rival) for trial in trials for rival in trial.beside):
        own = [replace(trial, users=trial.beside.get(rival, trial.users)) for trial in trials if trial.model == model]
        for table in measured(per_user(own)).by_model.values():
            tables[model, rival] = table
    return tables


def _of_each_model(by_model: Mapping[str, pd.DataFrame], column: str) -> dict[str, Scores]:
    """A column's values, for each model that has any."""
    scores = {model: table[column].dropna() for model, table in by_model.items() if column in table}
    return {model: values for model, values in scores.items() if len(values)}


def _over_seeds(scores: Scores) -> pd.Series:
    """Each user's mean."""
    return pd.Series(scores.to_numpy().mean(axis=1), scores.index)


def _estimate(user_values: pd.Series, *models: Scores) -> Estimates:
    """The mean of values that were made from these models' scores."""
    error = users_and_seeds_error(user_values.to_numpy(), [scores.to_numpy().mean(axis=0) for scores in models])
    return t_estimates(user_values.mean(), error.se, error.df)


def _mean(scores: Scores, name: str, least: float = -np.inf, most: float = np.inf) -> dict[str, float]:
    """The cells of a table's row, with the mean under this name. The interval is cut to the metric's range."""
    mean = _estimate(_over_seeds(scores), scores)
    interval = mean.interval()
    low, high = np.clip([interval.low, interval.high], least, most)
    return {name: float(mean.estimate), "ci_low": low, "ci_high": high, "users": len(scores)}


def _linearised_mse(table: pd.DataFrame, users: pd.Index) -> Scores:
    """Give values whose mean is the MSE over all of these users' pairs, and whose error is that of the MSE.

    User u has n_u ratings, whose squared errors sum to s_u. MSE = sum_u s_u / sum_u n_u is a ratio, and its linearised
    values are MSE + (s_u - MSE n_u) / mean(n) (Cochran, 1977, chapter 6).
    """
    squared_error = table["squared_error"].loc[users]
    pairs = table["predicted"].loc[users]
    mse = squared_error.to_numpy().sum() / pairs.to_numpy().sum()
    return mse + (squared_error - mse * pairs) / pairs.to_numpy().mean()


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


def _pooled_rmse(table: pd.DataFrame, users: pd.Index) -> dict[str, float]:
    """Estimate the RMSE over all of a model's pairs. Its limits are the roots of those of the MSE."""
    cells = _mean(_linearised_mse(table, users), "value", least=0)
    return cells | {key: np.sqrt(max(cells[key], 0)) for key in ("value", "ci_low", "ci_high")}


def summarise_lists(values: Measured) -> pd.DataFrame:
    """Average the novelty, diversity and serendipity of each model's lists, over the users who have a value.

    Returns
    -------
    pandas.DataFrame
        model, metric, mean, ci_low, ci_high, users (behind the mean), lists (one for each user), empty (those that
        are missing or have no item), and coverage (the share of the listed items that the metric could judge).
    """
    rows: list[dict[str, object]] = []
    for model, listed in _of_each_model(values.by_model, "listed").items():
        table = values.by_model[model]
        for metric in metrics.NAMES:
            if metric not in table:
                continue
            scores = values.scores.get(metric, {})
            most = 1 if metric == "novelty" else 2  # the others are 1 less a correlation or a cosine
            judged = table[f"{metric}_items"]
            rows.append(
                {
                    "model": model,
                    "metric": metric,
                    **(_mean(scores[model], "mean", 0, most) if model in scores else {"users": 0}),
                    "lists": len(listed),
                    "empty": int((listed == 0).all(axis=1).sum()),
                    "coverage": judged.to_numpy().sum() / (listed.to_numpy().sum() or 1),
                }
            )
    return pd.DataFrame(rows, columns=["model", "metric", "mean", *_INTERVAL, "lists", "empty", "coverage"])


def summarise_accuracy(values: Measured) -> pd.DataFrame:
    """Estimate each model's RMSE, and its HR, NDCG, Recall, MRR and MAP at each cut-off, where it has them.

    Returns
    -------
    pandas.DataFrame
        model, metric, value, ci_low, ci_high, users, and coverage: the share of the withheld ratings that the model
        predicts, or of those users for whom it has a list.
    """
    rows: list[dict[str, object]] = []
    of_accuracy = [metric for metric in values.scores if metric == "rmse" or "@" in metric]
    for model, table in values.by_model.items():
        for metric in of_accuracy:
            if model not in values.scores[metric]:
                continue
            scores = values.scores[metric][model]
            users = scores.index
            if metric == "rmse":
                cells = _pooled_rmse(table, users)
                coverage = table["predicted"].to_numpy().sum() / table["withheld"].to_numpy().sum()
            else:
                cells = _mean(scores, "value", 0, 1)
                coverage = (table["has_list"].loc[users] > 0).to_numpy().mean()
            rows.append({"model": model, "metric": metric, **cells, "coverage": coverage})
    return pd.DataFrame(rows, columns=["model", "metric", "value", *_INTERVAL, "coverage"])


def summarise_coverage(values: Measured, trials: Sequence[Trial], items: int) -> pd.DataFrame:
    """Count what each model covers.

    Parameters
    ----------
    values : Measured
        Of the users with training data.
    trials : sequence of Trial
        Catalogue coverage is averaged over a model's folds and seeds.
    items : int
        The number of items in the data set.

    Returns
    -------
    pandas.DataFrame
        model, metric, value (covered / total), covered, total. The metric is "lists" for users with a list,
        "predictions" for withheld ratings with a prediction, and "catalogue@k" for items in anyone's top k.
    """
    rows = []
    for model, table in values.by_model.items():
        own = [trial for trial in trials if trial.model == model and trial.distinct_items]
        if own:
            rows.append((model, "lists", (table["has_list"] > 0).any(axis=1).sum(), len(table)))
        first_runs = [trial.users for trial in trials if trial.model == model and trial.seed == 0]
        counts = [users[~users["cold"]] for users in first_runs if "predicted" in users]
        if counts:
            totals = pd.concat(counts)[["predicted", "withheld"]].sum()
            rows.append((model, "predictions", totals["predicted"], totals["withheld"]))
        for cutoff, distinct in pd.DataFrame([trial.distinct_items for trial in own]).mean().items():
            rows.append((model, f"catalogue@{cutoff}", distinct, items))
    coverage = pd.DataFrame(rows, columns=["model", "metric", "covered", "total"])
    coverage.insert(2, "value", coverage["covered"] / coverage["total"])
    return coverage


def summarise_consistency(trials: Sequence[Trial]) -> pd.DataFrame:
    """Estimate how often each model reverses a user's top rating and a given lower one.

    The rate is the mean over users of their discordant pairs over their pairs, and tau = 1 - 2 rate.

    Parameters
    ----------
    trials : sequence of Trial
        A user's pairs are summed over the folds, and averaged over the seeds.

    Returns
    -------
    pandas.DataFrame
        model, high, low (the two ratings), pairs, discordant, rate, ci_low, ci_high, users, tau.
    """
    columns = ["model", "high", "low", "pairs", "discordant", "rate", *_INTERVAL, "tau"]
    return pd.DataFrame(_consistency_rows(trials), columns=columns)


def _consistency_rows(trials: Sequence[Trial]) -> Iterator[dict[str, object]]:
    tables = [trial.pairs.assign(model=trial.model, seed=trial.seed) for trial in trials if trial.pairs is not None]
    if not tables:
        return
    for model, own in pd.concat(tables).groupby("model", sort=False):
        for (high, low), rows in own.groupby(["high", "low"]):
            counts = rows.groupby(["user", "seed"])[["pairs", "discordant"]].sum().unstack("seed")
            rate = _mean(counts["discordant"] / counts["pairs"], "rate", 0, 1)
            yield {
                "model": model,
                "high": high,
                "low": low,
                "pairs": int(counts["pairs"].sum().mean()),
                "discordant": counts["discordant"].sum().mean(),
                **rate,
                "tau": 1 - 2 * rate["rate"],
            }


def summarise_tau(values: Measured) -> pd.DataFrame:
    """Average Kendall's tau, which each user has over all their pairs of different ratings.

    Returns
    -------
    pandas.DataFrame
        model, mean, ci_low, ci_high, users.
    """
    taus = values.scores.get("tau", {})
    rows = [{"model": model, **_mean(scores, "mean", -1, 1)} for model, scores in taus.items()]
    return pd.DataFrame(rows, columns=["model", "mean", *_INTERVAL])


def _lacks(values: Measured, metric: str, model: str, rival: str) -> bool:
    """Say whether a model could gain on a rival by what it left out.

    A model that predicts only the easy pairs, or lists only its most novel items, would win on what the two share. So
    would one that fills its lists with items that cannot be judged. Hits need no such care, since those are misses.
    """
    if metric in _OF_PREDICTIONS:
        shared_pairs = values.against(rival, model, metric)["predicted"]
        return bool((_over_seeds(shared_pairs) < _over_seeds(values.by_model[rival]["predicted"])).any())
    if metric not in metrics.NAMES:
        return False

    def judged(name: str, by: str) -> pd.Series:
        return _over_seeds(values.by_model[name][f"{by}_items"])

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
        if metric in _OF_PREDICTIONS:  # any item may be predicted
            return False
        return (a in self.trained and b in self.wider) or (b in self.trained and a in self.wider)

    def includes(self, metric: str, a: str, b: str) -> bool:
        """Say whether the difference between two models on this metric gets no test."""
        return a in self.one_seed or b in self.one_seed or self._have_other_candidates(metric, a, b)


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
            of_a, of_b = _paired_scores(values, metric, a, b)
            differences = _over_seeds(of_a) - _over_seeds(of_b)
            if len(differences) < 2:
                continue
            if untested.includes(metric, a, b):
                estimate = t_estimates(differences.mean(), np.nan, np.nan)
            else:
                estimate = _estimate(differences, of_a, of_b)
            better = a if direction(metric) * differences.mean() > 0 else b
            worse = b if better == a else a
            cells = {name: float(value) for name, value in estimate.columns().items()}
            if estimate.se < _NO_VARIANCE < abs(estimate.estimate):
                cells["p"] = 2.0 ** (1 - len(differences))  # the sign test's, where every user has the same difference
            is_fair = not _lacks(values, metric, better, worse)
            rows.append({"metric": metric, "a": a, "b": b, **cells, "users": len(differences), "claimed": is_fair})
    columns = ["metric", "a", "b", "estimate", *_INTERVAL, "p", "p_holm", "se", "df", "claimed"]
    table = pd.DataFrame(rows, columns=columns)
    table["p_holm"] = table.groupby("metric")["p"].transform(holm)
    table["claimed"] = table["claimed"].astype(bool) & (holm(table["p"]) < ALPHA)
    return table


def describe_dataset(setup: Setup, users: pd.DataFrame) -> pd.DataFrame:
    """Count the users, items and ratings, and what describes the items.

    Parameters
    ----------
    setup : Setup
        The data that all trials share.
    users : pandas.DataFrame
        The result of `per_user`.

    Returns
    -------
    pandas.DataFrame
        quantity and value. Sparsity is the share of the pairs of a user and an item that have no rating.
    """
    ratings = setup.ratings
    withheld = setup.split.withheld
    facts = {
        "users": len(ratings.users),
        "items": len(ratings.items),
        "ratings": len(ratings),
        "sparsity": 1 - len(ratings) / len(ratings.users) / len(ratings.items),
        "withheld": int(withheld.sum()),
    }
    if withheld.any():
        facts["possible hits"] = int(np.count_nonzero(ratings.rating[withheld] >= setup.lowest_hit))
    if users["cold"].any():
        facts["users without training data"] = users["user"][users["cold"]].nunique()
    if setup.vectors:
        facts["items with a vector"] = int((setup.vectors.row >= 0).sum())
    if setup.graph:
        facts["items in the graph"] = int(setup.graph.linked.sum())
        facts["triples"] = len(setup.graph.head)
    values = np.array(list(facts.values()), object)  # so that counts stay whole numbers
    return pd.DataFrame({"quantity": list(facts), "value": values})
