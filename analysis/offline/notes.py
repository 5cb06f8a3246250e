"""Sentences on what keeps an experiment's figures from being taken at face value. None names a user."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from analysis.errors import count
from analysis.offline.accuracy import are_on_scale, stray_values
from analysis.offline.given import Lists, Predictions
from analysis.offline.models import Recommender, TrainsWithValidation
from analysis.offline.trial import Setup, Trial

_FEW_HITS = 0.05  # of the withheld ratings
_MANY_OUT_OF_REACH = 0.1  # of the hits


def on_scale(setup: Setup) -> Iterator[str]:
    """Say if values that look like codes were kept, which they are only if the lowest hit was given."""
    strays = stray_values(setup.ratings)
    if strays:
        yield f"The ratings include {strays}, far from all the others. They were used as real ratings."


def on_hits(setup: Setup, trials: Sequence[Trial]) -> Iterator[str]:
    """Say if few withheld ratings are hits, or if many hits are of items that no trained model may recommend."""
    if not any(f"hr@{setup.cutoffs[0]}" in trial.users for trial in trials):
        return
    train, test = setup.parts(0)
    relevant = test.take(test.rating >= setup.lowest_hit)
    if len(relevant) < _FEW_HITS * len(test):
        yield (
            f"A hit takes a rating of {setup.lowest_hit:g}, which {len(relevant):,} of the {len(test):,} withheld ones "
            'reach. If the ratings are counts, as of plays, set `relevant` to "any" or to a lower number.'
        )
    minimum = next((trial.training.minimum for trial in trials if trial.training), None)
    if minimum and len(relevant):
        out_of_reach = np.mean(train.raters[relevant.item] < minimum)
        if out_of_reach > _MANY_OUT_OF_REACH:
            yield (
                f"{out_of_reach:.0%} of the possible hits are items with under {count(minimum, 'rating')} in training, "
                "which no model that was trained here may recommend. `min_ratings` sets that number."
            )


def on_given_lists(setup: Setup, lists: Lists, source: str, split_was_given: bool) -> Iterator[str]:
    """Say what flatters or harms each model's lists."""
    ratings = setup.ratings
    is_known = lists.user >= 0
    if not is_known.all():
        yield f"{count(int((~is_known).sum()), 'list')} in {source} had a user without ratings, and got no metrics."

    expected = setup.parts(0).test.per_user > 0 if split_was_given else np.ones(len(ratings.users), bool)
    for code, name in enumerate(lists.model.texts):
        has_list = np.zeros(len(ratings.users), bool)
        has_list[lists.user[is_known & (lists.model.codes == code)]] = True
        missing = np.count_nonzero(expected & ~has_list)
        if missing and split_was_given:
            users = count(int(expected.sum()), "user")
            yield f"{name} has no list for {missing:,} of {users} with withheld ratings. Those count as misses."
        elif missing:
            yield f"{name} has no list for {missing:,} of {count(len(ratings.users), 'user')}."

    if lists.tied.any():
        yield (
            f"{count(int(lists.tied.sum()), 'list')} in {source} had tied scores or ranks. The ties were broken at "
            "random, in the same way for every model."
        )
    rows = ratings.find(lists.user[:, None], lists.items[:, : setup.top])
    was_rated = rows >= 0
    if split_was_given:
        was_rated &= ~setup.split.withheld[rows]
    if was_rated.any():
        places = count(int(was_rated.sum()), "place")
        yield f"In {places}, {source} lists an item that its user had rated, which lowers serendipity."

    longest = max(setup.cutoffs)
    short = int(np.count_nonzero(~lists.filled[:, :longest].all(axis=1)))
    if split_was_given and short:
        yield f"{count(short, 'list')} in {source} left some of the top {longest} empty, and had less chance of a hit."
    if not split_was_given and setup.split.withheld.any():
        yield (
            f"{source} may have been made from the withheld ratings, so its hits are not counted. To count them, "
            "give the ratings that were withheld from it as `test`."
        )


def on_given_predictions(setup: Setup, predictions: Predictions, by_any: np.ndarray) -> Iterator[str]:
    """Say which models lack some of the pairs that any model predicts, and which get no RMSE."""
    rating = setup.ratings.rating
    for name, values in predictions.by_model.items():
        own = ~np.isnan(values)
        if (by_any & ~own).any():
            yield f"{name} predicts only {own.sum():,} of {count(int(by_any.sum()), 'withheld rating')}."
        if not are_on_scale(values, setup.ratings):
            yield (
                f"{name} has no RMSE, since its predictions run from {values[own].min():.3g} to "
                f"{values[own].max():.3g} and the ratings from {rating.min():g} to {rating.max():g}. They were taken "
                "as scores that only rank. If they are ratings, clip them to the scale."
            )


def on_training(setup: Setup, models: Mapping[str, Recommender], trials: Sequence[Trial]) -> Iterator[str]:
    """Say what too few epochs left out, in each model's first run."""
    for trial in trials:
        model = models[trial.model]
        if trial.fold or trial.seed or not isinstance(model, TrainsWithValidation):
            continue
        assert trial.training
        assert trial.training.epochs is not None
        log = trial.training.epochs
        if log["epoch"][log["kept"]].item() <= model.early_epochs:
            yield (
                f"{trial.model} was kept before its second stage, which begins after epoch {model.early_epochs} "
                "(setting: pretraining)."
            )
        if setup.every and len(log) < setup.every:
            yield f"{trial.model} ran for {count(len(log), 'epoch')}, so `every` never measured its lists."
