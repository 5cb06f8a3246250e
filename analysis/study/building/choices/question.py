"""What each form of choice is read from, and how its cells are matched to options."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, nearest, quote
from analysis.readers import limits
from analysis.readers.keys import categories
from analysis.readers.numbers import BLANKS
from analysis.readers.table import Column, Table, fold, stack
from analysis.study import spec
from analysis.study.building.answers.language import word
from analysis.study.building.answers.scoring import listed_texts
from analysis.study.building.shape.templates import STIMULUS, Template, fill, match_templates, placeholders_in
from analysis.study.model.choice import Choice, Form
from analysis.study.model.design import are_strays
from analysis.study.model.levels import JOINER

_TIE = re.compile(
    r"tied?|draw|equal(ly (good|bad))?|(about )?(the )?same|no (preference|difference)|neutral|undecided"
    r"|none( of (them|these|the above))?"
    r"|(both|neither)( (are )?(equal(ly)?|the same)?)?( ?(good|bad))?|tie \(both ?bad\)"
)


def means_tie(text: str) -> bool:
    return bool(_TIE.fullmatch(word(text)))


def without(column: Column, texts: Collection[str]) -> Column:
    """A column with blanks in place of these texts."""
    return replace(column, texts=["" if text in texts else text for text in column.texts])


def find_columns(table: Table, name: str) -> Template:
    """The columns that a name stands for. Without placeholders, that is one."""
    if placeholders_in(name, table):
        return match_templates(table, [name], {})[name]
    return Template(name, (), {(): table[name]})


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
class ChoiceQuestion:
    """One declared choice, with the rows that may answer it."""

    name: str
    given: spec.Choice
    responses: spec.Responses
    table: Table
    person: np.ndarray  # of each row
    stimulus: np.ndarray | None  # of each row; -1 where it is blank
    conditions: tuple[str, ...]  # empty if the study has only one
    rated: np.ndarray  # people by conditions: who rated which

    @property
    def owner(self) -> str:
        return f"the choice {quote(self.name)}"

    @property
    def known_options(self) -> tuple[str, ...]:
        return self.given.options or self.conditions or self.responses.conditions

    @property
    def missing(self) -> tuple[str, ...]:
        return (self.responses.missing if self.given.missing is None else self.given.missing) or ()

    @property
    def factor_levels(self) -> list[tuple[str, ...]]:
        """Each factor's levels, as the names of the conditions give them."""
        parts = zip(*(condition.split(JOINER) for condition in self.conditions), strict=False)
        return [tuple(dict.fromkeys(levels)) for levels in parts]

    def over_trials(self, names: Sequence[str]) -> "ChoiceQuestion":
        """A row for each trial, where these names stand for a column per trial. The first is the answer's."""
        answers = find_columns(self.table, names[0])
        if not answers.placeholders:
            return self

        def in_each_trial(name: str) -> list[Column]:
            if placeholders_in(name, self.table) == answers.placeholders:
                own = find_columns(self.table, name).columns
                if own.keys() >= answers.columns.keys():
                    return [own[trial] for trial in answers.columns]
            return [self.table[fill(name, answers.placeholders, trial)] for trial in answers.columns]

        # A side may be named by its option, and then has no column.
        trials = {name: in_each_trial(name) for name in names if self.table.find(name) or not self.is_option(name)}
        # A long table of ratings repeats all of a person's trials on each of their rows.
        content = [self.person, *(column.map(str, object) for columns in trials.values() for column in columns)]
        once = np.flatnonzero(~pd.MultiIndex.from_arrays(content).duplicated())
        rows = np.tile(once, len(answers.columns))

        def stacked(columns: Sequence[Column]) -> Column:
            return stack([column.take(once) for column in columns])

        stimulus = None if self.stimulus is None else self.stimulus[rows]
        if STIMULUS in answers.placeholders:
            place = answers.placeholders.index(STIMULUS)
            stimulus, _ = pd.factorize(np.repeat([trial[place] for trial in answers.columns], len(once)), sort=True)
        elif self.responses.stimulus and placeholders_in(self.responses.stimulus, self.table) == answers.placeholders:
            stimulus, _ = categories(stacked(in_each_trial(self.responses.stimulus)))
        columns = tuple(replace(stacked(own), name=name) for name, own in trials.items())
        table = replace(replace(self.table, columns=()).take(rows), columns=columns)
        return replace(self, table=table, person=self.person[rows], stimulus=stimulus)

    def is_option(self, text: str) -> bool:
        return bool(option_codes([text], self.known_options))

    def cells(self, column: Column) -> Column:
        """A column in which every way of giving no answer is blank."""
        blank = listed_texts(self.table, column, self.missing) | {t for t in column.counts if fold(t) in BLANKS}
        return without(column, blank - option_codes(blank, self.known_options).keys())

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
        for levels in self.factor_levels:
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
        unknown = [text for text in column.counts if text not in codes]
        if unknown:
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
        # An option is a condition, or a level that several conditions have.
        is_about = [[option in (name, *name.split(JOINER)) for option in options] for name in self.conditions]
        if not is_about or not np.any(is_about, axis=0).all():
            return None
        rated = self.rated[self.person[rows]] @ np.array(is_about, bool)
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
        # Of many options, each answer may have few. Those go to the front, and the empty columns go.
        width = np.count_nonzero(shown >= 0, axis=1).max(initial=2)
        order = np.argsort(shown < 0, axis=1, kind="stable")[:, :width]
        shown = np.take_along_axis(shown, order, axis=1)
        merit = np.take_along_axis(merit, order, axis=1)
        return Choice(self.name, form, tuple(options), self.person[rows], shown, merit, stimulus)


def noted(choice: Choice, note: str) -> Choice:
    return replace(choice, notes=(*choice.notes, note))
