"""Add another file's columns to the responses, by key. No row is added or lost."""

from dataclasses import replace

import numpy as np

from analysis.errors import InputError, count, listing, quote
from analysis.readers.keys import Matcher
from analysis.readers.table import Table, fold
from analysis.study import spec
from analysis.study.building.joins.join import Join, key_columns


def merge(responses: Table, other: Table, given: spec.Merge, participant: str | None) -> tuple[Table, str]:
    """The responses with the new columns, and a sentence that counts what matched."""
    key = key_columns(given.key, participant, other.source)
    ours = tuple(responses[name] for name in key.values())
    join = Join(tuple(key), ours, Matcher(ours), per_person=False)
    row = join.rows(other, "Name further key columns, or remove the extra row.")

    keys = [other[name] for name in key]
    if given.columns:
        chosen = [(name, other[theirs]) for name, theirs in given.columns.items()]
        taken = [name for name, _ in chosen if responses.find(name)]
        if taken:
            raise InputError(
                f"{responses.source} already has a column {quote(taken[0])}. Give that of {other.source} another "
                f"name in [[merge]], as in columns = {{ new_name = {quote(taken[0])} }}."
            )
        skipped = []
    else:
        named = [column for column in other.columns if column.name and column not in keys]
        chosen = [(column.name, column) for column in named if not responses.find(column.name)]
        skipped = [column.name for column in named if responses.find(column.name)]
    added = tuple(replace(column.look_up(row), name=name, home=other) for name, column in chosen)

    unused = len(other) - len(np.unique(row[row >= 0]))
    sentences = [
        f"{count(len(added), 'column')} of {other.source} were merged into {count(int(np.sum(row >= 0)), 'row')}."
    ]
    if (row < 0).any():
        sentences.append(f"{count(int(np.sum(row < 0)), 'row')} had no match there, and stayed in with blanks.")
    if unused:
        sentences.append(f"{count(unused, 'row')} of that file matched no response, and went unused.")
    if skipped:
        sentences.append(f"Where both files have a column, that of the responses is used: {listing(skipped)}.")
    partial = {name: batch for name, batch in responses.partial.items() if name not in (fold(c.name) for c in added)}
    return replace(responses, columns=(*responses.columns, *added), partial=partial), " ".join(sentences)
