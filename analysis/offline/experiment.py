"""Read an experiment's inputs, check them all, and run its grid of models, seeds and folds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from analysis.aliases import Progress
from analysis.errors import InputError, listing
from analysis.offline import notes
from analysis.offline.candidates import Candidates, match_candidates
from analysis.offline.given import open_table, read_lists, read_predictions
from analysis.offline.models import (
    DEFAULT,
    DEFAULT_WITHOUT_RATINGS,
    Recommender,
    TrainsWithValidation,
    check_suitable,
    make_models,
)
from analysis.offline.ratings import Ratings
from analysis.offline.reading import ColumnNames, read_together
from analysis.offline.seeds import declares_seed, runs_differ, with_each_seed
from analysis.offline.splits import Split, make_split
from analysis.offline.tables import Data, required
from analysis.offline.trial import Setup, Trial, judge_lists, judge_predictions, run_trial
from analysis.parallel import run_all
from analysis.readers.source import Source


@dataclass(frozen=True, eq=False)
class Given:
    """What was judged without training."""

    trials: list[Trial]
    sources: list[Source]
    notes: list[str]
    predicted_by: dict[str, np.ndarray] = field(default_factory=dict)  # the ratings that each model predicts
    candidates: Candidates | None = None  # of lists that stand beside trained models


@dataclass(frozen=True, eq=False)
class Experiment:
    """Everything that was measured, before any statistic."""

    setup: Setup
    models: Mapping[str, Recommender]  # those that were trained here
    trials: list[Trial]
    baseline: list[Trial]  # of Funk SVD over five folds, if lists were measured during training
    wider: frozenset[str]  # the given models that list items which the trained ones may not
    seeds: int  # of each seeded model
    sources: tuple[Source, ...]
    notes: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """All models: first the trained ones, then those from files."""
        return tuple(dict.fromkeys(trial.model for trial in self.trials))

    @property
    def seeded(self) -> tuple[str, ...]:
        return tuple(name for name, model in self.models.items() if declares_seed(model))

    @property
    def one_seed(self) -> tuple[str, ...]:
        """The seeded models with one distinct run: they were trained once, or the seed changed nothing."""
        return tuple(
            name for name in self.seeded if not runs_differ([trial for trial in self.trials if trial.model == name])
        )


def default_models(ratings: Ratings) -> Sequence[str]:
    """Name the quick models that suit the data."""
    if ratings.implicit:
        return DEFAULT_WITHOUT_RATINGS
    if ratings.rating.min() <= 0:
        return [name for name in DEFAULT if name != "uc"]  # it takes the ratings' logarithms
    return DEFAULT


def load_ratings(
    data: Ratings | Data, test: Data | None, columns: ColumnNames, dates: str | None, has_lists: bool
) -> tuple[Ratings, Split | None]:
    """Read the ratings. With a test file, they include its ratings, and it gives the split.

    `has_lists` says that lists from elsewhere are judged, from which nothing in the first file can be withheld.
    """
    if isinstance(data, Ratings):
        if test is not None or any(columns.values()):
            raise InputError("With `test` or the names of columns, give `ratings` as a file or a data frame.")
        return data, None
    if test is None:
        ratings, _ = read_together([data], columns, dates=dates)
        return ratings, None
    ratings, file = read_together([data, test], columns, must_differ=has_lists, dates=dates)
    in_test = file == 1
    if in_test.all():
        raise InputError("The test file has every rating, so none is left for training. Name another file.")
    return ratings, Split(np.where(in_test, 0, -1), "the ratings in the given test file")


def chosen_users(data: Data, ratings: Ratings) -> np.ndarray:
    """Read a table of users, and give their identifiers as the ratings spell them."""
    table, _ = open_table(data)
    column = table.columns[0] if len(table.columns) == 1 else required(table, "user")
    numbers = ratings.numbers("user", column)
    if (numbers < 0).any():
        raise table.error(column, numbers < 0, "this user has no ratings, so there can be no list. Remove the row.")
    return ratings.users[numbers]


def run_experiment(
    setup: Setup,
    models: Mapping[str, Recommender],
    *,
    lists: Data | None,
    predictions: Data | None,
    split_was_given: bool,
    seed: int,
    seeds: int,
    scheduler: str | None,
    progress: Progress,
) -> Experiment:
    """Judge what was made elsewhere, and then train and judge the models. Every input is checked before any training.

    Parameters
    ----------
    setup : Setup
        The data, the split and the rules of the metrics.
    models : mapping
        The recommenders to train, by name.
    lists, predictions : path or pandas.DataFrame or None
        What was made elsewhere.
    split_was_given : bool
        Whether the split came from a file, so that whoever made those could keep to it.
    seed : int
        The seed of the baseline's folds.
    seeds : int
        How often to train each seeded model.
    scheduler : str or None
        The address of a Dask scheduler.
    progress : callable
        It is told of each step.
    """
    given_lists = _judge_given_lists(setup, lists, split_was_given, beside_ours=bool(models))
    given_predictions = _judge_given_predictions(setup, predictions, split_was_given, beside_ours=bool(models))
    given_trials = [*given_lists.trials, *given_predictions.trials]
    setup = replace(setup, predicted_by=given_predictions.predicted_by)
    wider = frozenset[str]()
    if given_lists.candidates:
        setup = replace(setup, minimum=given_lists.candidates.minimum)
        wider = given_lists.candidates.wider
    _check_models(setup, models, {trial.model for trial in given_trials})

    trials = list(_run_grid(setup, models, seeds, scheduler, progress))
    baseline = _baseline_trials(setup, seed, scheduler, progress) if setup.every else []
    sources = list(setup.ratings.sources)
    for described in (setup.vectors, setup.graph):
        if described:
            sources += described.sources
    return Experiment(
        setup=setup,
        models=models,
        trials=[*trials, *given_trials],
        baseline=baseline,
        wider=wider,
        seeds=seeds,
        sources=(*sources, *given_lists.sources, *given_predictions.sources),
        notes=(
            *setup.ratings.notes,
            *notes.on_scale(setup),
            *notes.on_hits(setup, [*trials, *given_trials]),
            *given_lists.notes,
            *given_predictions.notes,
            *notes.on_training(setup, models, trials),
        ),
    )


def _judge_given_lists(setup: Setup, data: Data | None, split_was_given: bool, beside_ours: bool) -> Given:
    if data is None:
        return Given([], [], [])
    table, sources = open_table(data)
    lists = read_lists(table, setup.ratings, setup.longest_list)
    remarks = list(notes.on_given_lists(setup, lists, table.source, split_was_given))
    candidates = None
    if beside_ours:
        candidates = match_candidates(setup, lists)
        lists = candidates.lists
        remarks += candidates.notes
    trials = [
        judge_lists(setup, lists, name, fold, with_hits=split_was_given)
        for name in lists.model.texts
        for fold in range(setup.split.folds)
    ]
    return Given(trials, sources, remarks, candidates=candidates)


def _judge_given_predictions(setup: Setup, data: Data | None, split_was_given: bool, beside_ours: bool) -> Given:
    """`beside_ours` says that models are trained here too, which predict every withheld rating."""
    if data is None:
        return Given([], [], [])
    if setup.ratings.implicit:
        raise InputError(
            "The data have no ratings that differ, so there is nothing to predict. Give the scores as `lists`."
        )
    table, sources = open_table(data)
    has_split = bool(setup.split.withheld.any())
    judged = setup.split.withheld if has_split else np.ones(len(setup.ratings), bool)
    predictions = read_predictions(table, setup.ratings, judged)

    predicted = {name: ~np.isnan(values) for name, values in predictions.by_model.items()}
    setup = replace(setup, predicted_by=predicted)
    trials = [
        judge_predictions(setup, values, name, fold)
        for name, values in predictions.by_model.items()
        for fold in range(setup.split.folds)
    ]
    remarks = list(predictions.notes)
    by_any = judged if beside_ours and has_split else np.logical_or.reduce(list(predicted.values()))
    remarks += notes.on_given_predictions(setup, predictions, by_any)
    if not split_was_given:
        remarks.append(
            f"The pairs in {table.source} were taken as withheld from whatever predicted them. "
            "To state which ratings were withheld, give them as `test`."
        )
    return Given(trials, sources, remarks, predicted)


def _check_models(setup: Setup, models: Mapping[str, Recommender], given: set[str]) -> None:
    """Refuse before any training what would stop a later model."""
    if not models and not given:
        raise InputError("There is nothing to judge. Name `models`, `lists` or `predictions`.")
    twins = sorted(given.intersection(models))
    if twins:
        raise InputError(f"{listing(twins)} names both a model to train and one in a file. Rename that in the file.")
    if setup.every and not any(isinstance(model, TrainsWithValidation) for model in models.values()):
        raise InputError("`every` follows the deep models through their epochs. Name one in `models`.")
    if models and setup.minimum:
        most = min(int(setup.parts(fold).train.raters.max()) for fold in range(setup.split.folds))
        if most < setup.minimum:
            raise InputError(f"No item has {setup.minimum:,} ratings in training. Set `min_ratings` to {most} or less.")
    check_suitable(models, setup.ratings, setup.graph)


def _quiet(text: str) -> None:
    """A worker of a cluster cannot report its steps."""


def _run_grid(
    setup: Setup, models: Mapping[str, Recommender], seeds: int, scheduler: str | None, progress: Progress
) -> Iterator[Trial]:
    grid = [
        (name, run, fold, seed)
        for name, model in models.items()
        for seed, run in enumerate(with_each_seed(model, seeds))
        for fold in range(setup.split.folds)
    ]
    done = 0

    def reporter(name: str, fold: int, seed: int) -> Callable[[str], None]:
        if scheduler:
            return _quiet
        label = name
        if seeds > 1 and declares_seed(models[name]):
            label += f", seed {seed + 1} of {seeds}"
        if setup.split.folds > 1:
            label += f", fold {fold + 1}"
        return lambda text: progress(f"{label}: {text}", done, len(grid))

    # A deep model uses every core itself, and PyTorch's random numbers belong to the whole process.
    has_deep = any(isinstance(model, TrainsWithValidation) for model in models.values())
    tasks = [(setup, name, run, fold, seed, reporter(name, fold, seed)) for name, run, fold, seed in grid]
    for trial in run_all(run_trial, tasks, 1 if has_deep else setup.jobs, scheduler, "threads"):
        if scheduler:
            progress(trial.model, done, len(grid))
        done += 1
        yield trial


def _baseline_trials(setup: Setup, seed: int, scheduler: str | None, progress: Progress) -> list[Trial]:
    """The line in the first paper's Figure 1: Funk SVD over five folds."""
    folds = replace(setup, split=make_split(setup.ratings, "folds:5", seed), predicted_by={}, every=None)
    return list(_run_grid(folds, make_models(["funk-svd"], {}, seed=seed), 1, scheduler, progress))
