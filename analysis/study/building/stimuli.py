"""Columns that could name a stimulus, in a study that declares none."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.readers.keys import identifiers
from analysis.readers.numbers import parse_number
from analysis.readers.table import Column
from analysis.study.model.design import are_strays

STIMULUS_WORDS = (
    "stim stimulus stimuli item question task prompt dialog dialogue scenario vignette movie film song track product "
    "article recipe image video story topic word sentence document case problem list"
)
_OTHER = re.compile(
    r"\b(order|position|page|round|block|rank|time|rt|ms|seconds|duration|date)\b|^trial( n\w*| index)?$"
)
_FEWEST_UNNAMED = 4  # values in a column whose name does not suggest a stimulus
_FEWEST_TRIALS = 20  # beyond each person's first in a condition; among fewer, any answers may happen to differ
_DISTINCT = 0.95  # the share of a person's further trials in a condition that must have a new value
_MOSTLY_SEEN_AGAIN = 0.8  # if more of those trials repeat a value, the column hardly tells them apart


def header_words(name: str) -> str:
    """A header as lower-case words: "workerID" and "worker_id" give "worker id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_named_like_stimulus(column: Column) -> bool:
    words = header_words(column.name).split()
    return len(words) < 4 and not {"id", *STIMULUS_WORDS.split()}.isdisjoint(words)


def possible_stimuli(
    columns: Iterable[Column], person: np.ndarray, condition: np.ndarray, strictly: bool = False
) -> list[Column]:
    """The columns that tell a person's ratings of one condition apart, with values that several people share.

    Unless judged `strictly`, a column with a name such as "film" need only change: stimuli may be shown twice.
    """
    cell, _ = pd.factorize(person.astype(np.int64) * (condition.max() + 2) + condition)
    repeats = pd.Index(cell).duplicated()
    if are_strays(len(np.unique(person[repeats])), len(np.unique(person))):
        return []
    found = [column for column in columns if _could_be_stimulus(column, person, cell, int(repeats.sum()), strictly)]
    return sorted(found, key=lambda column: not is_named_like_stimulus(column))


def _could_be_stimulus(column: Column, person: np.ndarray, cell: np.ndarray, repeats: int, strictly: bool) -> bool:
    trusted = is_named_like_stimulus(column) and not strictly
    distinct = len(column.counts)
    if not column.name or _OTHER.search(header_words(column.name)) or not 1 < distinct <= len(cell) / 2:
        return False
    if distinct < _FEWEST_UNNAMED and not is_named_like_stimulus(column):
        return False
    if repeats < _FEWEST_TRIALS and not trusted:
        return False
    if any((parse_number(text) or 0) % 1 for text in column.counts):
        return False
    value, _ = identifiers(column)
    if np.mean(value >= 0) < _DISTINCT:
        return False
    seen_again = pd.MultiIndex.from_arrays([cell, value]).duplicated().sum()
    people_each = np.bincount(value[(value >= 0) & ~pd.MultiIndex.from_arrays([person, value]).duplicated()])
    most_seen_again = _MOSTLY_SEEN_AGAIN * repeats if trusted else (1 - _DISTINCT) * repeats
    return bool(seen_again <= most_seen_again and np.median(people_each) > 1)
