"""The result of an offline evaluation, from what its experiment measured.

The statistics behind the tables are in `offline_summaries` and `offline_comparisons`. Both work on `offline_scores`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count
from analysis.offline.experiment import Experiment
from analysis.offline.models import describe, settings_of
from analysis.offline.trial import Setup
from analysis.readers.source import Source
from analysis.stats.analyses import offline_summaries as summaries
from analysis.stats.analyses.offline_comparisons import Untested, compare_models, selective_models
from analysis.stats.analyses.offline_scores import Measured, measured, metric_names, on_shared_pairs, per_user
from analysis.stats.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Offline(Result):
    """Recommenders judged from rating data alone.

    Means and comparisons are over the users who have training data. Only `users` and `lists` hold identifiers.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per model and metric of its lists.

        - `model`, `metric`: the model, and "novelty", "diversity" or "serendipity".
        - `mean`, `ci_low`, `ci_high`: the mean over users, and its 95% interval.
        - `users`: the users who have a value.
        - `lists`, `empty`: the model's lists, and those that are empty or missing.
        - `coverage`: the share of the listed items that the metric could judge.
    accuracy : pandas.DataFrame
        A row per model and metric of accuracy.

        - `model`, `metric`: the model, and "rmse" or one of hr@k, ndcg@k, recall@k, mrr@k and map@k.
        - `value`, `ci_low`, `ci_high`, `users`: the metric, its 95% interval, and the users behind it.
        - `coverage`: the share of the withheld ratings with a prediction, or of those users with a list.
    cold_start : pandas.DataFrame
        The accuracy for the users without training data.

        - `model`, `metric`, `value`, `ci_low`, `ci_high`, `users`, `coverage`: as in `accuracy`.
    coverage : pandas.DataFrame
        How much each model covers.

        - `model`, `metric`: the model, and "lists", "predictions" or catalogue@k.
        - `value`, `covered`, `total`: the share of the users, withheld ratings or items that are covered, and the two
          counts behind it.
    consistency : pandas.DataFrame
        How often a model reverses a user's top rating and a lower one.

        - `model`, `high`, `low`: the model and the two ratings.
        - `pairs`, `discordant`: such pairs, and those that the predictions reverse. A tie counts half.
        - `rate`, `ci_low`, `ci_high`, `users`: the mean over users of the share that is reversed, its 95% interval,
          and the number of users.
        - `tau`: 1 less twice that rate.
    tau : pandas.DataFrame
        Kendall's tau over all of a user's pairs of different ratings.

        - `model`, `mean`, `ci_low`, `ci_high`, `users`: the model, its mean over users with the 95% interval, and the
          number of users.
    comparisons : pandas.DataFrame
        A row per metric and pair of models. A difference from a seeded model with one distinct run, or between lists
        of different candidates, has no interval and no test.

        - `metric`, `a`, `b`, `users`: the metric, the two models, and the users on whom they are compared.
        - `estimate`, `se`, `df`, `ci_low`, `ci_high`: a less b, with its standard error, degrees of freedom and 95%
          interval.
        - `p`, `p_holm`: the paired test, without and with Holm's correction within the metric.
        - `claimed`: the verdict after the correction for all comparisons.
    users : pandas.DataFrame
        A row per `model` and `user`, with a column for each metric, averaged over folds and seeds. The column `cold`
        says whether the user had no training data.
    lists : pandas.DataFrame
        The lists of the first fold and seed.

        - `model`, `user`, `rank`, `item`: whose list it is, and the item at each rank.
    epochs : pandas.DataFrame
        A row per `model`, `fold` and `epoch` of training. Where there are any rows, they have the `loss`, the
        `validation` score, whether that epoch was `kept`, the list metrics where they were measured, and `run`, which
        numbers the model's seeds from 1.
    baseline : pandas.DataFrame
        The list metrics of Funk SVD over five folds. It is empty without `every`.

        - `model`, `metric`, `mean`, `ci_low`, `ci_high`, `users`, `lists`, `empty`, `coverage`: as in `table`.
    trained : pandas.DataFrame
        A row per model that was trained.

        - `model`, `settings`, `description`: its name, its settings, and what it does in words.
        - `minimum`: the ratings that made an item a candidate.
        - `seconds`: the time of its first run.
        - `seeds`: how often it was trained. It is 0 for a model without random numbers, and 1 if the seed changed
          nothing.
    dataset : pandas.DataFrame
        The size of the data.

        - `quantity`, `value`: what was counted, and the count or share.
    models : tuple of str
        The models' names, in the order of the figures.
    selective : dict of str to set of str
        For each metric, the models that left out something which another model has. They are never called best.
    untested : Untested
        Which differences have no test, for want of seeds or of equal candidates.
    setup : Setup
        The ratings, the split and the settings that all models shared.
    sources : tuple of Source
        The files that were read.
    seed : int
        The seed of the split, and the first seed of the models.
    """

    accuracy: pd.DataFrame
    cold_start: pd.DataFrame
    coverage: pd.DataFrame
    consistency: pd.DataFrame
    tau: pd.DataFrame
    comparisons: pd.DataFrame
    users: pd.DataFrame
    lists: pd.DataFrame
    epochs: pd.DataFrame
    baseline: pd.DataFrame
    models: tuple[str, ...]
    trained: pd.DataFrame
    dataset: pd.DataFrame
    selective: Mapping[str, frozenset[str]]
    untested: Untested
    setup: Setup
    sources: tuple[Source, ...]
    seed: int

    @property
    def one_seed(self) -> tuple[str, ...]:
        """The seeded models with one distinct run, about which nothing is claimed."""
        return tuple(self.trained["model"][self.trained["seeds"] == 1])

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each model's mean on each metric, with its interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each metric. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.offline import means

        rows = pd.concat([self.table, self.accuracy.rename(columns={"value": "mean"})])
        return means(rows.dropna(subset="mean"), self.models, ax)

    def plot_consistency(self, *, ax: Target = None) -> Figure:
        """Draw how often each model reverses a top rating and a lower one.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each pair of ratings. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.

        Raises
        ------
        Unsupported
            If no user has such a pair of withheld ratings.
        """
        from analysis.figures.offline import discordance

        if self.consistency.empty:
            raise Unsupported("No user has a withheld pair of ratings at the top of the scale and below it.")
        return discordance(self.consistency, self.models, ax)

    def plot_epochs(self, *, ax: Target = None) -> Figure:
        """Draw the deep models' list metrics over their training, beside the baseline's.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each metric. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.

        Raises
        ------
        Unsupported
            If `evaluate` was not given `every`.
        """
        from analysis.figures.offline import over_epochs

        if self.baseline.empty or "novelty" not in self.epochs:
            raise Unsupported("The lists were not measured during training. Ask for that with `every`.")
        return over_epochs(self.epochs, self.baseline, self.models, ax)


def summarise(experiment: Experiment, seed: int, chosen_users: np.ndarray | None, notes: Sequence[str]) -> Offline:
    """Compute the result tables of an experiment.

    Parameters
    ----------
    experiment : Experiment
        What was measured.
    seed : int
        The seed, for the record.
    chosen_users : numpy.ndarray or None
        The identifiers of the users whose lists are kept, or None for everyone's.
    notes : sequence of str
        Notes to put before the experiment's own.
    """
    setup = experiment.setup
    users = per_user(experiment.trials)
    values = replace(measured(users), beside=on_shared_pairs(experiment.trials))
    one_seed = experiment.one_seed
    untested = Untested(one_seed, tuple(experiment.models), experiment.wider)
    selective = selective_models(values)

    baseline = Measured({}, {})
    if experiment.baseline:
        baseline = measured(per_user(experiment.baseline))
    lists = _stacked([trial.lists for trial in experiment.trials], ["model", "user", "rank", "item"])
    if chosen_users is not None:
        lists = lists[lists["user"].isin(chosen_users)]
    return Offline(
        table=summaries.summarise_lists(values),
        accuracy=summaries.summarise_accuracy(values),
        cold_start=summaries.summarise_accuracy(measured(users, cold=True)),
        coverage=summaries.summarise_coverage(values, experiment.trials, len(setup.ratings.items)),
        consistency=summaries.summarise_consistency(experiment.trials),
        tau=summaries.summarise_tau(values),
        comparisons=compare_models(values, untested),
        users=_named_users(users, setup),
        lists=lists,
        epochs=_epochs(experiment),
        baseline=summaries.summarise_lists(baseline),
        models=experiment.names,
        trained=_trained(experiment),
        dataset=summaries.describe_dataset(setup, users),
        selective=selective,
        untested=untested,
        setup=setup,
        sources=experiment.sources,
        seed=seed,
        notes=(*notes, *experiment.notes, *_notes_on_comparisons(experiment, users, selective, one_seed)),
    )


def _notes_on_comparisons(
    experiment: Experiment, users: pd.DataFrame, selective: Mapping[str, frozenset[str]], one_seed: Sequence[str]
) -> Iterator[str]:
    cold = users["user"][users["cold"]].nunique()
    if cold:
        yield f"{count(cold, 'user')} had no training data. Their accuracy is reported apart, and is in no comparison."
    partial = [model for model in experiment.names if any(model in models for models in selective.values())]
    if partial:
        yield (
            f"Some predictions, lists or items of {', '.join(partial)} are missing or cannot be judged. Each model's "
            "means are over what it has, so compare models by their differences, which are over what both have."
        )
    if one_seed and experiment.seeds > 1:
        yield (
            f"All {experiment.seeds} seeds gave {', '.join(one_seed)} the same figures, so they count as one, and no "
            "difference from them is tested. A model must draw its random numbers in `fit`, from its `seed` or "
            "`random_state`. If it uses none, remove that attribute."
        )
    elif one_seed and len(experiment.names) > 1:
        yield (
            f"One seed was used for {', '.join(one_seed)}, and another seed would give other figures, so no difference "
            "from them is tested. To test them, set `seeds` to 5 or more."
        )


def _named_users(users: pd.DataFrame, setup: Setup) -> pd.DataFrame:
    """Average each user's metrics over the seeds, and name the users who have any."""
    names = list(metric_names(users))
    table = users.groupby(["model", "cold", "user"], sort=False, as_index=False)[names].mean()
    table["user"] = setup.ratings.users[table["user"]]
    return table.dropna(subset=names, how="all")[["model", "user", *names, "cold"]].reset_index(drop=True)


