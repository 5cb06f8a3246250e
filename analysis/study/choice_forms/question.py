"""What each form of choice is read from, and how its cells are matched to options."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import InputError, nearest, quote
from analysis.readers import limits
from analysis.readers.keys import categories
from analysis.readers.numbers import BLANKS, is_listed, parse_number
from analysis.readers.table import Column, Table, fold, stack
from analysis.study import spec
from analysis.study.choice_forms.record import Choice, Form
from analysis.study.design import are_strays
from analysis.study.words import means_no_answer, word

_HOLDER = re.compile(r"\{([^{}]+)\}")
_TIE = re.compile(
    r"tied?|draw|equal(ly (good|bad))?|(about )?(the )?same|no (preference|difference)|neutral|undecided"
    r"|none( of (them|these|the above))?"
    r"|(both|neither)( (are )?(equal(ly)?|the same)?)?( ?(good|bad))?|tie \(both ?bad\)"
)


def means_tie(text: str) -> bool:
    return bool(_TIE.fullmatch(word(text)))


def place_holder(table: Table, name: str) -> str:
    """The word in braces, where a name stands for several columns. Otherwise it is empty."""
    holder = _HOLDER.search(name)
    return holder[1] if holder and not table.find(name) else ""


def fitting_columns(table: Table, name: str) -> dict[str, Column]:
    """The columns that a name stands for, by what fills its place-holder. A plain name has one, under ""."""
    if not place_holder(table, name):
        return {"": table[name]}
    before, _, after = _HOLDER.split(name, maxsplit=1)
    pattern = re.compile(f"{re.escape(before)}(.+){re.escape(after)}", re.IGNORECASE)
    matches = [(pattern.fullmatch(column.name), column.name) for column in table.columns]
    columns = {match[1].strip(): table[header] for match, header in matches if match}
    if not columns:
        hint = nearest(before + after, (column.name for column in table.columns))
        raise InputError(f"{table.source} has no column that fits {quote(name, 200)}. {hint}")
    return columns


def _loose(text: str) -> str:
    """The form in which "Item KNN", "item-knn" and "ItemKNN" agree, as do 2 and 2.0."""
    return re.sub(r"(?<=.)[\s_-]+|(?<=\d)\.0$", "", fold(text))


def option_codes(texts: Iterable[str], options: Sequence[str]) -> dict[str, int]:
    """The option that each text names. A text that names none is not a key."""
    exact = {fold(option): code for code, option in enumerate(options)}
    loose = {_loose(option): code for code, option in enumerate(options)}
    if len(loose) < len(options):
        loose = {}
    codes = {text: exact.get(fold(text), loose.get(_loose(text), -1)) for text in texts}
    return {text: code for text, code in codes.items() if code >= 0}


@dataclass(frozen=True, eq=False)
class Question:
    """One declared choice, with the rows that may answer it."""

    name: str
    given: spec.Choice
    responses: spec.Responses
    table: Table
    person: np.ndarray  # of each row
    stimulus: np.ndarray | None  # of each row; -1 where it is blank
    conditions: tuple[str, ...]  # empty if the study has only one
    rated: np.ndarray | None  # people by conditions: who rated which

    @property
    def owner(self) -> str:
        return f"the choice {quote(self.name)}"

    @property
    def known_options(self) -> tuple[str, ...]:
        return self.given.options or self.conditions or self.responses.conditions

    def over_trials(self, names: Sequence[str]) -> "Question":
        """A row for each trial, where these names stand for a column per trial. The first is the answer's."""
        holder = place_holder(self.table, names[0])
        if not holder:
            return self
        trials = list(fitting_columns(self.table, names[0]))
        rows = np.tile(np.arange(len(self.table)), len(trials))
        columns = []
        for name in dict.fromkeys(names):
            if place_holder(self.table, name) or self.table.find(name):
                own = [self.table[name.replace(f"{{{holder}}}", trial)] for trial in trials]
                columns.append(replace(stack(own), name=name))
        table = replace(replace(self.table, columns=()).take(rows), columns=tuple(columns))
        stimulus = None if self.stimulus is None else self.stimulus[rows]
        if holder == "stimulus":
            stimulus = np.repeat(np.arange(len(trials)), len(self.table))
        elif f"{{{holder}}}" in (template := self.responses.stimulus or ""):
            stimulus, _ = categories(stack([self.table[template.replace(f"{{{holder}}}", trial)] for trial in trials]))
        return replace(self, table=table, person=self.person[rows], stimulus=stimulus)

    def cells(self, column: Column) -> Column:
        """A column in which every way of giving no answer is blank."""
        missing = self.responses.missing if self.given.missing is None else self.given.missing
        options = option_codes(column.counts, self.known_options)
        blank = set()
        for text in column.counts.keys() - options.keys():
            label = column.labels.get(text, text)
            listed = is_listed(text, parse_number(text), missing or ()) or is_listed(label, None, missing or ())
            if listed or fold(text) in BLANKS or (means_no_answer(label) and not self.given.labels):
                blank.add(text)
        return replace(column, texts=["" if text in blank else text for text in column.texts])

    def names_in(self, name: str) -> Column:
        """A column whose cells name options. Its value labels are used, unless its codes are the options."""
        column = self.cells(self.table[name])
        by_code = len(option_codes(column.counts, self.known_options))
        by_label = len(option_codes(column.labelled().counts, self.known_options))
        return column if by_code > by_label else column.labelled()

    def options_named(self, column: Column) -> tuple[str, ...]:
        """The declared options, else the conditions, else the levels of a factor, else the names that occur."""
        if self.given.options or option_codes(column.counts, self.known_options):
            return self.known_options
        for factor in zip(*(condition.split(" / ") for condition in self.conditions), strict=False):
            levels = tuple(dict.fromkeys(factor))
            if len(option_codes(column.counts, levels)) == len(column.counts) > 0:
                return levels
        if len(column.counts) > limits.CONDITIONS:
            raise InputError(
                f"{self.table.source}: {quote(column.name)} names {len(column.counts):,} options, past the limit of "
                f"{limits.CONDITIONS}. Check that {self.owner} names the right column."
            )
        whole_numbers = [re.sub(r"^(\d+)\.0$", r"\1", text) for text in column.texts]
        return categories(replace(column, texts=whole_numbers))[1]

    def codes(self, column: Column, options: Sequence[str]) -> np.ndarray:
        """Each cell's option, or -1 for a blank. Any other cell is an error."""
        codes = option_codes(column.counts, options)
        if unknown := [text for text in column.counts if text not in codes]:
            raise self.table.refuse(
                column,
                unknown,
                f"is not an option of {self.owner}. {nearest(unknown[0], options)} Correct it, list all the "
                "choice's `options`, or list it under the choice's `missing` if it means no answer.",
            )
        return column.map(lambda text: codes.get(text, -1), np.intp)

    def seen(self, options: Sequence[str], rows: np.ndarray, named: np.ndarray) -> np.ndarray | None:
        """For these rows, which options their person rated or named, if the ratings show what was on offer.

        They do where people chose among the conditions that they rated. `named` marks the options in each answer.
        """
        if self.rated is None or not set(options) <= set(self.conditions):
            return None
        rated = self.rated[:, [self.conditions.index(option) for option in options]][self.person[rows]]
        seen = rated | named
        unrelated = (named & ~rated).any(axis=1) | (seen.sum(axis=1) < 2)
        if are_strays(len(np.unique(self.person[rows][unrelated])), len(np.unique(self.person[rows]))):
            return seen
        return None

    def answers(
        self, form: Form, options: Sequence[str], rows: np.ndarray, shown: np.ndarray, merit: np.ndarray
    ) -> Choice:
        """The record of the answers in these rows. It is not yet in order."""
        stimulus = None if self.stimulus is None else self.stimulus[rows]
        return Choice(self.name, form, tuple(options), self.person[rows], shown, merit, stimulus)


def noted(choice: Choice, note: str) -> Choice:
    return replace(choice, notes=(*choice.notes, note))
