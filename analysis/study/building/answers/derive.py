"""Recoded and derived columns. Each is a column of text like any other, so it serves wherever a column does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from analysis.errors import InputError, count, listing, quote
from analysis.readers.numbers import BLANKS, parse_number, read_numbers
from analysis.readers.table import Column, Table, fold, tidy
from analysis.study import spec
from analysis.study.building.answers.kinds import reader_for
from analysis.study.building.answers.scoring import listed_texts, vocabulary
from analysis.study.building.shape.templates import fill, match_templates, placeholders_in

# The home of the derived columns, whose decimal mark is the point whatever the file's is.
DERIVED = Table("[derive]", (), np.array([], np.intp), decimal=".")


def recode(table: Table, name: str, values: Mapping[str, str]) -> tuple[Table, str]:
    """Replace the listed values in a column, or in every column of a template or of repeated pages."""
    if placeholders_in(name, table):
        columns = list(match_templates(table, [name], {})[name].columns.values())
    else:
        columns = table.find_all(name)
    recoded = {}
    changed = 0
    for column in columns:
        new_texts = _new_texts(table, column, values)
        if table.home_of(column).decimal == ",":
            new_texts = {old: _with_comma(new) for old, new in new_texts.items()}
        changed += int(column.map(new_texts.__contains__, bool).sum())
        recoded[column] = replace(
            column,
            texts=[new_texts.get(text, text) for text in column.texts],
            labels={code: label for code, label in column.labels.items() if code not in {*new_texts, *values.values()}},
            order=tuple(values.values()),
        )
    if not changed:
        raise InputError(
            f"{table.source}, column {quote(name)}: [recode] lists {listing(values)}, and it holds none of them. "
            f"It holds {listing(columns[0].counts)}. Write the values as the file has them."
        )
    others = sum(len(column.codes) if "" in values else column.counts.total() for column in columns) - changed
    sentence = f"In {quote(name)}, {count(changed, 'cell')} {'was' if changed == 1 else 'were'} recoded"
    sentence += f", and {others:,} stayed unchanged." if others else "."
    if others:
        unused = [old for old in values if not any(_new_texts(table, column, {old: ""}) for column in columns)]
        sentence += f" No cell held {listing(unused)}." if unused else ""
    return replace(table, columns=tuple(recoded.get(column, column) for column in table.columns)), sentence


def _with_comma(text: str) -> str:
    return text if parse_number(text) is None else text.replace(".", ",")


def _new_texts(table: Table, column: Column, values: Mapping[str, str]) -> dict[str, str]:
    """The replacement of each text that is listed. An entry with the very same spelling goes first."""
    spelled = {fold(old): new for old, new in values.items()}
    new_texts = {text: spelled[fold(text)] for text in ("", *column.counts) if fold(text) in spelled}
    rest = column.without(new_texts)
    for old, new in values.items():
        if old:
            new_texts |= dict.fromkeys(listed_texts(table, rest, [old]), new)
    return new_texts


def derive(
    table: Table, name: str, given: spec.Derived, responses: spec.Responses, needed: np.ndarray
) -> tuple[Table, str]:
    """Add a column, or one for each filling of its placeholders. Only the `needed` rows must be readable."""
    added = []
    for new_name, source_names in _expand(table, name, given.sources).items():
        if table.find(new_name):
            raise InputError(
                f"{table.source} already has a column {quote(new_name)}. Give the one in [derive] another name, "
                "or change its values with [recode]."
            )
        sources = [table[source] for source in source_names]
        if given.equal:
            column = _equal(table, sources, _not_given(given, responses))
        elif given.split:
            column = _part(sources[0], given.split, given.part or 1)
        else:
            rows = np.where(needed, np.arange(len(table)), -1)
            column = _computed(table, name, [source.look_up(rows) for source in sources], given, responses)
        added.append(replace(column, name=new_name, home=DERIVED))
    filled = sum(int(np.sum(column.filled & needed)) for column in added)
    cells = len(added) * int(needed.sum())
    sentence = f"{quote(name)} is {_definition(given)}. It has a value in {filled:,} of {count(cells, 'cell')}."
    return replace(table, columns=(*table.columns, *added)), sentence


def _expand(table: Table, name: str, sources: Sequence[str]) -> dict[str, list[str]]:
    """Each new column's name, with the names of its sources."""
    placeholders = placeholders_in(name, table)
    in_sources = {source: set(placeholders_in(source, table)) for source in sources}
    model = max(sources, key=lambda source: len(in_sources[source]))
    if set(placeholders) != in_sources[model]:
        raise InputError(f"[derive]: {quote(name)} needs the same names in braces as {quote(model)}. Correct one.")
    if not placeholders:
        return {name: list(sources)}
    template = match_templates(table, [model], {})[model]
    return {
        fill(name, template.placeholders, filling): [fill(s, template.placeholders, filling) for s in sources]
        for filling in template.columns
    }


