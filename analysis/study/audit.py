"""What was read, what was left out and why. It goes into reports, so it holds no identifier."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from analysis.readers.table import Table


@dataclass(frozen=True)
class Source:
    path: Path
    form: str  # as in "CSV, utf_8, Qualtrics"
    rows: int
    sha256: str

    @property
    def name(self) -> str:
        return self.path.name


def source_of(table: Table, path: Path, rows: int | None = None) -> Source:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    form = ", ".join(filter(None, [table.form, table.tool]))
    return Source(path, form, len(table) if rows is None else rows, digest)


@dataclass(frozen=True)
class LeftOut:
    rule: str
    rows: int
    people: int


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
