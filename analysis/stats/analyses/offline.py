"""Run an offline evaluation: read ratings, train and judge recommenders, and gather the result tables.

The statistics behind the tables are in `offline_summaries`.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import InputError, Unsupported
from analysis.example import EXAMPLE
from analysis.offline import experiment
from analysis.offline.graph import read_graph
from analysis.offline.models import DEFAULT, Models, make_models, read_model_settings
from analysis.offline.ratings import Data, Ratings, read_ratings
from analysis.offline.trial import Setup, Trial
from analysis.parallel import cores
from analysis.readers.source import Source
from analysis.stats.analyses import offline_summaries as summaries
from analysis.stats.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

File = str | os.PathLike[str]
_LONGEST_LIST = 1000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Offline(Result):
    """Recommenders judged from rating data alone.

    Attributes
    ----------
    table : pandas.DataFrame
        model, metric (novelty, diversity, serendipity), mean, ci_low, ci_high, users (who have a value),
        lists, empty, and coverage (the share of the listed items that the metric could judge).
    accuracy : pandas.DataFrame
        model, metric (rmse, hr@10, ndcg@10), value, ci_low, ci_high, users.
    consistency : pandas.DataFrame
        model, high, low, pairs, discordant, rate, ci_low, ci_high, users, tau.
    tau : pandas.DataFrame
        model, mean, ci_low, ci_high, users; over all pairs of different ratings.
    comparisons : pandas.DataFrame
        metric, a, b, estimate (a - b), ci_low, ci_high, users, p, p_holm.
    users : pandas.DataFrame
        model, user, and each metric.
    lists : pandas.DataFrame
        model, user, rank, item; from the first fold.
    epochs : pandas.DataFrame
        model, fold, epoch, loss, validation, kept, and the list metrics where they were measured.
    baseline : pandas.DataFrame
        As `table`, for Funk SVD over five folds. It is empty without `every`.
    trained : pandas.DataFrame
        model, settings, minimum (the ratings that made an item a candidate), seconds.
    dataset : pandas.DataFrame
        quantity, value.
    """

    accuracy: pd.DataFrame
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
    setup: Setup
    sources: tuple[Source, ...]
    seed: int

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw each model's mean on each metric, with its interval."""
        from analysis.figures.offline import means

        rows = pd.concat([self.table, self.accuracy.rename(columns={"value": "mean"})])
        return means(rows.dropna(subset="mean"), self.models, ax)

    def plot_consistency(self, *, ax: Target = None) -> Figure:
        """Draw how often each model reverses a top rating and a lower one."""
        from analysis.figures.offline import discordance

        if self.consistency.empty:
            raise Unsupported("No user has a withheld pair of ratings at the top of the scale and below it.")
        return discordance(self.consistency, self.models, ax)

    def plot_epochs(self, *, ax: Target = None) -> Figure:
        """Draw the deep models' list metrics over their training, beside the baseline's."""
        from analysis.figures.offline import over_epochs

        if self.baseline.empty or "novelty" not in self.epochs:
            raise Unsupported("The lists were not measured during training. Ask for that with `every`.")
        return over_epochs(self.epochs, self.baseline, self.models, ax)


