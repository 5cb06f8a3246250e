"""Outlying trials or people, by a declared rule. No rule sees the conditions, or it would create differences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, quote
from analysis.readers.keys import categories
from analysis.study import spec
from analysis.study.building.rules.filters import bounds_in_words, within_bounds
from analysis.study.building.shape.entries import Entries
from analysis.study.model.people import people_who_vary, person_means

_MAD_TO_SD = 1.4826  # makes the median absolute deviation estimate the SD of a normal distribution
_MOST_LISTED = 12  # conditions whose shares a sentence gives


@dataclass(frozen=True, eq=False)
class Outliers:
    rule: str
    entries: np.ndarray  # which are removed
    sentence: str


def _limits(values: np.ndarray, group: np.ndarray, rule: spec.Outliers) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest value allowed in each value's group. Without a spread there are none (NaN).

    They are mean ± k SD, or median ± k × 1.4826 MAD, or Tukey's fences, Q1 - k IQR and Q3 + k IQR.
    """
    series = pd.Series(values)
    groups = series.groupby(group)
    if rule.sds:
        low = high = groups.transform("mean")
        margin = rule.sds * groups.transform("std")
    elif rule.mads:
        low = high = groups.transform("median")
        margin = rule.mads * _MAD_TO_SD * (series - low).abs().groupby(group).transform("median")
    else:
        low = groups.transform("quantile", 0.25)
        high = groups.transform("quantile", 0.75)
        margin = (rule.iqrs or 0) * (high - low)
    margin = margin.where(margin > 0)
    return (low - margin).to_numpy(), (high + margin).to_numpy()


def _largest_z(n: int) -> float:
    """No one of n values lies more than (n - 1) / sqrt(n) SDs from their mean (Shiffler, 1988)."""
    return (n - 1) / np.sqrt(n)


def _spread_in_words(rule: spec.Outliers) -> str:
    whose = "the person's" if rule.within == "person" else "the"
    if rule.sds:
        return f"within {rule.sds:g} SD of {whose} mean"
    if rule.mads:
        return f"within {rule.mads:g} MAD of {whose} median"
    return f"within {rule.iqrs:g} IQR of {whose} quartiles"


def find_outliers(rule: spec.Outliers, values: np.ndarray, entries: Entries, kept: np.ndarray) -> Outliers:
    """`values` has one for each entry. A missing one is never an outlier. Bounds apply before the spread is taken."""
    person = entries.person
    values = np.where(kept, values, np.nan)
    judged = ~np.isnan(values)
    # Copies of one value must not count once for each trial.
    by_person = rule.drop == "people" or not len(people_who_vary(values, person))
    if by_person:
        values = person_means(values, person, person.max() + 1)
    outlying = ~np.isnan(values) & ~within_bounds(values, rule)
    allowed = bounds_in_words(rule)
    sentences = []

    if rule.has_spread:
        if rule.within == "person" and by_person:
            raise InputError(f'[[outliers]]: {quote(rule.of)} has one value per person. Remove within = "person".')
        group = person if rule.within == "person" else np.zeros(len(values), np.intp)
        low, high = _limits(np.where(outlying, np.nan, values), group, rule)
        if np.isnan(low).all():
            raise InputError(
                f"[[outliers]]: so many values of {quote(rule.of)} are equal that their spread is 0, and the rule "
                "would remove all others. Declare `min` or `max` instead."
            )
        outlying |= (values < low) | (values > high)
        allowed.append(_spread_in_words(rule))
        if rule.within == "study":
            sentences.append(f"That is from {low[0]:.4g} to {high[0]:.4g}.")
        else:
            spared = len(np.unique(person[judged & np.isnan(low)]))
            if spared:
                sentences.append(f"{count(spared, 'person', 'people')} had no spread to be judged by.")
        if rule.sds and _largest_z(np.bincount(group[~np.isnan(values)]).max()) <= rule.sds:
            sentences.append("With so few values none can lie that far out, so this removes nothing. `mads` could.")

    removed = kept & (outlying[person] if by_person else outlying)
    subject = "A person's mean" if rule.drop == "people" else "A value"
    sentences.insert(0, f"{subject} of {quote(rule.of)} had to be {' and '.join(allowed)}.")
    sentences += _shares_removed(entries, kept, removed)
    name = f"outlying {'person' if by_person else 'trial'} ({rule.of}: not {' and '.join(allowed)})"
    return Outliers(name, removed, " ".join(sentences))


def _shares_removed(entries: Entries, kept: np.ndarray, removed: np.ndarray) -> list[str]:
    """A rule that takes more from one condition shrinks its difference from the others, so the shares are shown."""
    if not entries.condition or not removed.any():
        return []
    condition, names = categories(entries.condition.take(kept))
    known = condition >= 0
    shares = np.bincount(condition[known], removed[kept][known]) / np.bincount(condition[known])
    if len(names) < 2:
        return []
    if len(names) > _MOST_LISTED:
        return [f"That removed from {shares.min():.1%} to {shares.max():.1%} of a condition's ratings."]
    by_condition = ", ".join(f"{share:.1%} in {name}" for name, share in zip(names, shares, strict=True))
    return [f"Of the ratings, that removed {by_condition}."]
