"""Rankings: a column per option, a column per rank, a list in one cell, or a rank on each row of a long table."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, nearest, quote
from analysis.readers.table import Column, stack, text_column
from analysis.study.building.answers.scoring import read_answers
from analysis.study.building.choices.question import ChoiceQuestion, find_columns, noted, option_codes
from analysis.study.building.shape.templates import POSITION
from analysis.study.model.choice import UNRANKED, Choice
from analysis.study.model.levels import JOINER

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_RANK = re.compile(r"(?:rank |#)?(\d{1,3})(?:st|nd|rd|th)?(?: (?:choice|place))?")
_SEPARATORS = ";|>,"  # of a list in one cell, in the order in which they are looked for


@dataclass(frozen=True, eq=False)
class _Rankings:
    options: tuple[str, ...]
    rows: np.ndarray  # for each ranking, a row of the table that has it
    ranks: np.ndarray  # rankings by options; NaN where an option has none


def _rank_in_words(text: str) -> float:
    """The rank in a text such as "2nd" or "second choice", or NaN."""
    match = _RANK.fullmatch(text)
    if match:
        return float(match[1])
    first_word = text.partition(" ")[0]
    return _ORDINALS.index(first_word) + 1 if first_word in _ORDINALS else np.nan


def _rank_numbers(question: ChoiceQuestion, column: Column, options: int) -> np.ndarray:
    """A column's ranks, from 1 for the best."""
    column = question.cells(column)
    ranks = {
        text: _rank_in_words(words) if number is None else number
        for text, (number, words) in read_answers(question.table, column).items()
    }
    bad = [text for text, rank in ranks.items() if not 1 <= rank <= options]
    if bad:
        remedy = f"Correct it, or list it under `missing` in {question.owner} if it means no rank."
        raise question.table.refuse(column, bad, f"is not a rank from 1 to {options}. {remedy}")
    values = column.map(lambda text: ranks.get(text, np.nan))
    return options + 1 - values if question.given.reverse else values


def _by_option(question: ChoiceQuestion, template: str, columns: dict[str, Column]) -> _Rankings:
    options = question.options_named(text_column(template, columns))
    codes = option_codes(columns, options)
    unknown = [name for name in columns if name not in codes]
    if unknown and not (question.given.options and len(set(codes.values())) == len(options)):
        raise InputError(
            f"{question.table.source}: the column {quote(columns[unknown[0]].name, 200)} fits {quote(template, 200)}, "
            f"but {quote(unknown[0])} is not an option. {nearest(unknown[0], options)} Correct the header, or list "
            f"the `options` of {question.owner}."
        )
    if len(set(codes.values())) < len(codes):
        raise InputError(
            f"{question.table.source}: two columns that fit {quote(template, 200)} name one option. Rename one."
        )
    asked = sorted(codes, key=codes.__getitem__)
    ranks = np.column_stack([_rank_numbers(question, columns[name], len(options)) for name in asked])
    return _Rankings(tuple(options[codes[name]] for name in asked), np.arange(len(ranks)), ranks)


def _from_places(question: ChoiceQuestion, places: list[Column]) -> _Rankings:
    """`places` has a column for each rank in turn, whose cells name options."""
    if question.given.reverse:
        raise InputError(f"The cells of {question.owner} name options, best first, so it takes no `reverse`.")
    options = question.options_named(stack(places))
    ranks = np.full((len(question.table), len(options)), np.nan)
    for rank, column in enumerate(places, start=1):
        codes = question.codes(column, options)
        rows = np.flatnonzero(codes >= 0)
        twice = np.zeros(len(codes), bool)
        twice[rows] = ~np.isnan(ranks[rows, codes[rows]])
        if twice.any():
            problem = f"{quote(options[codes[twice][0]])} already has a better rank. Empty one of the two places."
            raise question.table.error(column, twice, problem)
        ranks[rows, codes[rows]] = rank
    return _Rankings(options, np.arange(len(ranks)), ranks)


def _by_rank(question: ChoiceQuestion, template: str, columns: dict[str, Column]) -> _Rankings:
    ranks = {name: _rank_in_words(name.lower()) for name in columns}
    unknown = [name for name, rank in ranks.items() if np.isnan(rank)]
    if unknown:
        raise InputError(
            f"{question.table.source}: the column {quote(columns[unknown[0]].name, 200)} fits {quote(template, 200)}, "
            f"but {quote(unknown[0])} is not a rank. Rename that column."
        )
    in_order = sorted(columns, key=ranks.__getitem__)
    return _from_places(question, [question.names_in(columns[name].name) for name in in_order])


