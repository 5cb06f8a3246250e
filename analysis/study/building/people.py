"""Which rows belong to which person."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from analysis.errors import InputError, count, quote
from analysis.readers.keys import Matcher, identifiers, merged_by_case, rounded_identifiers
from analysis.readers.numbers import BLANKS
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.model.design import are_strays
from analysis.study.model.people import people_who_vary

_COUNTER = re.compile(r"\D{0,20}(\d{1,6})(\.0)?")  # 7, p07 or "user 7"
_LONGEST_BLANK = max(map(len, BLANKS))


@dataclass(frozen=True, eq=False)
class People:
    of_row: np.ndarray
    names: np.ndarray  # "" for a row that lacks its identifier, which is a person of its own
    notes: tuple[str, ...] = ()


def unfilled_placeholders(column: Column) -> list[str]:
    """What a recruiting platform leaves where it failed to pass on an identifier, as in {{%PROLIFIC_PID%}}."""
    return [text for text in column.texts if text.startswith(("{{", "${")) and column.counts[text] > 1]


def find_people(table: Table, participant: str | None, judged: np.ndarray) -> People:
    """Without a participant column, each row is a person, who goes by the row's number among the responses.

    Only the `judged` rows must have usable identifiers.
    """
    if not participant:
        return People(np.arange(len(table)), np.arange(1, len(table) + 1).astype(str).astype(object))
    column = table[participant]
    rounded = rounded_identifiers(column)
    if rounded:
        remedy = "Use the tool's own export, without saving it from a spreadsheet, or name another column."
        raise table.refuse(column, rounded, f"was rounded by a spreadsheet, so different people now share it. {remedy}")
    unfilled = unfilled_placeholders(column.take(judged))
    if unfilled:
        remedy = (
            "Leave those rows out by listing it as `none_of` under [filter], or remove `participant` if each row is a "
            "person."
        )
        raise table.refuse(column, unfilled, f"was never replaced by an identifier, so people share it. {remedy}")
    person, names = identifiers(column)
    unnamed = np.count_nonzero(person < 0)
    person[person < 0] = len(names) + np.arange(unnamed)
    notes = []
    merged = merged_by_case(column)
    if merged:
        notes.append(
            f"Spellings of an identifier that differ only in letter case were merged into one person, for "
            f"{count(merged, 'identifier')}. If they are different people, give them different identifiers in the file."
        )
    return People(person, np.append(names, np.full(unnamed, "", object)), tuple(notes))


def separate_batches(table: Table, responses: spec.Responses) -> Table:
    """Where each file numbers its people anew, put the file's name before their identifiers."""
    if not table.batch or not responses.participant or not table.find(responses.participant) or responses.same_people:
        return table
    column = table[responses.participant]
    person, names = identifiers(column)
    named = person >= 0
    if responses.same_people is None:
        in_several = people_who_vary(table.batch.codes[named], person[named])
        if not are_strays(len(in_several), len(names)) and _are_counters(names):
            raise InputError(
                f"{table.source}: {count(len(in_several), 'identifier')} in {quote(column.name)} occur in more than "
                "one file, and they are running numbers. If each file numbers its people anew, add same_people = false "
                "to [responses]. If the same people come again, add same_people = true."
            )
        return table
    files = [PurePath(source).stem for source in table.batch.texts]
    if len(set(files)) < len(files):
        files = [f"file {number + 1}" for number in range(len(files))]
    codes, pairs = pd.MultiIndex.from_arrays([table.batch.codes, person]).factorize()
    texts = [f"{files[batch]}/{names[own]}" if own >= 0 else "" for batch, own in pairs]
    separate = replace(column, codes=codes, texts=texts, has_file_names=True)
    return replace(table, columns=tuple(separate if other is column else other for other in table.columns))


def refuse_bare_identifiers(ours: Column, theirs: Column, source: str) -> None:
    """Refuse a source that still calls someone 7, where `separate_batches` has made them "spring/7" or "autumn/7"."""
    if not ours.has_file_names:
        return
    bare = replace(ours, texts=[text.partition("/")[2] for text in ours.texts])
    bare_matcher = Matcher([bare])
    group = bare_matcher.match([theirs])
    is_bare = (group >= 0) & (Matcher([ours]).match([theirs]) < 0)
    if is_bare.any():
        first = np.flatnonzero(is_bare)[0]
        meant = ours.take(bare_matcher.groups == group[first]).counts
        raise InputError(
            f"{source} names the participant {quote(theirs.texts[theirs.codes[first]])}. With same_people = false, "
            f"each file numbers its people anew, so an identifier needs its file's name. Write it as "
            f"{' or '.join(map(quote, sorted(meant)))}, and the others likewise."
        )


def _are_counters(names: np.ndarray) -> bool:
    """Random codes that recur are the same people. Running numbers would recur either way."""
    numbers = []
    for name in names:
        counter = _COUNTER.fullmatch(name)
        if counter:
            numbers.append(int(counter[1]))
    return 2 * len(numbers) > len(names) and max(numbers) - min(numbers) < 5 * len(numbers)


@dataclass(frozen=True, eq=False)
class PersonRows:
    """All rows of the people in a study, those without answers too. REDCap, for one, gives the age a row of its own."""

    table: Table
    person: np.ndarray

    def fill(self, name: str, cells: Column, person: np.ndarray) -> Column:
        """`cells` of a column, in which people who have no value get the one from their other rows.

        `person` is that of each cell. A column that differs between a person's rows says nothing about the person.
        """
        lacking = np.bincount(person, _has_value(cells))[person] == 0
        if not lacking.any() or len(self.table.find(name)) != 1:
            return cells
        column = self.table[name]
        rows = np.flatnonzero(_has_value(column))
        varying = people_who_vary(identifiers(column).codes[rows], self.person[rows])
        if not are_strays(len(varying), len(np.unique(self.person))):
            return cells
        row_of_person = np.full(self.person.max() + 1, -1)
        row_of_person[self.person[rows]] = rows
        row_of_person[varying] = -1
        theirs = column.look_up(row_of_person[person])
        codes = np.where(lacking, len(cells.texts) + theirs.codes, cells.codes)
        return replace(cells, codes=codes, texts=[*cells.texts, *theirs.texts], home=column.home or self.table)


def _has_value(column: Column) -> np.ndarray:
    """Which cells are not blank. A text with a digit never is, so only the others are looked at in Python."""
    texts = column.used_texts()
    has_value = pc.match_substring_regex(texts, "[0-9]").to_numpy(zero_copy_only=False, writable=True)
    for place in np.flatnonzero(~has_value).tolist():
        text = texts[place].as_py()
        has_value[place] = len(text) > _LONGEST_BLANK or fold(text) not in BLANKS
    return column.spread(has_value, bool)
