"""What a table of responses settles about its study, and what it leaves to a person."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from analysis.errors import InputError, listing, quote
from analysis.readers import tools
from analysis.readers.keys import identifiers
from analysis.readers.numbers import BLANKS, read_numbers
from analysis.readers.table import Column, Table, fold
from analysis.study.building.answers.scoring import read_answers
from analysis.study.building.answers.words import closest_scales, known_words, means_no_answer, word
from analysis.study.building.rules.exclusions import ATTENTION
from analysis.study.building.shape.templates import plain_name
from analysis.study.building.stimuli import header_words, is_named_like_stimulus, possible_stimuli
from analysis.study.guessing.grid import CONDITION, Grid, find_grid
from analysis.study.spec import literal

_CONDITIONS = "model condition system algorithm variant recommender cond algo"
_PARTICIPANTS = "participant worker user subject respondent person prolific rater annotator evaluator"
_OTHER_IDS = re.compile(r"(^| )(id|identifier|pid|uid|name|e ?mail|code|token|participant|respondent|worker)( |$)")
_OTHER_GROUPS = re.compile(rf"(^| )(group|treatment|arm|method|version|interface|{'|'.join(_CONDITIONS.split())})( |$)")
_POSITIONS = {"position", "order", "page", "trial", "round", "block"}
_NOT_ITEMS = re.compile(
    r"(^| )(id|position|order|page|trial|round|block|batch|index|num|number|count|cnt|rank|age|gender|sex|"
    r"education|region|country|income|year|group|session|unnamed|treatment|arm|version|condition|cond|variant)( |$)"
)


@dataclass(frozen=True)
class Decision:
    key: str
    question: str
    example: str  # a line of the study file that would answer it


@dataclass(frozen=True)
class Item:
    column: Column
    points: frozenset[float]
    size: int  # of the scale that its words belong to; 0 if they do not say
    strays: tuple[str, ...]
    words: frozenset[str]  # those that stand without a number
    fifth: str  # the words beside the number 5


@dataclass
class Guess:
    participant: str | None = None
    condition: str | None = None
    position: str | None = None
    layout: str = "long"
    conditions: list[str] = field(default_factory=list)
    scale: tuple[int, int] = (1, 5)
    measures: dict[str, str] = field(default_factory=dict)
    own_scales: dict[str, tuple[int, int]] = field(default_factory=dict)
    numeric: list[str] = field(default_factory=list)  # other columns of numbers: possible features
    decisions: list[Decision] = field(default_factory=list)


def _named_like(columns: Sequence[Column], names: str) -> list[Column]:
    names = names.replace(" ", "|")
    short = re.compile(rf"(rec|recommendation|assigned|study|mturk|{names})?({names})(p?id|name|code|number|no|nr)?")
    asked = re.compile(rf"\byour ({names}) (id|code|number)\b")
    return [c for c in columns if short.fullmatch(tools.plain(c.name)) or asked.search(header_words(c.name))]


def _as_item(table: Table, column: Column) -> Item | None:
    """An item if its answers are mostly small whole numbers or the words of a known scale."""
    title = header_words(column.name)
    named_otherwise = "rank" in title.split() or (len(title.split()) < 4 and _NOT_ITEMS.search(title))
    if len(column.counts) > 40 or ATTENTION.search(title) or named_otherwise:
        return None
    try:
        answers = {t: a for t, a in read_answers(table, column).items() if fold(t) not in BLANKS}
    except InputError:
        return None
    numbers = {text: n for text, (n, _) in answers.items() if n is not None and n.is_integer() and -3 <= n <= 10}
    numbers = {text: n for text, n in numbers.items() if n in (3, 4) or not means_no_answer(answers[text][1])}
    words = {text: word(w) for text, (n, w) in answers.items() if n is None and word(w) in known_words()}
    scales = [(n, scale) for n in (5, 7) for scale in closest_scales(set(words.values()), n)[:1]]
    size, scale = max(scales, key=lambda pair: sum(w in pair[1] for w in words.values()), default=(0, {}))
    understood = {*numbers, *(text for text, w in words.items() if w in scale)}
    strays = tuple(text for text, _ in column.counts.most_common() if text in answers and text not in understood)
    fractions = sum(n is not None and not n.is_integer() for n, _ in answers.values())
    mostly = 2 * sum(column.counts[text] for text in understood) > column.counts.total()
    flag = set(numbers.values()) in ({0}, {0, 1})
    if len(strays) > 3 or fractions > 1 or flag or not mostly:
        return None
    fifth = next((word(answers[text][1]) for text, n in numbers.items() if n == 5), "")
    return Item(column, frozenset(numbers.values()), 0 if numbers else size, strays, frozenset(words.values()), fifth)


def guess(table: Table) -> Guess:
    found = Guess()
    meta = tools.metadata(table)
    columns = [column for column in table.columns if column.name and column.counts and column not in meta]
    people = _named_like(columns, _PARTICIPANTS) or _named_like([c for c in meta if c.counts], _PARTICIPANTS)
    items = [item for column in columns if column not in people and (item := _as_item(table, column))]
    groups = _named_like(columns, _CONDITIONS)
    rated = [item for item in items if item.column not in groups]

    wide = find_grid([item.column.name for item in rated if len(table.find(item.column.name)) == 1])
    if wide:  # a column of ratings that happens to be called "system" is no condition
        groups = [column for column in groups if all(item.column is not column for item in items)]
    items = [item for item in items if item.column not in groups]
    if not items:
        raise InputError(
            f"{table.source} has no column of whole numbers from 1 to 7 or of known answer words. Write a study "
            "file that names the measures, with their scale and labels, or "
            "with their kind: binary, count, duration or number."
        )
    others = [c for c in columns if c not in people + groups and all(item.column is not c for item in items)]
    _settle_participant(found, table, people, others, paged=not groups and _pages(table, items) > 1)
    _settle_layout(found, table, groups, items, wide, others)
    stimuli = _ask_for_stimulus(found, table, items, others)
    items = [item for item in items if item.column not in stimuli]
    _settle_scale(found, table, items)
    if tools.previews(table).all():
        question = "Every response is marked as a preview or a test. Analyse them all the same?"
        found.decisions.append(Decision("keep_previews", question, "keep_previews = true"))
    for column in others:
        with suppress(InputError):
            if len(read_numbers(table, column)) == len(column.counts) > 1:
                found.numeric.append(table.address(column))
    return found


def _settle_participant(found: Guess, table: Table, people: list[Column], others: list[Column], paged: bool) -> None:
    if len(people) == 1:
        found.participant = table.address(people[0])
        return
    if not people:  # another identifier matters only if it repeats, or if an assignment must find it
        people = [c for c in others if _OTHER_IDS.search(header_words(c.name)) and len(c.name) < 25]
        people = [c for c in people if paged or len(table) / 50 < identifiers(c)[0].max() + 1 < c.counts.total()]
    if people or paged:
        names = [table.address(column) for column in people]
        question = f"Which column identifies the person{': ' + listing(names) if names else ''}?"
        example = f"participant = {literal(names[0] if names else '...')}"
        found.decisions.append(
            Decision("participant", f"{question} Leave the key out if each row is one person.", example)
        )


def _pages(table: Table, items: Sequence[Item]) -> int:
    return max(len(table.find(item.column.name)) for item in items)


def _settle_layout(
    found: Guess, table: Table, groups: list[Column], items: list[Item], wide: Grid | None, others: list[Column]
) -> None:
    found.measures = {table.address(item.column): table.address(item.column) for item in items}
    names = list(dict.fromkeys(column.name for column in groups))
    if len(names) > 1:
        question = f"Which column names the condition: {listing(names)}?"
        found.decisions.append(Decision("condition", question, f"condition = {literal(names[0])}"))
    elif _pages(table, items) > 1 and len(groups) != 1:
        found.layout, found.condition = "repeated pages", names[0] if names else None
        repeats = Counter(len(table.find(item.column.name)) for item in items if len(table.find(item.column.name)) > 1)
        pages = repeats.most_common(1)[0][0]
        paged = (i.column.name if len(table.find(i.column.name)) == pages else table.address(i.column) for i in items)
        found.measures = {name: name for name in paged}
        if not names:
            question = (
                f"The same questions come {pages} times. Which table says who saw which condition on which page? It "
                'needs the columns participant, position and condition. If there is none, name columns as "name#2".'
            )
            found.decisions.append(Decision("assignment", question, '[assignment]\nfile = "assignment.csv"'))
    elif names:
        found.condition = names[0]
        positions = [c for c in others if tools.plain(c.name) in _POSITIONS and all(map(str.isdigit, c.counts))]
        found.position = table.address(positions[0]) if len(positions) == 1 else None
    elif wide:
        _settle_wide(found, wide)
    elif maybe := [
        c.name
        for c in others
        if _OTHER_GROUPS.search(header_words(c.name)) and len(c.name) < 25 and 1 < len(c.counts) <= 20
    ]:
        question = f"Does {listing(maybe)} name the condition? Leave the key out if there is only one."
        found.decisions.append(Decision("condition", question, f"condition = {literal(maybe[0])}"))


def _ask_for_stimulus(found: Guess, table: Table, items: list[Item], others: list[Column]) -> list[Column]:
    """The columns that could be the stimulus. Small numbers under such a name are no longer taken for ratings."""
    if found.layout != "long" or not found.participant or any(d.key == "condition" for d in found.decisions):
        return []
    person, _ = identifiers(table[found.participant])
    condition = identifiers(table[found.condition])[0] if found.condition else np.zeros_like(person)
    stimuli = possible_stimuli([c for c in others if table.address(c) != found.position], person, condition)
    # A rating may be called "task difficulty" too, but it would not differ on every trial.
    numbered = [item.column for item in items if is_named_like_stimulus(item.column)]
    if len(numbered) < len(items):
        stimuli += possible_stimuli(numbered, person, condition, strictly=True)
    if not stimuli:
        return []
    names = [table.address(column) for column in stimuli]
    found.measures = {name: column for name, column in found.measures.items() if name not in names}
    question = (
        f"People gave several ratings per condition. Does {listing(names)} name what they rated, such as a film or a "
        "task? Then the tests can generalise to others like them. If not, write stimulus = false."
    )
    found.decisions.append(Decision("stimulus", question, f"stimulus = {literal(names[0])}"))
    return stimuli


def _settle_wide(found: Guess, grid: Grid) -> None:
    found.layout, found.conditions = "wide", list(grid.conditions)
    templates = {fold(t.replace(CONDITION, condition)): t for t in grid.templates for condition in grid.conditions}
    measures = {}
    for name in found.measures:
        template = templates.get(fold(name), name)
        bare = plain_name(template).strip("[]") if template != name else name
        measures[template if bare in found.measures else bare] = template
    found.measures = measures
    if not grid.settled:
        question = (
            f"Do the columns {listing(grid.templates)} hold ratings of the conditions {listing(grid.conditions)}? "
            f"If not, remove this key, and correct or remove each {CONDITION} in [measures]."
        )
        found.decisions.append(
            Decision("conditions", question, f"conditions = [{', '.join(map(literal, grid.conditions))}]")
        )


def _settle_scale(found: Guess, table: Table, items: list[Item]) -> None:
    counts = Counter[float]()
    for item in items:
        counts.update(item.points)
    sizes = Counter(item.size for item in items if item.size)
    numbered = 7 if max(counts, default=0) > 5 else 5
    found.scale = (1, numbered if counts else sizes.most_common(1)[0][0])

    low, high = int(min(counts, default=1)), int(max(counts, default=1))
    # A 0, or an unbroken run of numbers, suggests another scale. A lone -1 or 9 suggests a code for no answer.
    outside = sorted(point for point in counts if not 1 <= point <= 7)
    other_scale = 0 in counts or (8 in counts and 7 in counts)
    strays = {text: item.column for item in items for text in item.strays}
    if other_scale:
        where = listing(dict.fromkeys(item.column.name for item in items if item.points & set(outside)), 4)
        question = (
            f"The answers run from {low} to {high}, outside 1 to 7 in {where}. What is the scale? List any code for "
            "no answer under `missing`, and remove columns that are not ratings."
        )
        found.decisions.append(Decision("scale", question, f"scale = [{low}, {high}]"))
    else:
        strays |= {f"{point:g}": item.column for item in items for point in outside if point in item.points}
        found.scale = (1, 7 if counts[6] or counts[7] else 5) if counts else found.scale
    _settle_own_scales(found, table, items, other_scale)
    if strays:
        shown = ", ".join(f"{quote(text, 40)} in {quote(column.name)}" for text, column in list(strays.items())[:6])
        codes = ", ".join(map(literal, strays))
        question = f"Some answers lie off the scale: {shown}. Which mean no answer? Give the others `labels`."
        found.decisions.append(Decision("missing", question, f"missing = [{codes}]"))


def _settle_own_scales(found: Guess, table: Table, items: list[Item], undecided: bool) -> None:
    """A measure has a scale of its own where its words show one."""
    within = {item.fifth for item in items if max(item.points, default=0) > 5}
    seven = {w for item in items if item.size == 7 for w in item.words}
    named: dict[str, list[Item]] = {}
    for item in items:
        for name in {item.column.name, table.address(item.column)}:
            named.setdefault(fold(name), []).append(item)
    doubtful, sizes = [], {}
    for measure, template in found.measures.items():
        names = {fold(template.replace(CONDITION, condition)) for condition in found.conditions or [CONDITION]}
        parts = [item for name in names for item in named[name]]
        size = max(item.size for item in parts)
        if not undecided and all(i.fifth and i.fifth not in within and max(i.points) == 5 for i in parts):
            size = 5  # "5 - Strongly agree" is an end, though other questions go further
        elif size == 5 and all(item.words <= seven for item in parts):
            doubtful.append(measure)  # seven points of which some were never chosen look like five
            continue
        if size:
            sizes[measure] = (1, size)
    found.own_scales = {name: ends for name, ends in sizes.items() if undecided or doubtful or ends != found.scale}
    if doubtful and not undecided:
        question = (
            f"Other items have 7 points, and the words of {listing(doubtful)} fit both 5 and 7. Which is it? "
            "If they differ, give those measures a `scale` of their own."
        )
        found.decisions.append(Decision("scale", question, "scale = [1, 7]"))
