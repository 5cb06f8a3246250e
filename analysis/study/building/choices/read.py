"""Read the choices that a study file declares, each by its form."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, quote
from analysis.readers.keys import categories
from analysis.readers.table import Table
from analysis.study import spec
from analysis.study.building.choices.picks import read_picks
from analysis.study.building.choices.question import ChoiceQuestion, find_columns, noted
from analysis.study.building.choices.ranks import read_ranks
from analysis.study.building.choices.sides import read_sides
from analysis.study.model.choice import Choice

# A question is still taken as asked once if this share of the people answer it in two ways, as by taking part twice.
_MOST_WHO_DIFFER = 0.05


def _answer_column(given: spec.Choice) -> str:
    return given.answer or given.pick or given.ranks or ""


def rows_with_choices(table: Table, settings: spec.Settings) -> np.ndarray:
    """Which rows of the responses answer any choice."""
    answered = np.zeros(len(table), bool)
    for given in settings.choices.values():
        for column in find_columns(table, _answer_column(given)).columns.values():
            answered |= column.filled
    return answered


def _in_order(choice: Choice) -> Choice:
    """Sorted by person and then by content, so that the file's order changes nothing."""
    stimulus = [] if choice.stimulus is None else [choice.stimulus]
    return choice.take(np.lexsort([*choice.merit.T, *choice.shown.T, *stimulus, choice.person]))


def _without_copies(choice: Choice) -> Choice:
    """Count an answer once where a long table repeats it on each row of a person, or of a person and a stimulus."""
    content = pd.DataFrame(np.column_stack([choice.person, choice.shown, choice.merit]))
    distinct = ~content.duplicated().to_numpy()
    repeaters = np.count_nonzero(np.bincount(choice.person) > 1)
    differing = np.count_nonzero(np.bincount(choice.person[distinct]) > 1)
    if repeaters and differing <= _MOST_WHO_DIFFER * repeaters:
        once = replace(choice.take(distinct), stimulus=None)
        return noted(once, f"{quote(choice.name)} has the same answer on each of a person's rows, so it counts once.")
    if choice.stimulus is None:
        return choice
    distinct = ~content.assign(stimulus=choice.stimulus).duplicated().to_numpy()
    trials = pd.DataFrame({"person": choice.person, "stimulus": choice.stimulus})
    if distinct.all() or trials[distinct].duplicated().any():
        return choice
    note = f"{quote(choice.name)} has the same answer on each of a person's rows for a stimulus, so it counts once."
    return noted(choice.take(distinct), note)


def _comparisons_only(choice: Choice) -> Choice:
    """Leave out the answers that do not set two options against each other."""
    compares = np.count_nonzero(choice.shown >= 0, axis=1) > 1
    reason = "with only one option to choose or in order"
    if choice.has_sides:
        compares = choice.shown[:, 0] != choice.shown[:, 1]
        reason = "with the same option on both sides"
    if compares.all():
        return choice
    sentence = f"{quote(choice.name)} leaves out {count(int(np.sum(~compares)), 'answer')} {reason}."
    return replace(choice.take(compares), left_out=(*choice.left_out, sentence))


def _checked_stimuli(choice: Choice, question: ChoiceQuestion) -> Choice:
    if choice.stimulus is None or len(np.unique(choice.stimulus)) < 2:
        return replace(choice, stimulus=None)
    if (choice.stimulus < 0).any():
        raise InputError(
            f"{question.table.source}: {count(int(np.sum(choice.stimulus < 0)), 'answer')} to {question.owner} "
            f"lack a stimulus in {quote(question.responses.stimulus)}. Fill in every row."
        )
    return choice


def _read_choice(question: ChoiceQuestion) -> Choice:
    if question.given.answer:
        choice = read_sides(question)
    elif question.given.pick:
        choice = read_picks(question)
    else:
        choice = read_ranks(question)
    return _checked_stimuli(_comparisons_only(_without_copies(_in_order(choice))), question)


def read_choices(
    table: Table,
    settings: spec.Settings,
    person: np.ndarray,
    conditions: tuple[str, ...],
    rated: np.ndarray,
) -> dict[str, Choice]:
    """Read every choice that the study file declares.

    `person` is each row's index among the study's participants, or -1 for a row that was left out.
    `rated` says for each participant and condition whether they rated it.
    """
    if not settings.choices:
        return {}
    responses = settings.responses
    rows = np.flatnonzero(person >= 0)
    table = table.take(rows)
    stimulus = None
    if responses.stimulus and table.find(responses.stimulus):
        stimulus, _ = categories(table[responses.stimulus])
    if len(conditions) < 2:
        conditions = ()
    choices = {}
    for name, given in settings.choices.items():
        if name in settings.measures:
            raise InputError(f"A measure and a choice are both called {quote(name)}. Rename one of them.")
        choices[name] = _read_choice(
            ChoiceQuestion(name, given, responses, table, person[rows], stimulus, conditions, rated)
        )
    return choices
