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


def _is_cited(reference: str, text: str) -> bool:
    """Whether the text names the reference's first author and year, as in "Bell and McCaffrey (2002)"."""
    first_author = reference.partition(",")[0]
    year = re.findall(r"\((\d{4})\)", reference)[0]
    other_authors = r"[^.;()]*(\.,)?"  # within one citation, where only "et al.," has a full stop
    return re.search(rf"{first_author}{other_authors} \(?{year}", text) is not None


def _references(text: str) -> Iterator[str]:
    """The lines of references.txt that the text cites. There, asterisks mark what is in italics."""
    known = (files("analysis.report") / "references.txt").read_text("utf-8").splitlines()
    for reference in known:
        if _is_cited(reference, text):
            yield re.sub(r"\*(.+)\*", lambda marked: italic(marked[1]), reference)


def _libraries(sections: Sequence[Section]) -> list[str]:
    """The libraries behind these sections, each once."""
    libraries = list(_ALWAYS_USED)
    for section in sections:
        libraries += section.libraries
    blocks = [block for section in sections for block in section.blocks]
    if any(isinstance(block, Figure) for block in blocks):
        libraries.append("matplotlib")
    return list(dict.fromkeys(libraries))


def _versions(sections: Sequence[Section]) -> Iterator[str]:
    """The software that ran."""
    yield f"recstudy {__version__}"
    yield f"Python {platform.python_version()}"
    for library in _libraries(sections):
        with suppress(PackageNotFoundError):  # xgboost goes by two names, of which one is installed
            yield f"{library} {version(library)}"


def _record_of_run(sections: Sequence[Section], sources: Sequence[Source], seed: int) -> list[str]:
    lines = [f"Versions: {', '.join(_versions(sections))}", f"Seed: {seed}"]
    return lines + [f"SHA-256 of {source.name}: {source.sha256}" for source in sources]


def methods_section(sections: Sequence[Section], sources: Sequence[Source], seed: int) -> Section:
    """Join the sections' sentences on their methods. `sources` are the files that were read."""
    methods = [section.method for section in sections]
    paragraph = prose(*methods, f"All analyses were run with recstudy {__version__}.")
    blocks: list[Block] = [
        paragraph,
        prose(_PAPERS),
        *bullets(_references(paragraph.text), "References"),
        *bullets(_record_of_run(sections, sources, seed), "Record of this run"),
    ]
    return Section("methods", "Methods", blocks)
