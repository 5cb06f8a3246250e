"""The record of a file that was read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from analysis.readers.table import Table


@dataclass(frozen=True)
class Source:
    path: Path
    form: str  # as in "CSV, UTF-8, Qualtrics"
    rows: int
    sha256: str

    @property
    def name(self) -> str:
        return self.path.name


def source_of(table: Table, path: Path, rows: int | None = None) -> Source:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    form = ", ".join(filter(None, [table.form.replace("utf_", "UTF-").replace("cp12", "Windows-12"), table.tool]))
    return Source(path, form, len(table) if rows is None else rows, digest)
