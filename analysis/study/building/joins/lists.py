"""The lists that participants saw, as features: each rating gets the computed metrics of the list that it is about."""

from pathlib import Path

import numpy as np

from analysis.errors import InputError, listing
from analysis.offline.given import Lists, open_table, read_lists
from analysis.offline.metrics import HISTORY, list_metrics
from analysis.offline.reading import read_together
from analysis.offline.vectors import load_vectors
from analysis.readers.keys import Matcher
from analysis.readers.source import Source
from analysis.readers.table import Column
from analysis.study import spec
from analysis.study.building.joins.join import Joined
from analysis.study.building.people import refuse_bare_identifiers
from analysis.study.building.shape.entries import Entries, Values


def read_shown_lists(given: spec.Lists, entries: Entries, folder: Path) -> tuple[Joined, list[Source]]:
    """Compute novelty, diversity and serendipity for the list behind each entry, and name the files that were read."""
    if not entries.participant:
        raise InputError("[lists] needs a participant column. Name it in [responses].")
    names = {role: getattr(given.ratings, role) for role in ("user", "item", "rating", "time")}
    ratings, _ = read_together([folder / given.ratings.file], names, log=False, **given.ratings.options)
    genome = folder / given.genome if given.genome else None
    vectors, notes = load_vectors(genome, ratings, "as `genome` in [lists]")
    table, sources = open_table(folder / given.file, **given.options)
    lists = read_lists(table, ratings, given.top)

    keys = [entries.cells(entries.participant)]
    refuse_bare_identifiers(keys[0], lists.owner, table.source)
    if entries.condition:
        keys.append(entries.condition)
    list_of_entry = _match_lists(keys, lists, table.source)
    shown = np.unique(list_of_entry[list_of_entry >= 0])
    features = {}
    for name, metric in list_metrics(lists.items, lists.user, ratings, vectors).items():
        features[f"computed_{name}"] = Values(np.where(list_of_entry >= 0, metric.values[list_of_entry], np.nan))
        judged = metric.items[shown].sum() / max(lists.lengths[shown].sum(), 1)
        if judged < 1:
            notes.append(f"Computed {name} could judge {judged:.1%} of the listed items, and leaves the others out.")

    sources += ratings.sources
    if vectors:
        sources += vectors.sources
        history = "whole history, as there are no usable times" if ratings.time is None else f"last {HISTORY} ratings"
        notes.append(
            f"Computed diversity and serendipity rest on {vectors.kind}, and the latter on each person's {history}."
        )
    return Joined(features, list_of_entry >= 0, table.source, (*ratings.notes, *notes)), sources


def _match_lists(keys: list[Column], lists: Lists, source: str) -> np.ndarray:
    """The list of each entry, or -1. `keys` has the entries' participants and, if there are any, their conditions."""
    matcher = Matcher(keys)
    group_of_list = matcher.match([lists.owner, lists.model][: len(keys)])
    shown = np.flatnonzero(group_of_list >= 0)
    if not len(shown) or len(np.unique(group_of_list[shown])) < len(shown):
        raise InputError(
            f"{source} must have one list for each rating. It has lists by {listing(lists.model.counts)} for "
            f"{listing(lists.owner.counts, 3)}. Name its models as the conditions and its users as the participants."
        )
    list_of_group = np.full(len(matcher) + 1, -1)  # the last one serves entries without a key
    list_of_group[group_of_list[shown]] = shown
    return list_of_group[matcher.groups]