def _by_list(question: ChoiceQuestion, column: Column, separator: str) -> _Rankings:
    lists = [[part.strip() for part in text.split(separator) if part.strip()] for text in column.texts]
    longest = max(1, *(len(lists[code]) for code in column.used))
    places = [replace(column, texts=["".join(parts[i : i + 1]) for parts in lists]) for i in range(longest)]
    return _from_places(question, places)


def _by_row(question: ChoiceQuestion, column: Column) -> _Rankings:
    """A person's rows about one stimulus make one ranking."""
    factors = question.responses.condition
    if not factors or not all(map(question.table.find, factors)):
        raise InputError(
            f"The column {quote(column.name)} has one rank in each row, but no `condition` column says of what. "
            'Name one in [responses], or give a column for each option, as in ranks = "rank_{condition}".'
        )
    cells = zip(*(question.names_in(name).map(str, object) for name in factors), strict=True)
    conditions = text_column(factors[0], (JOINER.join(parts) if all(parts) else "" for parts in cells))
    options = question.options_named(conditions)
    option = question.codes(conditions, options)
    rank = _rank_numbers(question, column, len(options))
    unplaced = ~np.isnan(rank) & (option < 0)
    if unplaced.any():
        raise question.table.error(conditions, unplaced, "there is a rank but no condition. Fill in every row.")

    stimulus = 0 if question.stimulus is None else question.stimulus
    given = pd.DataFrame({"person": question.person, "stimulus": stimulus, "option": option, "rank": rank})
    given = given.dropna().drop_duplicates()
    conflicts = given.index[given.duplicated(["person", "stimulus", "option"])]
    if len(conflicts):
        raise question.table.error(
            column,
            np.isin(np.arange(len(rank)), conflicts),
            "this person gave this condition another rank before. Keep one, or name the `stimulus` of each ranking.",
        )
    ranking = given.groupby(["person", "stimulus"], sort=False).ngroup().to_numpy()
    _, firsts = np.unique(ranking, return_index=True)
    ranks = np.full((len(firsts), len(options)), np.nan)
    ranks[ranking, given["option"]] = given["rank"]
    return _Rankings(options, given.index.to_numpy()[firsts], ranks)


def _rankings(question: ChoiceQuestion, name: str) -> _Rankings:
    template = find_columns(question.table, name)
    columns = {JOINER.join(filling): column for filling, column in template.columns.items()}
    if template.placeholders in [("rank",), (POSITION,)]:
        return _by_rank(question, name, columns)
    if template.placeholders:
        return _by_option(question, name, columns)
    column = question.cells(question.table[name])
    for separator in _SEPARATORS:
        if any(separator in text and not re.fullmatch(r"\d+,5", text) for text in column.counts):
            return _by_list(question, column, separator)
    return _by_row(question, column)


def _lists_the_top(ranks: np.ndarray) -> np.ndarray:
    """Whether each ranking fills the first places. If it skips one, an option without a rank may belong there."""
    return np.nanmax(ranks, axis=1) <= np.count_nonzero(~np.isnan(ranks), axis=1)


def read_ranks(question: ChoiceQuestion) -> Choice:
    assert question.given.ranks
    rankings = _rankings(question, question.given.ranks)
    answered = ~np.isnan(rankings.ranks).all(axis=1)
    rows = rankings.rows[answered]
    ranks = rankings.ranks[answered]
    ranked = ~np.isnan(ranks)

    seen = question.seen(rankings.options, rows, ranked)
    unranked = question.given.unranked or ("unseen" if seen is None else "last")
    offered = ranked.copy()
    if unranked == "last" and len(rows):
        offered |= _lists_the_top(ranks)[:, None] & (True if seen is None else seen)
    shown = np.where(offered, np.arange(len(rankings.options)), -1)
    choice = question.answers("ranks", rankings.options, rows, shown, np.where(ranked, -ranks, UNRANKED))

    opening = f"In {quote(question.name)}, some rankings"
    if (np.diff(np.sort(ranks, axis=1), axis=1) == 0).any():
        choice = noted(choice, f"{opening} give two options the same rank. That counts as a tie.")
    if (offered & ~ranked).any():
        which = "Those" if seen is None else "Those of them that the person rated"
        choice = noted(choice, f"{opening} leave options out. {which} count as ranked below the rest.")
    elif not ranked.all() and seen is None and not question.given.unranked:
        choice = noted(
            choice,
            f"{opening} leave options out, and say nothing of those. If people saw them and listed only their "
            'best, give the choice unranked = "last".',
        )
    return choice
