"""Find a wide layout in the headers: several questions, each with a column for the same levels."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from analysis.readers.table import Column, fold
from analysis.study.guessing.headers import short_name
from analysis.study.model.levels import in_usual_order

SLOT = "{}"  # where a template has its level

_MARK = re.compile(r"[_.]| - |: ")
# Most spaces and capitals only part the words of a name. These stand before a level, as in "Trust NCF" or "trustPre".
_WEAK_MARK = re.compile(r"( |(?<=[a-z]))(?=([A-Z][A-Z0-9]*|\d+|Pre|Post)$)| (?=(pre|post|before|after)$)")
_LABEL_IN_SENTENCE = re.compile(r"(?<= )(?!I\b)[A-Z][A-Z0-9]*\b")  # as in "How much do you trust System A?"
_ITEM_NUMBER = re.compile(r"(s?q|qid|item|[a-z]{2}\d\d_?)?\d+r?")

_PREFIX_AND_NUMBER = re.compile(r"(?P<prefix>[^\W\d_][^\W_]*?)(?P<item>[_.]?\d{1,2}|\[(SQ)?\d{1,3}\])")  # A1, MF[SQ001]
_TOOLS_OWN_PREFIX = re.compile(r"(g\d+)?(s?q|qid|item|v|var)\d*|[a-z]{2}\d\d")  # folded, as in Q7, G01Q02 or TR01


@dataclass(frozen=True, eq=False)
class Grid:
    levels: tuple[str, ...]
    columns: Mapping[str, Mapping[str, Column]]  # by template, then by folded level
    rated_templates: int  # how many of them hold ratings

    @property
    def is_numbered(self) -> bool:
        return all(_ITEM_NUMBER.fullmatch(fold(level)) for level in self.levels)

    @property
    def is_loop(self) -> bool:
        """Qualtrics puts the number of a loop first, and oTree that of a round after its app's name."""
        comes_first = all(re.match(r"(\w+\.)?\{\}", template) for template in self.columns)
        return comes_first and all(map(str.isdecimal, self.levels))

    @property
    def repeats_its_wording(self) -> bool:
        """Whether each template's columns end in one wording, as those of a block that was copied do."""
        endings = [set(map(_last_part_of_wording, columns.values())) for columns in self.columns.values()]
        return all(len(own) == 1 and "" not in own for own in endings)

    @property
    def size(self) -> int:
        return sum(map(len, self.columns.values()))

    def names_outcomes_only_in_templates(self, names_outcome: Callable[[str], bool]) -> bool:
        """A_x, A_y, B_x, B_y can be read either way. Words such as "trust" show which half is the measure."""
        return any(map(names_outcome, self.columns)) and not any(map(names_outcome, self.levels))


