"""Two options side by side. The answer names one of them, names a side, or is a point on a scale."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.errors import InputError, listing, quote
from analysis.readers.table import Column, fold, stack, text_column
from analysis.study import spec
from analysis.study.building.answers.language import word
from analysis.study.building.answers.scoring import read_answers, resolve_coding, score
from analysis.study.building.answers.words import is_known_word
from analysis.study.building.choices.question import ChoiceQuestion, means_tie, noted, option_codes, without
from analysis.study.model.choice import Choice

_SIDES = (("left", "right"), ("l", "r"), ("first", "second"), ("top", "bottom"), ("a", "b"), ("1", "2"))
_NOUNS = {"the", "one", "side", "list", "system", "option", "model", "recommender", "response", "answer", "version"}


@dataclass(frozen=True, eq=False)
class _Reading:
    left_share: np.ndarray  # of the win, for each row; NaN for no answer
    note: str
    graded: bool = False


def _side_column(question: ChoiceQuestion, name: str) -> Column:
    """Where a side always had the same option, the study file may name that in place of a column."""
    if not question.table.find(name) and question.is_option(name):
        return text_column(name, [name] * len(question.table))
    return question.names_in(name)


def _on_scale(question: ChoiceQuestion, column: Column, keys: spec.Coding) -> _Reading:
    """The points are evenly spaced shares of the win: the lowest gives all of it to the left, and the middle half."""
    coding = resolve_coding(f"The choice {quote(question.name)}", spec.Coding(missing=question.missing), keys)
    scale = coding.scale
    middle = (scale.low + scale.high) / 2
    ties = {fold(text): middle for text in column.counts if means_tie(text)}
    try:
        points = score(question.table, column, replace(coding, labels={**ties, **coding.labels}))
    except InputError as error:  # its remedy is for ratings, whose labels a choice with its own scale does not take
        raise InputError(str(error).replace("[responses]", question.owner)) from None
    left_share = (scale.high - points) / (scale.high - scale.low)
    low_side = "left"
    high_side = "right"
    if question.given.reverse:
        left_share = 1 - left_share
        low_side = "right"
        high_side = "left"
    graded = scale.high - scale.low > 2 or not np.isin(left_share[~np.isnan(left_share)], [0, 0.5, 1]).all()
    note = f"{scale.low:g} was read as a win for the {low_side}, and {scale.high:g} as a win for the {high_side}"
    return _Reading(left_share, note, graded)


def _by_option(
    question: ChoiceQuestion, column: Column, ties: set[str], options: tuple[str, ...], shown: np.ndarray
) -> _Reading:
    tie = column.map(ties.__contains__, bool)
    chosen = question.codes(without(column, ties), options)
    not_shown = (chosen >= 0) & (shown != chosen[:, None]).all(axis=1)
    if not_shown.any():
        raise question.table.error(
            column,
            not_shown,
            f"the answer {quote(options[chosen[not_shown][0]])} was on neither side. Correct it. If the answers "
            f'name sides, give {question.owner} their order, as in labels = ["A", "B"] or scale = [1, 2].',
        )
    left_share = np.select([tie, chosen >= 0], [0.5, chosen == shown[:, 0]], np.nan)
    return _Reading(left_share, "an answer was read as the name of the option that won, not of its side")


def _side_word(text: str) -> str:
    """The word that tells the side, as "b" in "List B"."""
    return " ".join(part for part in word(text.removesuffix(".0")).split() if part not in _NOUNS)


def _side_words(given: spec.Choice, decided: list[str], options: tuple[str, ...]) -> tuple[str, str] | None:
    """The words by which the answers call the two sides. "List B" is no side if an option is called B."""
    headers = (_side_word(given.left or ""), _side_word(given.right or ""))
    for left, right in (headers, *_SIDES):
        unambiguous = left != right and not option_codes([left, right], options)
        if unambiguous and all(_side_word(text) in (left, right) for text in decided):
            return left, right
    return None


def _by_side(column: Column, ties: set[str], left: str, right: str) -> _Reading:
    shares = {text: 0.5 if text in ties else float(_side_word(text) == left) for text in column.counts}
    note = f"{quote(left)} was read as the left side, and {quote(right)} as the right"
    return _Reading(column.map(lambda text: shares.get(text, np.nan)), note)


def _fits_study_scale(question: ChoiceQuestion, column: Column) -> bool:
    """Answers that never pass the middle of the ratings' scale are probably on a shorter one of their own."""
    if not question.responses.scale:
        return False
    numbers = [number for number, _ in read_answers(question.table, column).values() if number is not None]
    if not numbers:
        return bool(question.responses.labels) or all(map(is_known_word, column.counts))
    return 2 * max(numbers) > sum(question.responses.scale)


def _read_answer(question: ChoiceQuestion, options: tuple[str, ...], shown: np.ndarray) -> _Reading:
    given = question.given
    assert given.answer
    cells = question.cells(question.table[given.answer])
    if given.ends:
        return _on_scale(question, cells, spec.Coding(scale=given.ends, labels=given.labels))

    column = question.names_in(given.answer)
    named = option_codes(column.counts, options)
    ties = set(filter(means_tie, column.counts)) - named.keys()
    decided = [text for text in column.counts if text not in ties]
    if named:
        return _by_option(question, column, ties, options, shown)
    words = _side_words(given, decided, options)
    if words:
        return _by_side(column, ties, *words)
    if _fits_study_scale(question, cells):
        return _on_scale(question, cells, question.responses)
    raise question.table.refuse(
        column,
        decided,
        f"cannot all be read as the two sides, or as {listing(options)}. Give {question.owner} a scale on which low "
        "favours the left, as in scale = [1, 5], or list its answers from left to right, as in labels = [...]. "
        "List any that mean no answer under its `missing`.",
    )


def read_sides(question: ChoiceQuestion) -> Choice:
    given = question.given
    assert given.left and given.right and given.answer
    question = question.over_trials([given.answer, given.left, given.right])
    answered = question.cells(question.table[given.answer]).filled
    sides = [_side_column(question, name) for name in (given.left, given.right)]
    for side in sides:
        blank = answered & ~side.filled
        if blank.any():
            raise question.table.error(side, blank, "there is an answer, but no option on this side. Fill it in.")

    # What a row without an answer shows does not matter.
    sides = [
        replace(side, codes=np.where(answered, side.codes, len(side.texts)), texts=[*side.texts, ""]) for side in sides
    ]
    options = question.options_named(stack(sides))
    shown = np.column_stack([question.codes(side, options) for side in sides])
    reading = _read_answer(question, options, shown)
    rows = np.flatnonzero(~np.isnan(reading.left_share))
    merit = np.column_stack([reading.left_share, 1 - reading.left_share])
    choice = question.answers("scale" if reading.graded else "two-way", options, rows, shown[rows], merit[rows])
    return noted(choice, f"In {quote(question.name)}, {reading.note}.")
