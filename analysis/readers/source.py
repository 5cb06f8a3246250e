"""The record of a file that was read, which the report prints so that others can identify the data."""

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
    """Describe the file behind a table. If the table is only one part of the file, give the `rows` of all parts."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    # Python calls these encodings utf_8 and cp1252.
    form = table.form.replace("utf_", "UTF-").replace("cp12", "Windows-12")
    description = ", ".join(part for part in (form, table.tool) if part)
    if rows is None:
        rows = len(table)
    return Source(path, description, rows, digest)
