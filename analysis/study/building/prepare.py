"""The responses as the study file reshapes them: merged, recoded, with derived columns, and with rows to filter."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.readers.files import read_table
from analysis.readers.source import Source, source_of
from analysis.readers.table import Table, text_column
from analysis.readers.tools import marks
from analysis.study import spec
from analysis.study.building.answers.derive import derive, recode
from analysis.study.building.joins.join import key_columns
from analysis.study.building.joins.merge import merge
from analysis.study.building.people import refuse_bare_identifiers
from analysis.study.building.rules.filters import fails_filter, near_misses


@dataclass(frozen=True, eq=False)
class Prepared:
    table: Table  # with every row that was read
    filtered: dict[str, np.ndarray]  # for each filter on whole rows, in the order applied: the rows that it removes
    needed: np.ndarray  # the rows that are no previews or spam, and that pass those filters
    sources: tuple[Source, ...]
    steps: tuple[str, ...]  # what was done, in sentences
    notes: tuple[str, ...]


def prepare(table: Table, settings: spec.Settings, folder: Path) -> Prepared:
    responses = settings.responses
    sources = []
    steps = []
    for given in settings.merge:
        wanted = [*key_columns(given.key, responses.participant, given.file), *given.columns.values()]
        other = read_table(folder / given.file, wanted, **given.options)
        sources.append(source_of(other, folder / given.file))
        table, sentence = merge(table, other, given, responses.participant)
        steps.append(sentence)
    for name, values in settings.recode.items():
        table, sentence = recode(table, name, values)
        steps.append(sentence)

    # Each filter runs as soon as its column exists, so that what it removes need not be readable later.
    needed = np.ones(len(table), bool)
    if not responses.keep_previews:
        needed &= ~marks.previews(table)
    if not responses.keep_spam:
        needed &= ~marks.spam(table, judged=np.zeros_like(needed))
    filtered: dict[str, np.ndarray] = {}

    def filter_rows() -> None:
        for name, wanted in settings.filter.items():
            if name not in filtered and len(table.find(name)) == 1:
                listed = text_column(name, [*wanted.one_of, *wanted.none_of])
                refuse_bare_identifiers(table[name], listed, "[filter]")
                filtered[name] = fails_filter(table, table[name], wanted, responses, needed)
                needed[filtered[name]] = False

    filter_rows()
    for name, derived in settings.derive.items():
        table, sentence = derive(table, name, derived, responses, needed)
        steps.append(sentence)
        filter_rows()
    notes = [note for name in filtered for note in near_misses(table, name, settings.filter[name])]
    return Prepared(table, filtered, needed, tuple(sources), tuple(steps), tuple(notes))
