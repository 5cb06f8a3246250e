"""Give trained models and lists from elsewhere the same items to choose from."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import count
from analysis.offline.given import Lists
from analysis.offline.ranking import usual_minimum
from analysis.offline.trial import Setup


@dataclass(frozen=True, eq=False)
class Candidates:
    minimum: int | None  # the ratings that make an item a candidate of the trained models; None for the usual number
    lists: Lists  # without the items that no trained model could list
    wider: frozenset[str]  # the given models that list items with fewer ratings than that
    notes: list[str]


def match_candidates(setup: Setup, lists: Lists) -> Candidates:
    """Lower the usual minimum to the ratings of the rarest listed item. One that was asked for stays as it is.

    A trained model never lists an item without a rating in training, so in a given list it counts for nothing.
    """
    trains = [setup.parts(fold).train for fold in range(setup.split.folds)]
    raters = np.array([train.raters for train in trains])
    is_known = (lists.items >= 0) & (lists.user >= 0)[:, None]
    is_unrated = is_known & (raters.max(axis=0)[lists.items] == 0)
    fewest_raters = np.where(raters > 0, raters, np.inf).min(axis=0)  # of each item, over the folds that have it
    rarest = np.where(is_known, fewest_raters[lists.items], np.inf).min(axis=1)  # of each list

    notes = []
    if is_unrated.any():
        notes.append(
            f"In {count(int(is_unrated.sum()), 'place')}, the given lists have an item without a rating in training. "
            "No trained model may recommend one, so it is no hit for them either."
        )
    minimum = setup.minimum
    wider = frozenset[str]()
    usual = [usual_minimum(train) for train in trains]
    if minimum is None and rarest.min() < max(usual):
        minimum = int(min(rarest.min(), *usual))
        notes.append(
            f"The given lists have items with as few as {count(int(rarest.min()), 'rating')} in training, so the "
            f"trained models' candidates took {minimum:,} in place of the usual {max(usual):,}."
        )
    elif minimum is not None and rarest.min() < minimum:
        wider = frozenset(lists.model.map(str, object)[rarest < minimum])
        notes.append(
            f"The lists of {', '.join(sorted(wider))} have items with under {count(minimum, 'rating')} in training, "
            "which `min_ratings` denies to the trained models, so no difference from their lists is tested. To test "
            "it, leave out `min_ratings`."
        )
    return Candidates(minimum, replace(lists, items=np.where(is_unrated, -1, lists.items)), wider, notes)
