"""Coarser versions of a feature, in which at least five people hold each value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import count
from analysis.stats.estimators.groups import FEWEST_PEOPLE, group_means, people_per_level
from analysis.study.model import Study, Variable

_MOST_BANDS = 5


@dataclass(frozen=True, eq=False)
class Version:
    feature: Variable
    change: str  # in a sentence; empty if the feature is as it was


def owners(study: Study, feature: Variable) -> np.ndarray:
    """The person whom each of a feature's values belongs to."""
    return np.arange(len(study.participants)) if feature.per_person else study.person


def holders(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    """For each value, the number of people who hold it. A missing value singles nobody out, and gets infinity."""
    people = np.full(len(values), np.inf)
    known = ~np.isnan(values)
    if known.any():
        _, level = np.unique(values[known], return_inverse=True)
        people[known] = people_per_level(level, person[known])[level]
    return people


def is_rare(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    return holders(values, person) < FEWEST_PEOPLE


def relabelled(feature: Variable, labels: list[str]) -> Variable:
    """A categorical feature with a new label for each category. Equal labels merge, and an empty one is a gap."""
    used = np.unique(feature.values[~np.isnan(feature.values)]).astype(int)
    levels = tuple(dict.fromkeys(labels[code] for code in used if labels[code]))
    code_of = {level: code for code, level in enumerate(levels)}
    new_codes = np.array([*(code_of.get(label, np.nan) for label in labels), np.nan])
    return replace(feature, values=new_codes[np.nan_to_num(feature.values, nan=-1).astype(int)], levels=levels)


def rare_categories(feature: Variable, person: np.ndarray) -> list[int]:
    return np.unique(feature.values[is_rare(feature.values, person)]).astype(int).tolist()


def _pooled(feature: Variable, person: np.ndarray) -> Iterator[Version]:
    """Pool the rare categories, and then ever more of the smallest. A rare category is never named."""
    people = holders(feature.values, person)
    rare = rare_categories(feature, person)
    if 2 * np.count_nonzero(people < FEWEST_PEOPLE) > np.count_nonzero(np.isfinite(people)):
        return  # free text, or an identifier
    common = np.isfinite(people) & (people >= FEWEST_PEOPLE)
    size_of = dict(zip(feature.values[common].astype(int).tolist(), people[common], strict=True))
    smallest_first = sorted(size_of, key=lambda code: (size_of[code], code))

    for joined in range(0 if rare else 2, len(smallest_first)):
        names = [feature.levels[code] for code in smallest_first[:joined]]
        label = " or ".join([*names, "other"] if rare else names) if joined <= 2 else "other"
        while label in feature.levels:
            label += " (pooled)"
        pooled = {*rare, *smallest_first[:joined]}
        labels = [label if code in pooled else level for code, level in enumerate(feature.levels)]
        change = f'Coarsened: "{label}" stands for {count(len(pooled), "category", "categories")}.'
        yield Version(relabelled(feature, labels), change)


def _banded(feature: Variable) -> Iterator[Version]:
    """Bands of about equal size, each given by its mean (microaggregation). The outer bands have no stated end."""
    known = ~np.isnan(feature.values)
    values = feature.values[known]
    for bands in range(_MOST_BANDS, 1, -1):
        cuts = np.unique(np.quantile(values, np.arange(1, bands) / bands, method="lower"))
        _, band = np.unique(np.searchsorted(cuts, values), return_inverse=True)
        means = group_means(values, band)
        if len(means) < 2:
            continue
        decimals = 1 - int(np.floor(np.log10(np.diff(means).min())))  # enough to keep the bands apart
        banded = feature.values.copy()
        banded[known] = means.round(decimals)[band]
        change = f"Coarsened to {len(means)} bands of about equal size, each given by its rounded mean."
        yield Version(replace(feature, values=banded), change)


def safe_versions(feature: Variable, person: np.ndarray) -> list[Version]:
    """From the finest to the coarsest. There are none if too few people differ from the rest."""
    versions = [Version(feature, "")]
    if feature.varies:
        versions += _pooled(feature, person) if feature.levels else _banded(feature)
    return [version for version in versions if not is_rare(version.feature.values, person).any()]