def evaluate(
    ratings: Ratings | Data | None = None,
    models: Models | None = None,
    *,
    lists: Data | None = None,
    predictions: Data | None = None,
    genome: Data | None = None,
    graph: File | None = None,
    item_map: File | None = None,
    split: str | None = None,
    test: Data | None = None,
    dates: str | None = None,
    top: int = 8,
    min_ratings: int | None = None,
    users: Data | None = None,
    epochs: int | None = None,
    every: int | None = None,
    settings: File | None = None,
    checkpoints: File | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: experiment.Progress = lambda step, done, total: None,
) -> Offline:
    """Train and judge recommenders, or judge lists and predictions that were made elsewhere.

    docs/offline.md defines the file formats, splits, metrics and models.

    Parameters
    ----------
    ratings : Ratings, path or pandas.DataFrame, optional
        User, item, rating and perhaps time. Without them, simulated ratings are used.
    models : str, sequence or mapping, optional
        The recommenders to train. The default is six classical ones, or none if `lists` or `predictions`
        are given.
    lists : path or pandas.DataFrame, optional
        Lists to judge: model, user, rank, item.
    predictions : path or pandas.DataFrame, optional
        Predictions to judge: model, user, item, prediction.
    genome : path or pandas.DataFrame, optional
        The Tag Genome, genres or tags. The default is such a file beside the ratings.
    graph, item_map : path, optional
        A knowledge graph's triples, and each item's entity in it.
    split : str, optional
        Which ratings are withheld. The default is "holdout", or "none" if no model is trained.
    test : path or pandas.DataFrame, optional
        The ratings to withhold, in place of `split`.
    dates : str, optional
        "day-first" or "month-first", where the dates do not show which.
    top : int, default 8
        The length of a list.
    min_ratings : int, optional
        The training ratings that make an item a candidate. The default is up to 20.
    users : path or pandas.DataFrame, optional
        The users whose lists are kept. The metrics still cover everyone.
    epochs : int, optional
        The most epochs, for every model that has them.
    every : int, optional
        Measure the deep models' lists after every so many epochs.
    settings : path, optional
        A TOML file with a table of settings for each model.
    checkpoints : path, optional
        The folder that keeps the deep models' checkpoints.
    seed : int, default 0
        The seed of the split and the models.
    jobs : int, optional
        The number of cores to use.
    scheduler : str, optional
        The address of a Dask scheduler that runs the trials.
    progress : callable, optional
        It is called with the current step, the number of trials done and their total.

    Returns
    -------
    Offline
        Each metric's mean over users, and paired comparisons of the models.

    Raises
    ------
    InputError
        If an option or a file cannot be used.

    Examples
    --------
    >>> analysis.evaluate(models="popular,sc").comparisons
    """
    _check_numbers(top, seed, counts=[min_ratings, epochs, every])
    if split and test is not None:
        raise InputError("A given test file is a split already. Leave out one of the two.")
    if models is None:
        models = DEFAULT if lists is None and predictions is None else ()
    model_settings = read_model_settings(Path(settings)) if settings else {}
    recommenders = make_models(models, model_settings, seed=seed, epochs=epochs)

    # Read and check every input before any training.
    if ratings is None:
        ratings = replace(read_ratings(EXAMPLE / "simulated-ratings.csv"), simulated=True)
        if genome is None:
            genome = EXAMPLE / "simulated-films.csv"
    if not split:
        split = "holdout" if recommenders else "none"
    ratings, withheld = experiment.load_ratings(ratings, test, split, seed, dates)
    vectors = None
    vector_notes: list[str] = []
    if recommenders or lists is not None:
        vectors, vector_notes = experiment.load_vectors(genome, ratings)
    setup = Setup(
        ratings=ratings,
        split=withheld,
        vectors=vectors,
        graph=read_graph(Path(graph), ratings, _optional_path(item_map)) if graph else None,
        top=top,
        minimum=min_ratings,
        every=every,
        checkpoints=_optional_path(checkpoints),
        jobs=cores(jobs),
    )
    given = experiment.judge_given(setup, lists, predictions, tested=test is not None)
    chosen_users = None if users is None else experiment.chosen_users(users, ratings)
    experiment.check_models(setup, recommenders, given)

    trials = [*experiment.run_grid(setup, recommenders, scheduler, progress), *given.trials]
    baseline_users = pd.DataFrame()
    if every:
        baseline_users = summaries.per_user(experiment.baseline_trials(setup, seed, scheduler, progress))

    each_user = summaries.per_user(trials)
    names = tuple(each_user["model"].unique())
    kept_lists = _stacked([trial.lists for trial in trials], ["model", "user", "rank", "item"])
    if chosen_users is not None:
        kept_lists = kept_lists[kept_lists["user"].isin(chosen_users)]
    return Offline(
        table=summaries.summarise_lists(each_user),
        accuracy=summaries.summarise_accuracy(each_user),
        consistency=summaries.summarise_consistency(trials),
        tau=summaries.summarise_tau(each_user),
        comparisons=summaries.compare_models(each_user, names),
        users=each_user.filter(["model", "user", *summaries.USER_METRICS]).reset_index(drop=True),
        lists=kept_lists,
        epochs=_stacked([trial.epochs for trial in trials], ["model", "fold", "epoch"]),
        baseline=summaries.summarise_lists(baseline_users),
        models=names,
        trained=_trained(trials),
        dataset=summaries.describe_dataset(setup),
        setup=setup,
        sources=(*_sources(setup), *given.sources),
        seed=seed,
        notes=(*vector_notes, *given.notes, *experiment.training_notes(setup, recommenders, trials)),
    )


def _check_numbers(top: int, seed: int, counts: Sequence[int | None]) -> None:
    counts_are_positive = all(count is None or count >= 1 for count in counts)
    if not (0 < top <= _LONGEST_LIST and seed >= 0 and counts_are_positive):
        raise InputError(
            f"top must be from 1 to {_LONGEST_LIST:,}; min_ratings, epochs and every 1 or more; and the seed 0 or more."
        )


def _optional_path(file: File | None) -> Path | None:
    return Path(file) if file else None


def _stacked(tables: Sequence[pd.DataFrame | None], first_columns: list[str]) -> pd.DataFrame:
    """Stack the tables that exist, with these columns in front."""
    present = [table for table in tables if table is not None]
    if not present:
        return pd.DataFrame(columns=first_columns)
    stacked = pd.concat(present, ignore_index=True)
    return stacked[[*first_columns, *stacked.columns.drop(first_columns)]]


def _trained(trials: Sequence[Trial]) -> pd.DataFrame:
    """Describe each trained model by its first fold."""
    folds = [trial.about for trial in trials if trial.about]
    return pd.DataFrame(folds, columns=["model", "settings", "minimum", "seconds"]).drop_duplicates("model")


def _sources(setup: Setup) -> list[Source]:
    sources = list(setup.ratings.sources)
    if setup.vectors:
        sources += setup.vectors.sources
    if setup.graph:
        sources += setup.graph.sources
    return sources
