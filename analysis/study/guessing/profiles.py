"""What each column looks like, judging by its values and its header."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import islice

from analysis.errors import InputError, count, quote
from analysis.readers.keys import natural
from analysis.readers.numbers import BLANKS, NO_QUANTITY, parse_number
from analysis.readers.table import Column, Table, fold, stack
from analysis.readers.times import clock_seconds
from analysis.study.building.answers.kinds import BINARY_WORDS
from analysis.study.building.answers.language import word
from analysis.study.building.answers.scoring import Answer, read_answers
from analysis.study.building.answers.words import Lexicon
from analysis.study.building.rules.candidates import usual_answer_to_check
from analysis.study.guessing.headers import Header, HeaderReader

LOWEST_POINT = -5  # of any scale of up to 11 points
HIGHEST_POINT = 11
_MOST_READ = 250  # distinct values; a column with more is judged by a sample
_MOST_STRAYS = 4  # distinct values that lie off a scale
_MOST_GROUPS = 30
_MOST_NUMBERED_GROUPS = 10
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b")
_ANCHOR = re.compile(r"(?<![\w.])(-?\d{1,2}) ?= ?([^\d,;:)\]=]+?)(?=[,;)\]]| (?:to|and) -?\d| -?\d|\.?$)")
_ANSWER_CODE = re.compile(r"(AO|A|L)\d{1,3}")  # LimeSurvey's


class Look(Enum):
    """The value describes a column in a sentence."""

    EMPTY = "it is empty"
    BOOKKEEPING = "it is the survey tool's own bookkeeping"
    UNPACKED = "its answers were moved to a column of their own"
    CHECK = "it looks like an attention check"
    CONSTANT = "it has only one value"
    POINTS = "it holds small whole numbers"
    WORDS = "it holds the words of a known scale"
    UNKNOWN_WORDS = "it looks like answers on a scale whose words are not known"
    SLIDER = "it holds whole numbers up to 100"
    BINARY = "it holds 0 and 1, or yes and no"
    CLOCK = "it holds durations"
    NUMBERS = "it holds numbers that are no points of a scale"
    DATES = "it holds dates"
    GROUPS = "it holds a few categories"
    TEXT = "it holds free text or identifiers"


ON_A_SCALE = frozenset({Look.POINTS, Look.WORDS, Look.UNKNOWN_WORDS, Look.SLIDER})
NO_OUTCOME = frozenset({Look.EMPTY, Look.BOOKKEEPING, Look.UNPACKED, Look.CHECK, Look.DATES, Look.TEXT})


@dataclass(frozen=True, eq=False)
class Profile:
    """One column, or the columns that ask one question in each condition or on each page."""

    name: str
    source: Mapping[str, object]  # the keys by which a measure finds its columns
    columns: tuple[Column, ...]
    cells: Column  # of all those columns
    header: Header
    look: Look
    answers: Mapping[str, Answer]  # for each distinct text, unless there are very many

    @property
    def address(self) -> str:
        """The name or template by which the keys of [responses] find it."""
        return str(self.source["items"])

    @property
    def numbers(self) -> Counter[float]:
        """How often each number was given."""
        numbers = Counter[float]()
        for text, answer in self.answers.items():
            if answer.number is not None:
                numbers[answer.number] += self.cells.counts[text]
        return numbers

    @property
    def has_fractions(self) -> bool:
        numbers = (parse_number(text) or parse_number(text, ",") for text in islice(self.cells.counts, _MOST_READ))
        return any(number and number % 1 for number in numbers)

    @property
    def sample(self) -> str:
        """Its values, as a terminal shows them beside a question."""
        counts = self.cells.counts
        if len(counts) <= 11:
            return ", ".join(f"{quote(text, 30)} ({counts[text]:,})" for text in sorted(counts, key=_by_value))
        first = ", ".join(quote(text, 20) for text, _ in counts.most_common(4))
        return f"{count(len(counts), 'value')} in {count(counts.total(), 'cell')}, such as {first}"


def _by_value(text: str) -> tuple[float, list[str]]:
    number = parse_number(text)
    return float("inf") if number is None else number, natural(text)


def _anchors(wording: str) -> dict[str, str]:
    """The points that a question explains, as in "(1 = strongly disagree, 5 = strongly agree)"."""
    anchors = dict(_ANCHOR.findall(wording))
    return {number: words.strip() for number, words in anchors.items()} if len(anchors) > 1 else {}


def is_point(number: float | None) -> bool:
    return number is not None and number.is_integer() and LOWEST_POINT <= number <= HIGHEST_POINT


class Profiler:
    def __init__(self, table: Table, lexicon: Lexicon) -> None:
        self.table = table
        self.lexicon = lexicon
        self.headers = HeaderReader(lexicon)
        # Each questionnaire, form or session may be a condition. So may a jsPsych trial whose questions have no names.
        self._may_name_conditions = {"questnnr", "redcaprepeatinstrument", "sessionconfigname"}
        if table.find("Q0") or table.find("survey-likert.Q0"):
            self._may_name_conditions.add("trialindex")
        # Questions with one set of answers share a scale, whatever its words are.
        self._columns_with = Counter(frozenset(column.counts) for column in table.columns if 2 < len(column.used) < 13)

    def of_column(self, column: Column) -> Profile:
        address = self.table.address(column)
        return self.of_columns(address, {"items": address}, [column], header=column.name)

    def of_columns(
        self, name: str, source: Mapping[str, object], columns: Sequence[Column], header: str = ""
    ) -> Profile:
        cells = stack(columns)
        if cells.bookkeeping in self._may_name_conditions and 1 < len(cells.counts) <= 12:
            cells = replace(cells, bookkeeping="", question="")
            read = replace(self.headers.read("group"), names=frozenset())
            return Profile(name, source, tuple(columns), cells, read, Look.GROUPS, self._answers(cells))
        if not cells.labels and not cells.bookkeeping:
            cells = replace(cells, labels=_anchors(f"{cells.name} {cells.question}"))
        read = self.headers.read(header or name, columns[0])
        if not cells.filled.any():
            return Profile(name, source, tuple(columns), cells, read, Look.EMPTY, {})
        answers = self._answers(cells) if len(cells.used) <= _MOST_READ * len(columns) and not cells.bookkeeping else {}
        look = self._look(cells, read, answers, is_shared=self._columns_with[frozenset(answers)] > 1)
        return Profile(name, source, tuple(columns), cells, read, look, answers)

    def _answers(self, cells: Column) -> dict[str, Answer]:
        try:
            answers = read_answers(self.table, cells)
        except InputError:  # an ambiguous decimal mark matters only if the column is used
            return {}
        answers = {text: answer for text, answer in answers.items() if fold(text) not in BLANKS}
        return self._with_worded_ends(answers)

    def _with_worded_ends(self, answers: dict[str, Answer]) -> dict[str, Answer]:
        """In "Not at all", 2, 3, 4, "Very much", the words are the points 1 and 5."""
        numbers = {answer.number for answer in answers.values() if is_point(answer.number)}
        worded = {text: word(text) for text, answer in answers.items() if answer.number is None}
        if not worded or min(filter(None, numbers), default=0) < 2 or max(filter(None, numbers)) not in (4, 6, 9):
            return answers
        worded = {text: name for text, name in worded.items() if self.lexicon.knows(name)}
        ends = self.lexicon.end_points(set(worded.values()), int(max(filter(None, numbers))) + 1)
        if not ends:
            return answers
        return answers | {text: answers[text]._replace(number=ends.step[name] + 1.0) for text, name in worded.items()}

    def _look(self, cells: Column, header: Header, answers: Mapping[str, Answer], is_shared: bool) -> Look:
        if cells.bookkeeping:
            return Look.BOOKKEEPING
        if cells.unpacked_to:
            return Look.UNPACKED
        if not answers:
            return _look_of_many(cells)
        if usual_answer_to_check(cells) is not None and not header.names_outcome:
            return Look.CHECK
        if len(answers) == 1 and cells.counts.total() > 2 and not (header.names_outcome or cells.offered):
            return Look.CONSTANT

        def mostly(fits: Callable[[Answer], bool]) -> bool:
            """Whether most cells fit, with few distinct exceptions."""
            others = [text for text, answer in answers.items() if not fits(answer)]
            real = [text for text in others if not self.is_no_answer(answers[text])]
            fitting = sum(cells.counts[text] for text in answers if text not in others)
            return len(others) <= _MOST_STRAYS and fitting > sum(cells.counts[text] for text in real)

        given = [answer for answer in answers.values() if answer.number is not None or not self.is_no_answer(answer)]
        if len(given) > 1 and all(own.words in BINARY_WORDS or own in ((0, ""), (1, "")) for own in given):
            return Look.BINARY
        if self._has_named_categories(cells, answers):
            return Look.UNKNOWN_WORDS if self._has_degrees(answers) or header.names_outcome else Look.GROUPS
        if sum(self.lexicon.knows(word(label)) for label in cells.labels.values()) > 2:
            return Look.POINTS
        if any(text.endswith("%") for text in answers):
            return _look_of_many(cells)
        if mostly(lambda answer: is_point(answer.number)) and _could_be_points(answers):
            return Look.POINTS
        if mostly(lambda answer: answer.number is None and self.lexicon.knows(word(answer.words))):
            return Look.WORDS
        if mostly(lambda answer: answer.number is not None and not answer.words):
            return _look_of_numbers(cells, answers, header)
        sampled = _look_of_many(cells)
        if sampled is not Look.TEXT or len(answers) > _MOST_GROUPS:
            return sampled
        is_coded = all(_ANSWER_CODE.fullmatch(text) for text in answers) and header.suggests_rating
        repeats = cells.counts.total() >= 2 * len(answers)
        if is_coded or (cells.offered and header.suggests_rating and self._has_degrees(answers)):
            return Look.UNKNOWN_WORDS
        if len(answers) <= 11 + _MOST_STRAYS and not header.names and (repeats or self._has_degrees(answers)):
            is_rated = header.names_outcome and not header.is_sentence and not header.mentions
            if self._has_degrees(answers) or (is_shared and not header.mentions) or is_rated:
                return Look.UNKNOWN_WORDS
        return Look.GROUPS if repeats else Look.TEXT

    def is_no_answer(self, answer: Answer) -> bool:
        """Words such as "don't know", or a code such as -9 or 99."""
        if answer.words:
            return answer.words in NO_QUANTITY or self.lexicon.means_no_answer(answer.words)
        return bool(re.fullmatch(r"-[19]|-?(9+[789]|77+|88+)", f"{answer.number:g}"))

    def _has_named_categories(self, cells: Column, answers: Mapping[str, Answer]) -> bool:
        """Whether every code has a value label that is no word of a scale, as with 1 = female, 2 = male."""
        if not cells.labels or not all(text in cells.labels for text in answers):
            return False
        known = sum(self.lexicon.knows(word(label)) for label in cells.labels.values())
        return known < 2 and len(answers) <= _MOST_GROUPS

    def _has_degrees(self, answers: Mapping[str, Answer]) -> bool:
        """Whether at least two short answers have a word such as "very" or "not", or are words of a known scale."""

        def has_degree(text: str) -> bool:
            words = word(text).split()
            in_script = any(not degree.isascii() and text.startswith(degree) for degree in self.lexicon.degrees)
            return len(words) < 8 and (in_script or not self.lexicon.degrees.isdisjoint(words))

        wordings = [answer.words for answer in answers.values() if not self.lexicon.means_no_answer(answer.words)]
        graded = sum(
            has_degree(text) or self.lexicon.knows(word(text)) for text in wordings if text not in BINARY_WORDS
        )
        return graded >= 2 and 3 * graded >= len(wordings)


def _could_be_points(answers: Mapping[str, Answer]) -> bool:
    """A slip or a code such as 99 may lie off a scale. Several fractions, or numbers that run on past 11, do not."""
    numbers = [answer.number for answer in answers.values() if answer.number is not None]
    runs_on = sum(HIGHEST_POINT < number < 77 for number in numbers) > 1
    return min(numbers) < 10 and not runs_on and sum(number % 1 > 0 for number in numbers) <= 1


def _look_of_numbers(cells: Column, answers: Mapping[str, Answer], header: Header) -> Look:
    numbers = [answer.number for answer in answers.values() if answer.number is not None]
    are_few = len(numbers) <= _MOST_NUMBERED_GROUPS and cells.counts.total() >= 5 * len(numbers)
    if are_few and not (header.suggests_rating and len(numbers) > 3):
        return Look.GROUPS
    within = [number for number in numbers if number.is_integer() and abs(number) <= 101]
    return Look.SLIDER if len(within) >= len(numbers) - 1 and within and max(within) >= 20 else Look.NUMBERS


def _look_of_many(cells: Column) -> Look:
    texts = [cells.texts[code] for code in cells.used[:100]]
    texts = [text for text in texts if fold(text) not in NO_QUANTITY]
    tests: dict[Look, Callable[[str], bool]] = {
        Look.NUMBERS: lambda text: parse_number(text) is not None or parse_number(text, ",") is not None,
        Look.CLOCK: lambda text: clock_seconds(text) is not None,
        Look.DATES: lambda text: bool(_DATE.match(text)),
    }
    if not texts:
        return Look.EMPTY
    return next((look for look, test in tests.items() if sum(map(test, texts)) > 0.9 * len(texts)), Look.TEXT)