def _definition(given: spec.Derived) -> str:
    sources = [quote(source) for source in given.sources]
    if given.difference:
        return " minus ".join(sources)
    if given.ratio:
        return " divided by ".join(sources)
    if given.equal:
        return f"1 where {sources[0]} equals {sources[1]}, and else 0"
    if given.sum or given.mean:
        return f"the {'sum' if given.sum else 'mean'} of {listing(given.sources)}"
    if given.cuts:
        return f"{sources[0]}, cut at {', '.join(map(_text, given.cuts))}"
    return f"part {given.part} of {sources[0]}" if given.split else f"{sources[0]}, recoded"


def _not_given(given: spec.Derived, responses: spec.Responses) -> Sequence[str]:
    return (responses.missing or ()) if given.missing is None else given.missing


def _equal(table: Table, sources: Sequence[Column], missing: Sequence[str]) -> Column:
    """Numbers are compared by value, and other text without regard to case."""

    def comparable(column: Column) -> np.ndarray:
        column = column.without(listed_texts(table, column, missing))
        numbers = {"false": 0.0, "true": 1.0} | read_numbers(table, column)
        return column.map(lambda t: "" if fold(t) in BLANKS else numbers.get(t, numbers.get(fold(t), fold(t))), object)

    first, second = map(comparable, sources)
    return _number_column(np.where((first == "") | (second == ""), np.nan, first == second))


def _part(source: Column, separator: str, part: int) -> Column:
    pieces = (text.split(separator) for text in source.texts)
    return Column("", source.codes, [tidy(parts[part - 1]) if part <= len(parts) else "" for parts in pieces])


def _computed(
    table: Table, name: str, sources: Sequence[Column], given: spec.Derived, responses: spec.Responses
) -> Column:
    if given.values:
        return _recoded_copy(table, name, sources[0], given.values, _not_given(given, responses))
    reader = reader_for(f"The derived column {quote(name)}", given, responses)
    for source in sources:
        doubtful = listed_texts(table, source, reader.doubtful)
        if doubtful:
            listed = ", ".join(map(spec.literal, responses.missing or ()))
            remedy = f"Give {quote(name)} in [derive] missing = [{listed}], or missing = [] if it is a real value."
            raise table.refuse(source, doubtful, f"means no answer among the ratings. {remedy}")
    context = vocabulary(sources)
    numbers = np.array([reader.values(table, source, context) for source in sources])
    if given.cuts:
        names = given.names or _range_names(given.cuts)
        codes = np.where(np.isnan(numbers[0]), len(names), np.searchsorted(given.cuts, numbers[0], side="right"))
        return Column("", codes, [*names, ""], order=tuple(names))
    with np.errstate(all="ignore"):  # a division by zero leaves a blank
        if given.difference:
            return _number_column(numbers[0] - numbers[1])
        if given.ratio:
            return _number_column(numbers[0] / numbers[1])
        return _number_column(numbers.sum(axis=0) if given.sum else numbers.mean(axis=0))


def _recoded_copy(table: Table, name: str, source: Column, values: Mapping[str, str], missing: Sequence[str]) -> Column:
    new_texts = dict.fromkeys(listed_texts(table, source, missing), "") | _new_texts(table, source, values)
    unlisted = [text for text in source.counts if text not in new_texts and fold(text) not in BLANKS]
    if unlisted:
        remedy = f'List it in the `values` of {quote(name)}, as in {spec.literal(unlisted[0][:200])} = "" for a blank.'
        raise table.refuse(source, unlisted, f"has no new value. {remedy}")
    return Column("", source.codes, [new_texts.get(text, "") for text in source.texts], order=tuple(values.values()))


def _range_names(cuts: Sequence[float]) -> tuple[str, ...]:
    ends = list(map(_text, cuts))
    return (f"under {ends[0]}", *(f"{low} to under {high}" for low, high in pairwise(ends)), f"{ends[-1]} or more")


def _text(value: float) -> str:
    """Fifteen digits drop the noise of binary fractions, so that 0.1 + 0.2 is 0.3."""
    return f"{value + 0.0:.15g}" if np.isfinite(value) else ""


def _number_column(values: np.ndarray) -> Column:
    distinct, codes = np.unique(values, return_inverse=True)
    return Column("", codes, list(map(_text, distinct.tolist())))
