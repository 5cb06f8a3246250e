"""The methods paragraph with its references, and the record that makes a run repeatable."""

import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files

from analysis import __version__
from analysis.readers.source import Source
from analysis.report.document import Block, Section, italic
from analysis.report.wording import bullets, prose

_LIBRARIES = ("numpy", "scipy", "pandas", "xgboost", "xgboost-cpu", "semopy", "pingouin", "duckdb", "matplotlib")


def _cited(text: str) -> Iterator[str]:
    """The lines of references.txt whose first author and year the text names."""
    for line in (files("analysis.report") / "references.txt").read_text("utf-8").splitlines():
        author, year = line.partition(",")[0], re.findall(r"\((\d{4})\)", line)[0]
        if re.search(rf"{author}[^.;()]*(\.,)? \(?{year}", text):
            yield re.sub(r"\*(.+)\*", lambda found: italic(found[1]), line)


def _versions() -> Iterator[str]:
    yield from (f"recstudy {__version__}", f"Python {platform.python_version()}")
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            yield f"{library} {version(library)}"


def methods_section(sentences: Sequence[str], sources: Sequence[Source], seed: int) -> Section:
    paragraph = prose(*sentences, f"All analyses were run with recstudy {__version__}.")
    checksums = [f"SHA-256 of {source.name}: {source.sha256}" for source in sources]
    blocks: list[Block] = [
        paragraph,
        *bullets(_cited(paragraph.text), "References"),
        *bullets([f"Versions: {', '.join(_versions())}", f"Seed: {seed}", *checksums], "Record of this run"),
    ]
    return Section("methods", "Methods", blocks)
