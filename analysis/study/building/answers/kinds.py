"""A column's cells to the values of a rating, a binary measure, a count, a duration or a number."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, quote
from analysis.readers.numbers import BLANKS, parse_number, quantities
from analysis.readers.table import Column, Table, fold
from analysis.readers.times import durations
from analysis.study import spec
from analysis.study.building.answers.missing import clear_missing
from analysis.study.building.answers.scoring import (
    Coding,
    listed_texts,
    missing_key,
    read_answers,
    resolve_coding,
    score,
)
from analysis.study.building.answers.words import means_no_answer
from analysis.study.model import Scale

BINARY_WORDS = {"no": 0.0, "n": 0.0, "false": 0.0, "yes": 1.0, "y": 1.0, "true": 1.0}


@dataclass(frozen=True)
class Reader:
    """How the columns of one measure are read."""

    kind: spec.Kind
    scale: Scale | None
    missing: tuple[str, ...]
    labels: Mapping[str, float]  # by folded text
    doubtful: tuple[str, ...] = ()  # codes that [responses] calls missing, and that could be real values here

    def values(self, table: Table, column: Column, context: Collection[str] = ()) -> np.ndarray:
        """A column's values, with NaN for no answer. Anything that is not understood is an error."""
        if self.kind == "rating":
            assert self.scale
            return score(table, column, Coding(self.scale, self.missing, self.labels), context)
        column = column.without(listed_texts(table, column, self.missing))
        declared = {
            text: value for label, value in self.labels.items() for text in listed_texts(table, column, [label])
        }
        if self.kind == "binary":
            return self._binary(table, column, declared)
        values = self._quantities(table, column.without(declared))
        if not declared:
            return values
        return np.where(np.isnan(values), column.map(lambda text: declared.get(text, np.nan)), values)

    def _binary(self, table: Table, column: Column, declared: Mapping[str, float]) -> np.ndarray:
        values = dict(declared)
        unknown = []
        for text, (number, words) in read_answers(table, column).items():
            if text in declared or fold(text) in BLANKS:
                continue
            if words in BINARY_WORDS:  # the word decides in "2 - No"
                values[text] = BINARY_WORDS[words]
            elif number in (0, 1):
                values[text] = float(number or 0)
            else:
                unknown.append(text)
        if unknown:
            remedy = (
                'Give the measure the two answers, as in labels = ["wrong", "right"] for 0 and 1, or '
                f"{missing_key(unknown, self.missing)} if that means no answer."
            )
            raise table.refuse(column, unknown, f"is none of 0 and 1, TRUE and FALSE, or yes and no. {remedy}")
        return column.map(lambda text: values.get(text, np.nan))

    def _quantities(self, table: Table, column: Column) -> np.ndarray:
        remedy = "Correct it, list it in the measure's own `missing`, or give it a value in its `labels`."
        coded = [text for text, label in column.labels.items() if means_no_answer(label) and column.counts[text]]
        if coded:
            raise table.refuse(column, coded, f"is labelled {quote(column.labels[coded[0]])}. {remedy}")
        if self.kind == "count":
            nones = [text for text in column.counts if fold(text) == "none"]
            if nones:
                raise table.refuse(column, nones, f"may mean 0 or no answer. {remedy}")
        if self.kind == "duration" and has_clock_times(column):
            values = durations(table, column)
        else:
            values = quantities(table, column, remedy=remedy)

        impossible = ~np.isnan(values) & ~_possible(values, self.kind, self.scale)
        if impossible.any():
            texts = list(column.take(np.flatnonzero(impossible)).counts)
            remedy = f"If that means no answer, give the measure {missing_key(texts, self.missing)}."
            raise table.refuse(column, texts, f"is not {_describe(self.kind, self.scale)}. {remedy}")
        return values


def has_clock_times(column: Column) -> bool:
    return any(":" in text for text in column.counts)


def _possible(values: np.ndarray, kind: spec.Kind, scale: Scale | None) -> np.ndarray:
    possible = np.full(len(values), True) if kind == "number" else values >= 0
    if kind in ("binary", "count"):
        possible &= values % 1 == 0
    if scale:
        possible &= (values >= scale.low) & (values <= scale.high)
    return possible


def _describe(kind: spec.Kind, scale: Scale | None) -> str:
    if kind == "binary":
        return "0 or 1"
    noun = {"count": "a whole number", "duration": "a duration"}.get(kind, "a number")
    if scale:
        return f"{noun} from {scale}"
    return noun if kind == "number" else f"{noun} of 0 or more"


def reader_for(owner: str, given: spec.Reading, responses: spec.Coding) -> Reader:
    """The `scale` and `labels` of [responses] are those of ratings. Other kinds inherit only some missing codes."""
    if given.kind == "rating":
        coding = resolve_coding(owner, given, responses)
        return Reader("rating", coding.scale, coding.missing, coding.labels)
    scale = Scale(*given.scale) if given.scale else None
    if given.kind == "binary":
        scale = Scale(0, 1)

    def is_possible(value: float | None) -> bool:
        return value is not None and bool(_possible(np.array([value]), given.kind, scale)[0])

    labels = given.labels or {}
    if not isinstance(labels, dict):
        if given.kind != "binary" or len(labels) != 2:
            raise InputError(f'{owner}: give each label its value, as in labels = {{ "none" = 0 }}.')
        labels = {labels[0]: 0, labels[1]: 1}
    for text, value in labels.items():
        if not is_possible(value):
            raise InputError(f"{owner}: the label {quote(text)} must be {_describe(given.kind, scale)}. Correct it.")
    labels = {fold(text): value for text, value in labels.items()}

    if given.missing is not None:
        if given.kind == "binary" and not labels and any(is_possible(parse_number(code)) for code in given.missing):
            raise InputError(f"{owner}: 0 and 1 are its answers, so they cannot be missing codes. Remove them.")
        return Reader(given.kind, scale, given.missing, labels)
    inherited = [code for code in responses.missing or () if fold(code) not in labels]
    if given.kind == "binary":
        inherited = [code for code in inherited if fold(code) not in BINARY_WORDS]
    possible = tuple(code for code in inherited if is_possible(parse_number(code)))
    missing = tuple(code for code in inherited if code not in possible)
    return Reader(given.kind, scale, missing, labels, doubtful=() if given.kind == "binary" else possible)


def numbers_in(table: Table, column: Column, responses: spec.Coding, remedy: str) -> np.ndarray:
    """For a rule with bounds: a column's numbers, or its clock times in seconds."""
    column = clear_missing(table, column, responses).column
    return durations(table, column) if has_clock_times(column) else quantities(table, column, remedy=remedy)
