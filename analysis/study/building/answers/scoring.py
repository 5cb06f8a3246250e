"""Answers, as numbers, words or both, to points on a scale."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from analysis.errors import InputError, quote
from analysis.readers.numbers import BLANKS, is_listed, parse_number, read_numbers
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.building.answers.language import word
from analysis.study.building.answers.words import WordScale, built_in, is_known_word, means_no_answer
from analysis.study.model import Scale

_NUMBER_FIRST = re.compile(r"\(?([-+]?\d{1,4})(?: ?[-=:.)] ?| ?(?=\())\(?([^\W\d].*?)\)?|([-+]?\d{1,4}) (\D+)")
_NUMBER_LAST = re.compile(r"(\D+?)(?: ?[(=:] ?| - )([-+]?\d{1,4})\)?")
_SECOND_CHOICE = re.compile(r"[,;] ?\(?\d{1,2}( ?[-=:.()] ?\D|$)")  # "4 - Agree, 5 - Strongly agree"


@dataclass(frozen=True)
class Coding:
    scale: Scale
    missing: tuple[str, ...]
    labels: Mapping[str, float]  # by folded text


class Answer(NamedTuple):
    """What a cell says. "4 - Agree" has both a number and words."""

    number: float | None
    words: str  # folded


def resolve_coding(owner: str, *levels: spec.Coding) -> Coding:
    """Take each key from the first level that sets it, and check that the keys fit together."""

    def first_set(key: str) -> Any:
        return next((getattr(level, key) for level in levels if getattr(level, key) is not None), ())

    if not first_set("scale"):
        raise InputError(f"{owner} has no scale. Add one to [responses], as in scale = [1, 5], or give its `kind`.")
    scale = Scale(*first_set("scale"))
    missing = first_set("missing")
    for code in missing:
        number = parse_number(code)
        if number is not None and scale.low <= number <= scale.high:
            raise InputError(
                f"{owner}: the missing code {code} lies inside the scale from {scale}, so real answers "
                "would be lost. Remove it, or give this measure its own list, as in missing = []."
            )
    return Coding(scale, missing, _label_points(owner, first_set("labels"), scale))


def _label_points(owner: str, labels: Mapping[str, float] | tuple[str, ...], scale: Scale) -> dict[str, float]:
    if isinstance(labels, tuple):
        if labels and len(labels) != len(scale.points):
            raise InputError(
                f"{owner}: {len(labels)} labels do not fit the scale from {scale}. List one for each "
                'point, or give their numbers, as in labels = { "Not at all" = 1 }.'
            )
        labels = dict(zip(labels, scale.points.tolist(), strict=False))
    for text, point in labels.items():
        if not scale.low <= point <= scale.high:
            raise InputError(
                f"{owner}: the label {quote(text)} = {point:g} lies off the scale from {scale}. Correct "
                "it, list it under missing, or give this measure its own labels."
            )
    return {fold(text): point for text, point in labels.items()}


def parse_answer(text: str) -> Answer:
    """The number and the words of a text that is not a plain number."""
    number_first = _NUMBER_FIRST.fullmatch(fold(text))
    if number_first and not _SECOND_CHOICE.search(text):
        return Answer(float(number_first[1] or number_first[3]), number_first[2] or number_first[4])
    number_last = _NUMBER_LAST.fullmatch(fold(text)) if len(text) < 200 else None
    if number_last:
        return Answer(float(number_last[2]), number_last[1])
    return Answer(None, fold(text))


def read_answers(table: Table, column: Column) -> dict[str, Answer]:
    """What each distinct text of a column says, with the file's value label where it has one."""
    numbers = read_numbers(table, column)
    answers = {}
    for text in column.counts:
        answer = Answer(numbers[text], "") if text in numbers else parse_answer(text)
        if text in column.labels and (text in numbers or answer.number is None):
            answer = Answer(answer.number, fold(column.labels[text]))
        answers[text] = answer
    return answers


def listed_texts(table: Table, column: Column, listed: Collection[str]) -> set[str]:
    """A column's texts that a study file lists: as they are, by their number or by their words."""
    if not listed:
        return set()
    spellings = set(map(fold, listed))
    numbers = set(map(parse_number, listed)) - {None}
    return {
        text
        for text, (number, words) in read_answers(table, column).items()
        if number in numbers or fold(text) in spellings or (words and words in spellings)
    }


def vocabulary(columns: Iterable[Column]) -> frozenset[str]:
    """The scale words used anywhere in these columns. They settle a column that shows only a few."""
    texts = {text for column in columns for text in (*column.counts, *column.offered) if text[0].isalpha()}
    return frozenset(word(text) for text in texts if is_known_word(text))


