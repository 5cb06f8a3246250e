"""One option picked among several."""

from dataclasses import replace
from itertools import chain

import numpy as np

from analysis.errors import count, listing, quote
from analysis.readers.table import stack
from analysis.study.building.choices.question import ChoiceQuestion, means_tie, noted, option_codes, without
from analysis.study.model.choice import Choice


def _offered_by_columns(question: ChoiceQuestion, options: tuple[str, ...]) -> np.ndarray:
    codes = np.column_stack([question.codes(question.names_in(name), options) for name in question.given.among])
    offered = np.zeros((len(codes), len(options) + 1), bool)
    np.put_along_axis(offered, codes, True, axis=1)
    return offered[:, :-1]  # blanks went to the last column


def read_picks(question: ChoiceQuestion) -> Choice:
    given = question.given
    assert given.pick
    question = question.over_trials([given.pick, *given.among])
    answers = question.names_in(given.pick)
    among = [question.names_in(name) for name in given.among]
    # "None" may be the name of a condition.
    names = [*question.known_options, *chain(*question.factor_levels), *chain(*(column.counts for column in among))]
    undecided = set(filter(means_tie, answers.counts)) - option_codes(answers.counts, names).keys()
    column = without(answers, undecided)
    options = question.options_named(stack(among or [column]))

    picked = question.codes(column, options)[:, None] == np.arange(len(options))
    rows = np.flatnonzero(column.filled)
    note = ""
    seen = None if given.among else question.seen(options, rows, picked[rows])
    if given.among:
        offered = _offered_by_columns(question, options)
        not_offered = (picked & ~offered).any(axis=1)
        if not_offered.any():
            problem = f"the pick is in none of the columns {listing(given.among)}. Correct it, or add to `among`."
            raise question.table.error(column, not_offered, problem)
        offered = offered[rows]
    elif seen is not None and not seen.all():
        offered = seen
        note = "each person was taken to pick among the conditions that they rated"
    else:
        offered = np.ones((len(rows), len(options)), bool)
        if options not in (question.known_options, *question.factor_levels):
            note = (
                f"all of {listing(options, 12)} were taken to be on offer. List any that nobody picked under `options`"
            )

    shown = np.where(offered, np.arange(len(options)), -1)
    choice = question.answers("pick", options, rows, shown, picked[rows].astype(float))
    if note:
        choice = noted(choice, f"In {quote(question.name)}, {note}.")
    people = len(np.unique(question.person[answers.filled & ~column.filled]))
    if not people:
        return choice
    who = count(people, "person", "people")
    return replace(
        choice, left_out=(f"{quote(question.name)} leaves out the answers in which {who} picked no option.",)
    )