def _cuts(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a header as a template and a level."""
    bracketed = re.fullmatch(r"(.+?)( ?[\[(])([^\[(]+)([\])])", name)
    if bracketed:
        question, opening, row, closing = bracketed.groups()
        yield f"{question}{opening}{SLOT}{closing}", row
        yield f"{SLOT}{opening}{row}{closing}", question
        return
    round_of_app = re.fullmatch(r"(\w+\.)(\d+)(\.(?:player|group|subsession)\..+)", name)  # oTree's wide export
    if round_of_app:
        yield f"{round_of_app[1]}{SLOT}{round_of_app[3]}", round_of_app[2]
        return
    start = len(name) - len(short_name(name)) + 1
    marks = list(_MARK.finditer(name, start, len(name) - 1)) if len(name) < 200 else []
    if not marks and len(name.split()) <= 3:
        marks = list(_WEAK_MARK.finditer(name, start))
    if len(name.split()) > 3:
        for label in _LABEL_IN_SENTENCE.finditer(name):
            yield name[: label.start()] + SLOT + name[label.end() :], label[0]
    for mark in marks:
        yield name[: mark.end()] + SLOT, name[mark.end() :]
        yield name[: start - 1] + SLOT + name[mark.start() :], name[start - 1 : mark.start()]


def find_grids(columns: Sequence[Column], rated: Sequence[Column]) -> list[Grid]:
    """Each set of levels that a template of `rated` columns has, with all the templates that fit it."""
    by_template: dict[str, dict[str, Column]] = defaultdict(dict)
    spelling = {}
    for column in columns:
        if "{" not in column.name:
            for template, level in _cuts(column.name):
                by_template[template][fold(level)] = column
                spelling[fold(level)] = level
    by_template = {template: by_level for template, by_level in by_template.items() if len(by_level) > 1}
    is_rated = set(rated)
    level_sets = (frozenset(key for key in by_level if by_level[key] in is_rated) for by_level in by_template.values())
    grids = []
    for levels in dict.fromkeys(level_sets):
        if len(levels) > 1:
            names = in_usual_order(spelling[level] for level in levels)
            fitting = _fitting(by_template, levels)
            rated_templates = sum(not is_rated.isdisjoint(own.values()) for own in fitting.values())
            grids.append(Grid(tuple(names), fitting, rated_templates))
    return grids


def prefix_grid(rated: Sequence[Column]) -> Grid | None:
    """Find headers such as A1, A2, B1 and B2, where every prefix has the same numbered items.

    The prefixes may be conditions, or as well the names of scales. Scales are likelier where the items differ in number
    or in wording, and then there is no grid.
    """
    by_template: dict[str, dict[str, Column]] = defaultdict(dict)
    spelling = {}
    for column in rated:
        parts = _PREFIX_AND_NUMBER.fullmatch(column.name)
        if parts and not _TOOLS_OWN_PREFIX.fullmatch(fold(parts["prefix"])):
            level = fold(parts["prefix"])
            by_template[SLOT + parts["item"]][level] = column
            spelling[level] = parts["prefix"]
    if len(spelling) < 2 or len(by_template) < 2:
        return None
    for by_level in by_template.values():
        wordings = {_last_part_of_wording(column) for column in by_level.values() if column.question != column.name}
        if len(by_level) < len(spelling) or len(wordings) > 1:
            return None
    return Grid(tuple(in_usual_order(spelling.values())), by_template, rated_templates=len(by_template))


def _last_part_of_wording(column: Column) -> str:
    """A matrix puts its own question before that of each row, as in "About list A - I trust it"."""
    return column.question.rpartition(" - ")[2]


def _fitting(by_template: Mapping[str, Mapping[str, Column]], levels: frozenset[str]) -> dict[str, dict[str, Column]]:
    """A question may have been left out in some conditions, but has most of them."""
    fitting = {}
    taken: set[Column] = set()
    for template, by_level in by_template.items():
        columns = {level: column for level, column in by_level.items() if level in levels and column not in taken}
        if 2 * len(columns) > max(len(levels), len(by_level), 2):
            fitting[template] = columns
            taken.update(columns.values())
    return fitting


def crossed_parts(levels: Sequence[str]) -> list[list[str]]:
    """The levels of each factor, if levels such as pre_A, pre_B, post_A and post_B are all their combinations."""
    pieces = [level.split("_") for level in levels]
    if len({len(piece) for piece in pieces}) == 1:
        factors = [in_usual_order(set(own)) for own in zip(*pieces, strict=True)]
        if all(len(own) > 1 for own in factors) and prod(map(len, factors)) == len(levels):
            return factors
    return [list(levels)]


def level_names(grid: Grid) -> dict[str, str]:
    """Names for numbered levels, where each one's wording has its own part, as in "NCF - How much do you trust it?"."""
    for part in (0, -1):
        names = {}
        for level in grid.levels:
            wordings = [by_level[fold(level)].question for by_level in grid.columns.values() if fold(level) in by_level]
            parts = {wording.split(" - ")[part] if " - " in wording else "" for wording in wordings}
            if len(parts) == 1 and len(wordings) > 1:
                names[level] = parts.pop()
        if all(names.values()) and len(set(map(fold, names.values()))) == len(grid.levels):
            return names
    return {}