def score(table: Table, column: Column, coding: Coding, context: Collection[str] = ()) -> np.ndarray:
    """A column's points, with NaN for no answer. Anything that is not understood is an error."""
    scale = coding.scale
    points: dict[str, float] = {}
    worded: dict[str, str] = {}  # the texts that only a known scale can place, each with its words
    has_numbers = False
    for text, answer in read_answers(table, column).items():
        if is_missing(text, answer, coding.missing):
            continue
        declared = coding.labels.get(fold(text), coding.labels.get(answer.words))
        if declared is not None:
            points[text] = declared
        elif answer.number is not None:
            # As the middle of a scale, "3 - Not sure" is an answer.
            if means_no_answer(answer.words) and 2 * answer.number != scale.low + scale.high:
                raise table.refuse(column, [text], _numbered_non_answer(answer, coding))
            points[text] = answer.number
            has_numbers = True
        elif answer.words not in BLANKS:
            worded[text] = word(answer.words)
    off = [text for text, point in points.items() if not scale.low <= point <= scale.high]
    if off:
        raise table.refuse(column, off, f"is off the scale from {scale}. {_off_scale_remedy(column, off, coding)}")
    if worded:
        steps = _word_steps(table, column, worded, coding, context, has_numbers)
        points |= {text: scale.points[steps[name]] for text, name in worded.items()}
    return column.map(lambda text: points.get(text, np.nan))


def is_missing(text: str, answer: Answer, missing: Collection[str]) -> bool:
    return is_listed(text, answer.number, missing) or (bool(answer.words) and is_listed(answer.words, None, missing))


def _numbered_non_answer(answer: Answer, coding: Coding) -> str:
    return (
        f"means {quote(answer.words)}, and would count as {answer.number:g}. "
        f"Add {missing_key([answer.words], coding.missing)} to [responses], or keep it as a point with "
        f"labels = {{ {quote(answer.words)} = {answer.number:g} }}."
    )


def _off_scale_remedy(column: Column, off: list[str], coding: Coding) -> str:
    """Where much of a column is off the scale, calling that missing would lose real answers, so it comes last."""
    as_missing = f"add {missing_key(off, coding.missing)} to [responses]"
    as_valid = "correct the scale, or give the measure its `kind` if it is no rating"
    if sum(column.counts[text] for text in off) > column.counts.total() / 5:
        return f"If such values are answers, {as_valid}. If they mean no answer, {as_missing}."
    return f"If that means no answer, {as_missing}. If not, {as_valid}."


def missing_key(texts: list[str], missing: Iterable[str]) -> str:
    """The line of a study file that adds these texts to the missing codes."""
    codes = dict.fromkeys([*missing, *(text.removesuffix(".0") for text in texts[:4])])
    return f"missing = [{', '.join(spec.literal(code[:200]) for code in codes)}]"


def _word_steps(
    table: Table, column: Column, worded: dict[str, str], coding: Coding, context: Collection[str], has_numbers: bool
) -> Mapping[str, int]:
    """Each word's point, counted from 0, on the known scale that fits them."""
    words = set(worded.values())
    scale = coding.scale
    size = len(scale.points)
    ends = built_in().end_points(words, size) if has_numbers else None
    candidates = [ends] if ends else built_in().closest_scales(words, size, context)
    candidates = [candidate for candidate in candidates if not _is_turned_round(candidate, coding)]

    unknown = [text for text, name in worded.items() if not candidates or name not in candidates[0].step]
    if unknown:
        remedy = (
            f"Give it a point in [responses], as in labels = {{ {spec.literal(unknown[0][:200])} = POINT }}, "
            f"or add {missing_key(unknown, coding.missing)} if it means no answer."
        )
        raise table.refuse(column, unknown, f"matches no point of a known scale from {scale}. {remedy}")
    remedy = f"List all {size} answers in [responses], lowest first, as in labels = [...], or correct the scale."
    candidates = [candidate for candidate in candidates if candidate.keeps_apart(words)]
    if not candidates:
        raise table.refuse(column, worded, f"cannot all be told apart on a known {size}-point scale. {remedy}")
    doubtful = [text for text, name in worded.items() if len({other.step.get(name) for other in candidates}) > 1]
    if doubtful:
        raise table.refuse(column, doubtful, f"has different places on different {size}-point scales. {remedy}")
    return candidates[0].step


def _is_turned_round(known: WordScale, coding: Coding) -> bool:
    """Whether the labels put a word on the other side of the middle. The scale's other words are then unknown."""
    middle = (coding.scale.low + coding.scale.high) / 2
    for text, point in coding.labels.items():
        step = known.step.get(word(text))
        if step is not None and (step - (known.size - 1) / 2) * (point - middle) < 0:
            return True
    return False
