"""The methods paragraph with its references, and the record that makes a run repeatable."""

import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files

from analysis import __version__
from analysis.readers.source import Source
from analysis.report.document import Block, Figure, Section, italic
from analysis.report.wording import bullets, prose

_ALWAYS_USED = ("numpy", "scipy", "pandas")
_PAPERS = (
    "recstudy implements the analyses of two papers: “What Are We Optimizing For? A Human-centric Evaluation of Deep "
    "Learning-based Recommender Systems” (arXiv:2401.11632) and “Rank-Preference Consistency as the Appropriate Metric "
    "for Recommender Systems” (arXiv:2404.17097)."
)


def _cited(text: str) -> Iterator[str]:
    """The lines of references.txt whose first author and year the text names."""
    for line in (files("analysis.report") / "references.txt").read_text("utf-8").splitlines():
        author = line.partition(",")[0]
        year = re.findall(r"\((\d{4})\)", line)[0]
        if re.search(rf"{author}[^.;()]*(\.,)? \(?{year}", text):
            yield re.sub(r"\*(.+)\*", lambda found: italic(found[1]), line)


def _versions(sections: Sequence[Section]) -> Iterator[str]:
    """The software that ran. xgboost goes by two names, of which one is installed."""
    yield f"recstudy {__version__}"
    yield f"Python {platform.python_version()}"
    libraries = [*_ALWAYS_USED, *(library for section in sections for library in section.libraries)]
    if any(isinstance(block, Figure) for section in sections for block in section.blocks):
        libraries.append("matplotlib")
    for library in dict.fromkeys(libraries):
        with suppress(PackageNotFoundError):
            yield f"{library} {version(library)}"


def methods_section(sections: Sequence[Section], sources: Sequence[Source], seed: int) -> Section:
    paragraph = prose(*(section.method for section in sections), f"All analyses were run with recstudy {__version__}.")
    checksums = [f"SHA-256 of {source.name}: {source.sha256}" for source in sources]
    blocks: list[Block] = [
        paragraph,
        prose(_PAPERS),
        *bullets(_cited(paragraph.text), "References"),
        *bullets([f"Versions: {', '.join(_versions(sections))}", f"Seed: {seed}", *checksums], "Record of this run"),
    ]
    return Section("methods", "Methods", blocks)
