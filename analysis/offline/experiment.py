"""Read an experiment's inputs, check them all, and run its grid of models and folds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import InputError, count, listing
from analysis.offline.accuracy import CUTOFF
from analysis.offline.given import Lists, open_table, read_lists, read_predictions
from analysis.offline.models import Recommender, make_models
from analysis.offline.ratings import Data, Ratings, read_together, required
from analysis.offline.splits import Split, make_split
from analysis.offline.trial import Setup, Trial, judge_lists, judge_predictions, run_trial
from analysis.offline.vectors import Vectors, read_vectors, vectors_beside
from analysis.parallel import run_all
from analysis.readers.source import Source

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Given:
    """What was judged without training."""

    trials: list[Trial]
    sources: list[Source]
    notes: list[str]


def load_ratings(
    data: Ratings | Data, test: Data | None, split: str, seed: int, dates: str | None
) -> tuple[Ratings, Split]:
    if isinstance(data, Ratings):
        if test is not None:
            raise InputError("With `test`, give the ratings as a file or a data frame too.")
        return data, make_split(data, split, seed)
    ratings, file = read_together([data] if test is None else [data, test], {}, dates=dates)
    if test is None:
        return ratings, make_split(ratings, split, seed)
    if file.all():
        raise InputError("The test file has every rating, so none is left for training. Name another file.")
    return ratings, Split(file.astype(int) - 1, "the ratings in the given test file")


def load_vectors(genome: Data | None, ratings: Ratings, how: str = "with --genome") -> tuple[Vectors | None, list[str]]:
    """A file that was only found beside the ratings may be about something else, so it cannot stop the run."""
    if genome is not None:
        return (vectors := read_vectors(genome, ratings)), list(vectors.notes)
    reason = "Nothing describes the items."
    if beside := ratings.sources and vectors_beside(ratings.sources[0].path):
        try:
            return load_vectors(beside, ratings)
        except InputError as error:
            reason = f"The file beside the ratings was not used. {error}"
    return None, [f"Diversity and serendipity were left out. {reason} Name a genome, genres or tags {how}."]


def _list_notes(setup: Setup, lists: Lists, source: str, tested: bool) -> Iterator[str]:
    """What keeps these lists from being compared with others at face value."""
    ratings, known = setup.ratings, lists.user >= 0
    if strangers := int((~known).sum()):
        yield f"{count(strangers, 'list')} in {source} had a user without ratings, and no history."
    if absent := len(ratings.users) - len(np.unique(lists.user[known])):
        yield f"{source} has no list for {count(absent, 'user')}. Its means are over the others."
    rows = ratings.find(lists.user[:, None], lists.items[:, : setup.top])
    if seen := int(((rows >= 0) & ((setup.split.fold[rows] < 0) | (not tested))).sum()):
        yield f"In {count(seen, 'place')}, {source} lists an item that its user had rated, which lowers serendipity."
    if tested and (short := int((lists.lengths < CUTOFF).sum())):
        yield f"{count(short, 'list')} in {source} had under {CUTOFF} items, and so less chance of a hit."
    if not tested and (setup.split.fold >= 0).any():
        yield f"{source} may have been made from the withheld ratings, so it gets no HR or NDCG. Use --test for those."


def judge_given(setup: Setup, lists: Data | None, predictions: Data | None, tested: bool) -> Given:
    """`tested` says that the split came from a file, so that whoever made these could keep to it."""
    given, ratings = Given([], [], []), setup.ratings
    if lists is not None:
        table, sources = open_table(lists)
        found = read_lists(table, ratings, max(setup.top, CUTOFF))
        given.trials.extend(judge_lists(setup, found, fold, tested) for fold in range(setup.split.folds))
        given.sources.extend(sources)
        given.notes.extend(_list_notes(setup, found, table.source, tested))
    if predictions is not None:
        table, sources = open_table(predictions)
        by_model, notes = read_predictions(table, ratings, (setup.split.fold >= 0) | (not tested))
        given.trials.extend(judge_predictions(ratings, name, *rows) for name, rows in by_model.items())
        given.sources.extend(sources)
        given.notes.extend(notes)
        if not tested:
            given.notes.append(
                f"All rated pairs in {table.source} were taken as withheld from whatever predicted them. "
                "To judge every model on the same pairs, name those with --test."
            )
    return given


def chosen_users(data: Data, ratings: Ratings) -> np.ndarray:
    table = open_table(data)[0]
    column = table.columns[0] if len(table.columns) == 1 else required(table, "user")
    if ((numbers := ratings.numbers("user", column)) < 0).any():
        raise table.error(column, numbers < 0, "this user has no ratings, so there can be no list. Remove the row.")
    return ratings.users[numbers]


def check_models(setup: Setup, models: Mapping[str, Recommender], given: Given) -> None:
    """Refuse before any training what would stop a later model."""
    if not models and not given.trials:
        raise InputError("There is nothing to judge. Name models, lists or predictions.")
    if twins := set(models) & {name for trial in given.trials for name in trial.users["model"].unique()}:
        raise InputError(f"{listing(twins)} names both a model to train and one in a file. Rename that in the file.")
    if setup.every and not any(hasattr(model, "train_epochs") for model in models.values()):
        raise InputError("--every follows the deep models through their epochs. Name one with --models.")
    if models and setup.minimum:
        most = min(int(setup.parts(fold)[0].raters.max()) for fold in range(setup.split.folds))
        if most < setup.minimum:
            raise InputError(f"No item has {setup.minimum:,} ratings in training. Set --min-ratings to {most} or less.")
    for model in models.values():
        if hasattr(model, "train_epochs"):
            model.check(setup.ratings, setup.graph)  # type: ignore[attr-defined]
        elif hasattr(model, "check"):
            model.check(setup.ratings)


def _quiet(text: str) -> None:
    pass


def run_grid(
    setup: Setup, models: Mapping[str, Recommender], scheduler: str | None, progress: Progress
) -> Iterator[Trial]:
    grid = [(name, model, fold) for name, model in models.items() for fold in range(setup.split.folds)]
    done = 0

    def reporter(name: str, fold: int) -> Callable[[str], None]:
        label = f"{name}, fold {fold + 1}" if setup.split.folds > 1 else name
        return _quiet if scheduler else lambda text: progress(f"{label}: {text}", done, len(grid))

    # A deep model uses every core itself, and PyTorch's random numbers belong to the whole process.
    deep = any(hasattr(model, "train_epochs") for model in models.values())
    tasks = [(setup, name, model, fold, reporter(name, fold)) for name, model, fold in grid]
    for trial in run_all(run_trial, tasks, 1 if deep else setup.jobs, scheduler, "threads"):
        if scheduler:
            progress(str(trial.about["model"]), done, len(grid))
        done += 1
        yield trial


def training_notes(setup: Setup, models: Mapping[str, Recommender], trials: Sequence[Trial]) -> Iterator[str]:
    """What too few epochs left out."""
    for log in (trial.epochs for trial in trials if trial.epochs is not None and trial.epochs["fold"][0] == 1):
        name = log["model"][0]
        if log["epoch"][log["kept"]].item() <= (first := getattr(models[name], "early_epochs", 0)):
            yield f"{name} was kept before its second stage, which begins after epoch {first} (setting: pretraining)."
        if setup.every and len(log) < setup.every:
            yield f"{name} ran for {count(len(log), 'epoch')}, so --every {setup.every} never measured its lists."


def baseline_trials(setup: Setup, seed: int, scheduler: str | None, progress: Progress) -> list[Trial]:
    """The line in the first paper's Figure 1: Funk SVD over five folds."""
    folds = replace(setup, split=make_split(setup.ratings, "folds:5", seed), every=None)
    return list(run_grid(folds, make_models(["funk-svd"], {}, seed=seed), scheduler, progress))
