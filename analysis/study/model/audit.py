"""What was read, what was left out and why. It goes into reports, so it holds no identifier."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from analysis.readers.source import Source


@dataclass(frozen=True)
class LeftOut:
    rule: str
    rows: int
    people: int
    ratings: int = 0  # where a row holds several, a rule on trials counts those that it removed


@dataclass(frozen=True)
class Retention:
    """The people who began in one group of a design between people, and how many of them are analysed."""

    group: str  # the levels of the factors between people, joined as in a condition's name
    started: int
    analysed: int


@dataclass(frozen=True)
class ColumnUse:
    """What became of one column of the responses."""

    column: str
    role: str  # "" if it is not used
    why: str


@dataclass(frozen=True)
class Audit:
    sources: tuple[Source, ...]
    layout: str
    rows_read: int
    left_out: tuple[LeftOut, ...]
    rows_analysed: int
    notes: tuple[str, ...] = ()  # things that a careful analyst would want to look at
    candidates: tuple[str, ...] = ()  # exclusions that are not declared and would remove someone
    guesses: tuple[str, ...] = ()  # made in place of a study file
    steps: tuple[str, ...] = ()  # the merges, recodings, derived columns and rules on outliers that were declared
    retention: tuple[Retention, ...] = ()  # empty unless some factor lies between people
    coded: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # by measure: each missing code's count
    columns: tuple[ColumnUse, ...] = ()  # of a file of responses
    study_file: Path | None = None
