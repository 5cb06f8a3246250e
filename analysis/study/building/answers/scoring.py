"""Answers, as numbers, words or both, to points on a scale."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, quote
from analysis.readers.numbers import BLANKS, is_listed, parse_number, read_numbers
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.building.answers.words import closest_scales, end_points, known_words, means_no_answer, word
from analysis.study.model import Scale

_NUMBER_FIRST = re.compile(r"\(?([-+]?\d{1,4})(?: ?[-=:.)] ?| ?(?=\())\(?([^\W\d].*?)\)?|([-+]?\d{1,4}) (\D+)")
_NUMBER_LAST = re.compile(r"(\D+?)(?: ?[(=:] ?| - )([-+]?\d{1,4})\)?")
_SECOND_CHOICE = re.compile(r"[,;] ?\(?\d{1,2}( ?[-=:.()] ?\D|$)")  # "4 - Agree, 5 - Strongly agree"


@dataclass(frozen=True)
class Coding:
    scale: Scale
    missing: tuple[str, ...]
    labels: Mapping[str, float]  # by folded text


def resolve_coding(owner: str, *levels: spec.Coding) -> Coding:
    """Each key from the first level that sets it."""
    ends, missing, labels = (
        next((getattr(level, key) for level in levels if getattr(level, key) is not None), ())
        for key in ("scale", "missing", "labels")
    )
    if not ends:
        raise InputError(f"{owner} has no scale. Add one to [responses], as in scale = [1, 5], or give its `kind`.")
    scale = Scale(*ends)
    for code in missing:
        if (number := parse_number(code)) is not None and scale.low <= number <= scale.high:
            raise InputError(
                f"{owner}: the missing code {code} lies inside the scale from {scale}, so real answers "
                "would be lost. Remove it, or give this measure its own list, as in missing = []."
            )
    if labels and not isinstance(labels, dict):
        if len(labels) != len(scale.points):
            raise InputError(
                f"{owner}: {len(labels)} labels do not fit the scale from {scale}. List one for each "
                'point, or give their numbers, as in labels = { "Not at all" = 1 }.'
            )
        labels = dict(zip(labels, scale.points.tolist(), strict=True))
    for text, point in dict(labels).items():
        if not scale.low <= point <= scale.high:
            raise InputError(
                f"{owner}: the label {quote(text)} = {point:g} lies off the scale from {scale}. Correct "
                "it, list it under missing, or give this measure its own labels."
            )
    return Coding(scale, missing, {fold(text): point for text, point in dict(labels).items()})


def read_answers(table: Table, column: Column) -> dict[str, tuple[float | None, str]]:
    """Each distinct answer's number and words, either of which may be absent: "4 - Agree" has both."""
    numbers = read_numbers(table, column)
    answers: dict[str, tuple[float | None, str]] = {}
    for text in column.counts:
        if text in numbers:
            answers[text] = numbers[text], fold(column.labels.get(text, ""))
        elif (found := _NUMBER_FIRST.fullmatch(fold(text))) and not _SECOND_CHOICE.search(text):
            answers[text] = float(found[1] or found[3]), found[2] or found[4]
        elif len(text) < 200 and (found := _NUMBER_LAST.fullmatch(fold(text))):
            answers[text] = float(found[2]), found[1]
        else:
            answers[text] = None, fold(column.labels.get(text, text))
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
    texts = {text for column in columns for text in column.counts if text[0].isalpha()}
    return frozenset(map(word, texts)) & known_words() if texts else frozenset()


def score(table: Table, column: Column, coding: Coding, context: Collection[str] = ()) -> np.ndarray:
    """A column's points, with NaN for no answer. Anything that is not understood is an error."""
    points: dict[str, float] = {}
    worded: dict[str, str] = {}
    numbered, scale = False, coding.scale
    for text, (number, words) in read_answers(table, column).items():
        declared = coding.labels.get(fold(text), coding.labels.get(words))
        if is_listed(text, number, coding.missing) or (words and is_listed(words, None, coding.missing)):
            continue
        if declared is not None:
            points[text] = declared
        elif number is not None:
            points[text], numbered = number, True
            # As the middle of a scale, "3 - Not sure" is an answer.
            if means_no_answer(words) and 2 * number != scale.low + scale.high:
                remedy = (
                    f"Add {missing_key([words], coding.missing)} to [responses], or keep it as a point with "
                    f"labels = {{ {quote(words)} = {number:g} }}."
                )
                raise table.refuse(column, [text], f"means {quote(words)}, and would count as {number:g}. {remedy}")
        elif words not in BLANKS:
            worded[text] = word(words)
    if off := [text for text, point in points.items() if not scale.low <= point <= scale.high]:
        raise table.refuse(column, off, f"is off the scale from {scale}. {_off_scale_remedy(column, off, coding)}")
    if worded:
        steps = _word_steps(table, column, worded, coding, context, numbered)
        points |= {text: scale.points[steps[name]] for text, name in worded.items()}
    return column.map(lambda text: points.get(text, np.nan))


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
    table: Table, column: Column, worded: dict[str, str], coding: Coding, context: Collection[str], numbered: bool
) -> Mapping[str, int]:
    words, scale = set(worded.values()), coding.scale
    size, middle = len(scale.points), (scale.low + scale.high) / 2
    ends = end_points(words, size) if numbered else None
    candidates = [ends] if ends else closest_scales(words, size, context)
    # Labels that turn a scale round leave its other words unknown.
    declared = [(word(text), point - middle) for text, point in coding.labels.items()]
    candidates = [c for c in candidates if all((c[w] - (size - 1) / 2) * side >= 0 for w, side in declared if w in c)]

    if unknown := [text for text, name in worded.items() if not candidates or name not in candidates[0]]:
        remedy = (
            f"Give it a point in [responses], as in labels = {{ {spec.literal(unknown[0][:200])} = {scale.high:g} }}, "
            f"or add {missing_key(unknown, coding.missing)} if it means no answer."
        )
        raise table.refuse(column, unknown, f"matches no point of a known scale from {scale}. {remedy}")
    if doubtful := [text for text, name in worded.items() if len({c.get(name) for c in candidates}) > 1]:
        remedy = f"List all {size} answers in [responses], lowest first, as in labels = [...]."
        raise table.refuse(column, doubtful, f"has different places on different {size}-point scales. {remedy}")
    return candidates[0]