def _stacked(tables: Sequence[pd.DataFrame | None], first_columns: list[str]) -> pd.DataFrame:
    """Stack the tables that exist, with these columns in front."""
    present = [table for table in tables if table is not None]
    if not present:
        return pd.DataFrame(columns=first_columns)
    stacked = pd.concat(present, ignore_index=True)
    return stacked[[*first_columns, *stacked.columns.drop(first_columns)]]


def _epochs(experiment: Experiment) -> pd.DataFrame:
    logs = [
        trial.training.epochs.assign(model=trial.model, fold=trial.fold + 1, run=trial.seed + 1)
        for trial in experiment.trials
        if trial.training and trial.training.epochs is not None
    ]
    return _stacked(logs, ["model", "fold", "epoch"])


def _trained(experiment: Experiment) -> pd.DataFrame:
    """Describe each trained model by its first run."""
    seeds = dict.fromkeys(experiment.seeded, experiment.seeds) | dict.fromkeys(experiment.one_seed, 1)
    rows = []
    for trial in experiment.trials:
        if not trial.training or trial.fold or trial.seed:
            continue
        model = experiment.models[trial.model]
        rows.append(
            {
                "model": trial.model,
                "settings": ", ".join(f"{name}={value}" for name, value in settings_of(model).items()),
                "minimum": trial.training.minimum,
                "seconds": trial.training.seconds,
                "seeds": seeds.get(trial.model, 0),
                "description": describe(model),
            }
        )
    return pd.DataFrame(rows, columns=["model", "settings", "minimum", "seconds", "seeds", "description"])
