"""Number a document's tables and figures, and let its sentences refer to them.

A sentence cites by name, since the numbers are known only once the document is whole.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from analysis.report.document import CITATION, Block, Bullets, Document, Figure, Paragraph, Section, Table, link, plain

_LONGEST_ALT = 400  # characters, after which no further sentence is added

Exhibit = Table | Figure


def cite(sentence: str, *targets: str) -> str:
    """The sentence with a reference such as "(Table 3)" before its full stop.

    A target is "table:NAME" or "figure:NAME". One that the document lacks is left out.
    """
    if not sentence or not targets:
        return sentence
    ending = sentence[-1] if sentence[-1] in ".:" else ""
    return f"{sentence.removesuffix(ending)}\x06{' '.join(targets)}\x07{ending}"


def _target(exhibit: Exhibit) -> str:
    """The pages of a long figure are cited together."""
    return f"{type(exhibit).__name__.lower()}:{re.sub(r'-part-[0-9]+$', '', exhibit.name)}"


def _exhibits(sections: Sequence[Section]) -> list[Exhibit]:
    return [block for section in sections for block in section.blocks if isinstance(block, Exhibit)]


def _texts(block: Block) -> Sequence[str]:
    if isinstance(block, Paragraph):
        return [block.text]
    return block.items if isinstance(block, Bullets) else []


def _cited_in(text: str) -> set[str]:
    return {target for targets in CITATION.findall(text) for target in targets.split()}


def _with_numbers(sections: Sequence[Section]) -> Iterator[Section]:
    counts = {Table: 0, Figure: 0}
    for section in sections:
        blocks = []
        for block in section.blocks:
            if isinstance(block, Exhibit):
                counts[type(block)] += 1
                block = replace(block, number=counts[type(block)])
            blocks.append(block)
        yield replace(section, blocks=blocks)


def _links(exhibits: Sequence[Exhibit]) -> str:
    """A figure of several pages is named by its first and its last."""
    references = []
    for _, group in groupby(exhibits, key=_target):
        first, *rest = [link(page.label) for page in group]
        references.append(f"{first} to {rest[-1]}" if len(rest) > 1 else ", ".join([first, *rest]))
    return ", ".join(references)


def _mention_the_rest(blocks: Sequence[Block]) -> list[Block]:
    """The paragraph before a table or figure that no sentence cites gets a pointer to it."""
    cited = {target for block in blocks for text in _texts(block) for target in _cited_in(text)}
    uncited: dict[int, list[Exhibit]] = {}
    paragraph = -1
    for place, block in enumerate(blocks):
        if isinstance(block, Paragraph):
            paragraph = place
        elif isinstance(block, Exhibit) and _target(block) not in cited:
            uncited.setdefault(paragraph, []).append(block)
    mentioned = list(blocks)
    for place, exhibits in uncited.items():
        before = blocks[place]
        if place >= 0 and isinstance(before, Paragraph):
            mentioned[place] = replace(before, text=f"{before.text} See {_links(exhibits)}.".lstrip())
    if -1 in uncited:
        mentioned.insert(0, Paragraph(f"See {_links(uncited[-1])}."))
    return mentioned


def _describe(figure: Figure, blocks: Sequence[Block]) -> str:
    """A figure's alternative text: the sentences that rest on it, or else its caption."""
    alt = ""
    for block in blocks:
        for text in _texts(block):
            if _target(figure) in _cited_in(text) and len(alt) < _LONGEST_ALT:
                alt += f" {text}"
    return plain(alt).strip() or plain(figure.caption)


def _resolved(section: Section, by_target: Mapping[str, list[Exhibit]]) -> Section:
    def reference(citation: re.Match[str]) -> str:
        exhibits = [exhibit for target in citation[1].split() for exhibit in by_target.get(target, ())]
        return f" ({_links(exhibits)})" if exhibits else ""

    blocks: list[Block] = []
    for block in _mention_the_rest(section.blocks):
        if isinstance(block, Paragraph):
            block = replace(block, text=CITATION.sub(reference, block.text))
        elif isinstance(block, Bullets):
            block = Bullets([CITATION.sub(reference, item) for item in block.items])
        elif isinstance(block, Figure) and not block.alt:
            block = replace(block, alt=_describe(block, section.blocks))
        blocks.append(block)
    return replace(section, blocks=blocks)


def numbered(document: Document) -> Document:
    sections = list(_with_numbers(document.sections))
    by_target: dict[str, list[Exhibit]] = {}
    for exhibit in _exhibits(sections):
        by_target.setdefault(_target(exhibit), []).append(exhibit)
    return replace(document, sections=[_resolved(section, by_target) for section in sections])
