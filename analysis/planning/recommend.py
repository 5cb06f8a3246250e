"""The lists for a survey: each participant's best items among those that they have never rated."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.aliases import File, Progress
from analysis.errors import InputError, count, listing, quote
from analysis.offline.graph import read_graph
from analysis.offline.models import (
    Models,
    Recommender,
    TrainsWithValidation,
    check_suitable,
    make_models,
    read_model_settings,
)
from analysis.offline.ranking import top_items, usual_minimum
from analysis.offline.ratings import Ratings
from analysis.offline.reading import ColumnNames, read_together
from analysis.offline.tables import Data
from analysis.planning.history import Known, further_logs, read_history
from analysis.planning.people import NAMED_PEOPLE, People, read_people

_SCORES_PER_BLOCK = 500_000


@dataclass(frozen=True, eq=False)
class _Candidates:
    """What may be recommended to whom."""

    users: np.ndarray  # the participants, as the ratings number them
    is_candidate: np.ndarray  # for each item
    seen: sparse.csr_array  # participants by items: true where a log has the pair

    def unseen_counts(self) -> np.ndarray:
        """How many candidates each participant has left."""
        return self.is_candidate.sum() - self.seen @ self.is_candidate.astype(int)


def _participants(people: People, train: Ratings) -> np.ndarray:
    named = read_people(people)
    users = train.numbers("user", named)
    if (users < 0).any():
        raise InputError(
            f"There can be no list for {listing(named.take(users < 0).counts)}, who have no ratings. "
            "Take them out of `people`."
        )
    return np.unique(users)


def _seen_items(users: np.ndarray, train: Ratings, logs: Sequence[Data], columns: ColumnNames) -> sparse.csr_array:
    seen = train.matrix(np.ones(len(train), bool))
    if logs:
        our_people = Known(list(train.users), partial(train.numbers, "user"), columns["user"])
        our_items = Known(list(train.items), partial(train.numbers, "item"), columns["item"])
        history = read_history(logs, our_people, our_items)
        if not history.knows_items:
            raise InputError(
                f"No item of the ratings occurs in {listing(history.sources)}. Use files that identify items alike."
            )
        is_logged = np.ones(len(history.person), bool)
        seen = seen + sparse.csr_array((is_logged, (history.person, history.item)), shape=seen.shape)
    return seen[users]


def _refuse_too_few_candidates(candidates: _Candidates, train: Ratings, top: int, minimum: int) -> None:
    left = candidates.unseen_counts()
    if left.min() >= top:
        return
    people = train.users[candidates.users[left < top]]
    raise InputError(
        f"A list of {top} cannot be filled for {count(len(people), 'person', 'people')}: "
        f"{listing(people, NAMED_PEOPLE)}. They have rated too many of the candidates, which are the "
        f"{count(candidates.is_candidate.sum(), 'item')} with at least {count(minimum, 'rating')}. Train on more "
        "ratings, lower `min_ratings` or `top`, or take them out of `people`."
    )


def _best_unseen(name: str, model: Recommender, candidates: _Candidates, top: int) -> np.ndarray:
    """Participants by ranks: the items with the highest scores, among the candidates that are not seen."""
    block_size = max(_SCORES_PER_BLOCK // len(candidates.is_candidate), 1)
    lists = []
    for start in range(0, len(candidates.users), block_size):
        block = slice(start, start + block_size)
        is_allowed = candidates.is_candidate & ~candidates.seen[block].toarray()
        scores = np.asarray(model.score(candidates.users[block]), float)
        if scores.shape != is_allowed.shape or np.isnan(scores).any():
            raise InputError(
                f"{quote(name)} did not give a score for each user and item. If its training diverged, lower its "
                "learning rate."
            )
        allowed_scores = np.where(is_allowed, scores, -np.inf)
        # Ties are broken by the user's own number, so a list does not depend on who else takes part.
        for user, own_scores in zip(candidates.users[block], allowed_scores, strict=True):
            lists.append(top_items(np.atleast_2d(own_scores), top, first_user=user))
    return np.concatenate(lists)


def recommend(
    ratings: Data,
    people: People,
    models: Models,
    *,
    log: Data | None = None,
    top: int = 12,
    min_ratings: int | None = None,
    graph: File | None = None,
    item_map: File | None = None,
    epochs: int | None = None,
    settings: File | None = None,
    checkpoints: File | None = None,
    user: str | None = None,
    item: str | None = None,
    rating: str | None = None,
    time: str | None = None,
    dates: str | None = None,
    seed: int = 0,
    progress: Progress = lambda step, done, total: None,
) -> pd.DataFrame:
    """Train recommenders, and make each participant's lists for a survey.

    Parameters
    ----------
    ratings : path or pandas.DataFrame
        The ratings to train on: user, item, rating and perhaps time. None is withheld.
    people : path, pandas.DataFrame or sequence
        The participants, as for `assign`. Each must have ratings.
    models : str, sequence or mapping
        The recommenders, as for `evaluate`.
    log : path or pandas.DataFrame, optional
        Further users and items that must not be shown to them. Give the whole log here if `ratings` is a part of
        it. The already-rated.csv that the command `select` writes beside its ratings is used without being named.
    top : int, default 12
        The length of a list.
    min_ratings : int, optional
        The ratings that make an item a candidate. The default is up to 20, as for `evaluate`.
    graph, item_map : path, optional
        A knowledge graph's triples, and each item's entity in it.
    epochs : int, optional
        The most epochs, for every model that has them.
    settings : path, optional
        A TOML file with a table of settings for each model.
    checkpoints : path, optional
        The folder that keeps the deep models' checkpoints.
    user, item, rating, time : str, optional
        The names of those columns, where they are unusual, as for `evaluate`. The `log` may have these or usual names.
    dates : str, optional
        "day-first" or "month-first", where the dates do not show which.
    seed : int, default 0
        The seed of the models.
    progress : callable, optional
        It is called with the current step, the number of models done and their total.

    Returns
    -------
    pandas.DataFrame
        A row per item of a list.

        - `model`, `user`: whose list it is.
        - `rank`, `item`: the place in the list, from 1, and the item there.

    Raises
    ------
    InputError
        If an input cannot be used, or someone has fewer than `top` unrated candidates.

    Notes
    -----
    A list holds the candidates with the model's highest scores, apart from every item that its person has in
    `ratings` or a log, whatever the rating or its age. The lists of `evaluate` leave out only the training ratings.

    Examples
    --------
    Ann has rated the most popular film, so she gets the next one.

    >>> import analysis
    >>> import pandas as pd
    >>> ratings = pd.DataFrame(
    ...     {
    ...         "user": ["ann", "bob", "bob", "cyd", "cyd", "cyd"],
    ...         "item": ["Up", "Up", "Jaws", "Up", "Jaws", "Alien"],
    ...         "rating": [5, 4, 3, 5, 4, 2],
    ...     }
    ... )
    >>> result = analysis.recommend(ratings, ["ann"], "popular", top=1)
    >>> result
         model user  rank  item
    0  popular  ann     1  Jaws
    """
    if seed < 0 or any(number is not None and number < 1 for number in (top, min_ratings, epochs)):
        raise InputError("`top`, `min_ratings` and `epochs` must be 1 or more, and `seed` 0 or more.")
    stored_settings = read_model_settings(Path(settings)) if settings else {}
    recommenders = make_models(models, stored_settings, seed=seed, epochs=epochs)
    if not recommenders:
        raise InputError("Name at least one recommender in `models`.")

    column_names = {"user": user, "item": item, "rating": rating, "time": time}
    train, _ = read_together([ratings], column_names, dates=dates)
    users = _participants(people, train)
    minimum = min_ratings or usual_minimum(train)
    seen = _seen_items(users, train, further_logs(ratings, log), column_names)
    candidates = _Candidates(users, train.raters >= minimum, seen)
    _refuse_too_few_candidates(candidates, train, top, minimum)
    knowledge = read_graph(Path(graph), train, Path(item_map) if item_map else None) if graph else None
    check_suitable(recommenders, train, knowledge)

    def report(name: str, done: int, stage: str) -> None:
        progress(f"{name}: {stage}", done, len(recommenders))

    tables = []
    for done, (name, untrained) in enumerate(recommenders.items()):
        model = deepcopy(untrained)
        report(name, done, "training")
        if isinstance(model, TrainsWithValidation):
            model.train_epochs(
                train, knowledge, Path(checkpoints) if checkpoints else None, partial(report, name, done)
            )
        else:
            model.fit(train)
        lists = _best_unseen(name, model, candidates, top)
        person, place = np.nonzero(lists >= 0)
        columns = {
            "model": name,
            "user": train.users[users[person]],
            "rank": place + 1,
            "item": train.items[lists[person, place]],
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
