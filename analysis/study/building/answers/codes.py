"""Whether a file's numbers agree with the words beside them. Survey tools number choices as they were typed in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, quote
from analysis.readers.numbers import parse_number
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.building.answers.language import word
from analysis.study.building.answers.scoring import read_answers
from analysis.study.building.answers.words import Lexicon, WordScale, built_in


@dataclass(frozen=True)
class Disagreement:
    codes: Mapping[str, float]  # each wording's number in the file, in the order of the words from the lowest
    is_backward: bool  # else the numbers are shuffled, or skip


def worded_codes(table: Table, column: Column, lexicon: Lexicon) -> dict[str, float]:
    """The number of each wording that is an answer, from the cells and from the file's value labels."""
    pairs = [(answer.words, answer.number) for answer in read_answers(table, column).values()]
    pairs += [(fold(label), parse_number(code)) for code, label in column.labels.items()]
    return {
        words: number for words, number in pairs if words and number is not None and not lexicon.means_no_answer(words)
    }


def find_disagreement(table: Table, column: Column, lexicon: Lexicon) -> Disagreement | None:
    """How the numbers depart from the known scale that the words belong to. Words of no known scale cannot disagree."""
    codes = {
        words: number for words, number in worded_codes(table, column, lexicon).items() if lexicon.knows(word(words))
    }
    scales = lexicon.scales_with_all(set(map(word, codes))) if len(codes) > 1 else []
    if not scales:
        return None

    def in_order(scale: WordScale) -> dict[str, float]:
        return dict(sorted(codes.items(), key=lambda pair: (scale.step[word(pair[0])], pair[1])))

    def rises(scale: WordScale) -> np.ndarray:
        return np.diff(list(in_order(scale).values()))

    def is_even(scale: WordScale) -> bool:
        steps = np.diff([scale.step[word(words)] for words in in_order(scale)])
        return len(set(rises(scale))) == 1 or np.array_equal(steps, rises(scale))

    rising = [scale for scale in scales if (rises(scale) >= 0).all()]
    # Where every point of a scale has its words, a code that is skipped is no point.
    has_bare_numbers = any(
        not answer.words for answer in read_answers(table, column).values() if answer.number is not None
    )
    is_listed_whole = len(codes) > 3 or len(column.labels) >= len(codes)
    is_whole_scale = is_listed_whole and not has_bare_numbers and any(scale.size == len(codes) for scale in scales)
    if rising and (not is_whole_scale or any(map(is_even, rising))):
        return None
    falling = [scale for scale in scales if (rises(scale) < 0).all() and (is_even(scale) or not is_whole_scale)]
    return Disagreement(in_order((falling or rising or scales)[0]), is_backward=bool(falling))


def check_codes(table: Table, column: Column, labels: Mapping[str, float], is_reversed: bool) -> None:
    """Refuse to take numbers for scores that their words contradict, unless the study file has dealt with it."""
    if not column.labels and all(parse_number(text) is not None for text in column.counts):
        return
    disagreement = find_disagreement(table, column, built_in())
    if not disagreement or (is_reversed and disagreement.is_backward):
        return
    if any(words in labels for words in disagreement.codes) or any(fold(text) in labels for text in column.counts):
        return
    as_they_are = ", ".join(f"{spec.literal(words)} = {number:g}" for words, number in disagreement.codes.items())
    in_order = ", ".join(map(spec.literal, disagreement.codes))
    by_words = f"give the measure scale = [1, {len(disagreement.codes)}] and labels = [{in_order}]"
    if disagreement.is_backward:
        by_words = "list this column under the measure's `reverse`, and take out any other such column that is there"
    problem = (
        "run from the top of the scale down" if disagreement.is_backward else "do not follow the order of the words"
    )
    raise InputError(
        f"{table.source}, column {quote(column.name)}: its numbers {problem}. To score by the words, {by_words}. "
        f"To keep the numbers, give it labels = {{ {as_they_are} }}."
    )
