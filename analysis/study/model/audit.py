"""What was read, what was left out and why. It goes into reports, so it holds no identifier."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd

from analysis import display
from analysis.errors import count, quote
from analysis.readers.source import Source


@dataclass(frozen=True)
class LeftOut:
    """The rows and people that one rule removed."""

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
    """What was read, what was left out and why. It holds no participant's identifier.

    Attributes
    ----------
    sources : tuple of Source
        Each file that was read, with its `path`, `form`, number of `rows` and checksum `sha256`.
    layout : str
        How the responses were laid out, such as "long" or "repeated pages".
    rows_read : int
        The rows of responses that were read.
    left_out : tuple of LeftOut
        For each `rule`, the `rows` and `people` that it removed. A row is counted under the first rule that removed
        it.
    rows_analysed : int
        The rows of responses that remain.
    notes : tuple of str
        What a careful analyst would want to look at.
    candidates : tuple of str
        Exclusions that are not declared, and would remove someone.
    guesses : tuple of str
        What was guessed in place of a study file.
    steps : tuple of str
        The merges, recodings, derived columns and rules on outliers that were declared.
    retention : tuple of Retention
        For each `group` between people, how many `started` and how many are `analysed`.
    coded : dict of str to dict of str to int
        By measure, how often each code for a missing answer occurred.
    columns : tuple of ColumnUse
        For each `column` of a file of responses, its `role`, or `why` it has none.
    study_file : pathlib.Path or None
        The study file, if there is one.

    Examples
    --------
    >>> import analysis
    >>> audit = analysis.example_study().audit
    >>> audit.rows_read, audit.rows_analysed
    (445, 445)
    >>> audit.sources[0].form
    'CSV, UTF-8, Google Forms'
    """

    sources: tuple[Source, ...]
    layout: str
    rows_read: int
    left_out: tuple[LeftOut, ...]
    rows_analysed: int
    notes: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    retention: tuple[Retention, ...] = ()
    coded: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    columns: tuple[ColumnUse, ...] = ()
    study_file: Path | None = None

    def _repr_html_(self) -> str:
        """The files, the exclusions and the notes, for notebooks."""
        files = [{"file": source.name, "read as": source.form, "rows": source.rows} for source in self.sources]
        rules = pd.DataFrame(map(asdict, self.left_out))
        if not any(rule.ratings for rule in self.left_out):
            rules = rules.drop(columns="ratings", errors="ignore")
        coded = [
            f"{measure}: {quote(code)}, {count(times, 'time')}"
            for measure, codes in self.coded.items()
            for code, times in codes.items()
        ]
        rows = f"Rows of responses: {self.rows_read:,} read and {self.rows_analysed:,} analysed."
        return display.view(
            "What was read, and what was left out",
            display.table(pd.DataFrame(files)),
            display.paragraph(f"Layout: {self.layout}. {rows}"),
            display.paragraph("These rules left rows out:" if self.left_out else "No rule left anything out."),
            display.table(rules),
            display.table(pd.DataFrame(map(asdict, self.retention))),
            display.bullets("Guessed, since there is no study file:", self.guesses),
            display.bullets("Prepared as declared:", self.steps),
            display.bullets("Codes that were read as missing answers:", coded),
            display.bullets("Worth a look:", self.notes),
            display.bullets("Exclusions that are not declared, and would remove someone:", self.candidates),
            display.folded("What became of each column", display.table(pd.DataFrame(map(asdict, self.columns)))),
        )
