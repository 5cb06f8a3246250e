"""The tables that describe an offline evaluation: each model's means, what it covers, and the data set.

A model's means are over all that it covers. Their intervals allow for the sampling of users, and for the variance over
seeds where there are several.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from analysis.offline import metrics
from analysis.offline.trial import Setup, Trial
from analysis.stats.analyses.offline_scores import Measured, Scores, estimate_mean, mean_over_seeds, of_each_model

_INTERVAL = ["ci_low", "ci_high", "users"]


def _mean(scores: Scores, name: str, least: float = -np.inf, most: float = np.inf) -> dict[str, float]:
    """The cells of a table's row, with the mean under this name. The interval is cut to the metric's range."""
    mean = estimate_mean(mean_over_seeds(scores), scores)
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
    for model, listed in of_each_model(values.by_model, "listed").items():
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
