"""The lists that participants saw, as features: each rating gets the computed metrics of the list that it is about."""

from pathlib import Path

import numpy as np

from analysis.errors import InputError, listing
from analysis.offline.given import open_table, read_lists
from analysis.offline.metrics import HISTORY, list_metrics
from analysis.offline.ratings import read_together
from analysis.offline.vectors import load_vectors
from analysis.readers.keys import Matcher
from analysis.readers.source import Source
from analysis.study import spec
from analysis.study.building.joins.join import Joined
from analysis.study.building.shape.entries import Entries, Values


def read_shown_lists(given: spec.Lists, entries: Entries, folder: Path) -> tuple[Joined, list[Source]]:
    if not entries.participant:
        raise InputError("[lists] needs a participant column. Name it in [responses].")
    names = {role: getattr(given.ratings, role) for role in ("user", "item", "rating", "time")}
    ratings = read_together([folder / given.ratings.file], names, log=False, **given.ratings.options)[0]
    vectors, notes = load_vectors(folder / given.genome if given.genome else None, ratings, "as `genome` in [lists]")
    table, sources = open_table(folder / given.file, **given.options)
    lists = read_lists(table, ratings, given.top)
    ours = [entries.cells(entries.participant), *filter(None, [entries.condition])]
    matcher = Matcher(ours)
    group = matcher.match([lists.owner, lists.model][: len(ours)])
    if (group < 0).all() or len(np.unique(group[group >= 0])) < (group >= 0).sum():
        raise InputError(
            f"{table.source} must have one list for each rating. It has lists by {listing(lists.model.counts)} for "
            f"{listing(lists.owner.counts, 3)}. Name its models as the conditions and its users as the participants."
        )
    list_of_group = np.full(len(matcher) + 1, -1)
    list_of_group[group[group >= 0]] = np.flatnonzero(group >= 0)
    place = list_of_group[matcher.groups]
    features = {}
    for name, (values, items) in list_metrics(lists.items, lists.user, ratings, vectors).items():
        features[f"computed_{name}"] = Values(np.append(values, np.nan)[place])
        if (share := items[group >= 0].sum() / lists.lengths[group >= 0].sum()) < 1:
            notes.append(f"Computed {name} could judge {share:.1%} of the listed items, and leaves the others out.")
    if vectors:
        history = "whole history, as there are no usable times" if ratings.time is None else f"last {HISTORY} ratings"
        notes.append(
            f"Computed diversity and serendipity rest on {vectors.kind}, and the latter on each person's {history}."
        )
    sources += [*ratings.sources, *(vectors.sources if vectors else ())]
    return Joined(features, place >= 0, table.source, tuple(notes)), sources
