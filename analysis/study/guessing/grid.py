"""Recognise a wide layout in column names: several measures, each with a column for the same conditions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analysis.readers.keys import natural
from analysis.readers.table import fold

CONDITION = "{condition}"

_QUALITY = re.compile(
    "satisf|trust|novel|divers|accura|serendip|transparen|quality|useful|helpful|enjoy|relevan|ease|familiar|fair"
)
_SEPARATOR = re.compile(r"[_.]| - ")


@dataclass(frozen=True)
class Grid:
    templates: tuple[str, ...]
    conditions: tuple[str, ...]

    @property
    def settled(self) -> bool:
        """A_x, A_y, B_x, B_y can be read either way. Names of qualities show which half is the measure."""
        qualities = [any(_QUALITY.search(fold(n)) for n in names) for names in (self.templates, self.conditions)]
        return qualities == [True, False]


def _cuts(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a name as a template and a condition, with the condition last where that is possible."""
    if parts := re.fullmatch(r"(.+) \[(.+)\]", name):
        yield f"{parts[1]} [{CONDITION}]", parts[2]
        yield f"{CONDITION} [{parts[2]}]", parts[1]
    elif len(name) < 80:
        for cut in _SEPARATOR.finditer(name, 1, len(name) - 1):
            yield name[: cut.end()] + CONDITION, name[cut.end() :]
            yield CONDITION + name[cut.start() :], name[: cut.start()]


def find_grid(names: Sequence[str]) -> Grid | None:
    fillings: dict[str, dict[str, str]] = {}
    for name in names:
        for template, condition in _cuts(name):
            fillings.setdefault(template, {})[fold(condition)] = condition
    grids = []
    for shared, n in Counter(frozenset(found) for found in fillings.values() if len(found) > 1).items():
        templates = tuple(template for template, found in fillings.items() if frozenset(found) == shared)
        # Q1_1, Q1_2, Q2_1, Q2_2 are how survey tools number any matrix.
        if n > 1 and not all(re.fullmatch(r"(s?q|qid|item)?\d+", condition) for condition in shared):
            grids.append(Grid(templates, tuple(sorted(fillings[templates[0]].values(), key=natural))))
    return max(grids, key=lambda grid: (len(grid.templates) * len(grid.conditions), grid.settled), default=None)
