"""One document for every format: sections of sentences, tables and figures."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure

# Styles are marked by control characters, which the readers strip from users' text. Everything
# else is plain text, and each format escapes all of it.
_STYLES = {"\x02": "italic", "\x03": "bold", "\x04": "raised", "\x05": "link"}
_SPAN = re.compile("([\x02-\x05])([^\x01-\x05]*)\x01")
CITATION = re.compile("\x06([^\x06\x07]*)\x07")  # the names of the tables and figures that a sentence rests on
_LONGEST_OPEN = 16  # rows; a longer table folds away
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f]")
_PAGE = 118  # characters that fit across a printed table


def italic(text: str) -> str:
    return f"\x02{text}\x01"


def bold(text: str) -> str:
    return f"\x03{text}\x01"


def raised(text: str) -> str:
    return f"\x04{text}\x01"


def link(label: str) -> str:
    """A link to the table or figure with this label, such as "Table 3"."""
    return f"\x05{label}\x01"


def anchor(label: str) -> str:
    return label.lower().replace(" ", "-")


def spans(text: str) -> Iterator[tuple[str, str]]:
    """Each run of text with its style, which is "" for plain text."""
    plain_text, *rest = _SPAN.split(text)
    runs = [("", plain_text)]
    for mark, styled, following in zip(rest[0::3], rest[1::3], rest[2::3], strict=True):
        runs += [(_STYLES[mark], styled), ("", following)]
    for style, run in runs:
        if run:
            yield style, _CONTROLS.sub("", run)


def plain(text: str) -> str:
    """Text without its styles, and without any citation that has not become a number."""
    return _CONTROLS.sub("", CITATION.sub("", text))


def _length(text: str) -> int:
    return sum(len(run) * (2 if style == "raised" else 3) for style, run in spans(text)) // 3


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_lead: bool = False  # the one that answers the study's question, which stands out


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Table:
    """A table as it is shown. `data` names the CSV file that holds all of it at full precision."""

    name: str
    data: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: int  # the leading columns, which name a row and are aligned left
    note: str = ""
    number: int = 0

    @property
    def label(self) -> str:
        return f"Table {self.number}"

    @property
    def is_long(self) -> bool:
        return len(self.rows) > _LONGEST_OPEN

    @cached_property
    def widths(self) -> list[int]:
        """The characters that each column needs. Headers and names may wrap; numbers may not."""
        widths = []
        for i, (title, *cells) in enumerate(zip(self.header, *self.rows, strict=True)):
            longest = max(map(_length, cells), default=0)
            word = max(map(len, plain(title).split()), default=0)
            widths.append(max(min(longest, 30) if i < self.keys else longest, min(word + 1, 20), 4) + 2)
        return widths

    @property
    def printed_widths(self) -> list[int]:
        """On a page that is too narrow, the names give way and the numbers keep their room."""
        keys = self.widths[: self.keys]
        values = self.widths[self.keys :]
        while sum(keys) + sum(values) > _PAGE and max(keys, default=0) > 10:
            keys[keys.index(max(keys))] -= 1
        return keys + values

    @property
    def marked(self) -> bool:
        """Raised letters follow the numbers, which then line up only on the left."""
        return any("\x04" in cell for row in self.rows for cell in row)

    def parts(self) -> list[Table]:
        """Side by side pieces that each fit a page, and each repeat the key columns."""
        widths = self.widths
        keys = list(range(self.keys))
        values = list(range(self.keys, len(widths)))
        room = max(_PAGE - sum(widths[: self.keys]) * 3 // 4, 60)
        pieces = min(ceil(sum(widths[self.keys :]) / room), len(values))
        if pieces < 2:
            return [self]
        size = ceil(len(values) / pieces)
        groups = [keys + values[start : start + size] for start in range(0, len(values), size)]
        return [
            replace(self, header=[self.header[i] for i in group], rows=[[row[i] for i in group] for row in self.rows])
            for group in groups
        ]


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    alt: str  # its result in words; if empty, the sentences that cite it serve
    draw: Callable[[], matplotlib.figure.Figure] | None
    files: Mapping[str, bytes] = field(default_factory=dict)  # by suffix, once drawn
    inches: tuple[float, float] = (0, 0)
    lacks_glyphs: bool = False  # whether some text was drawn as boxes
    number: int = 0

    @property
    def label(self) -> str:
        return f"Figure {self.number}"


Block = Heading | Paragraph | Bullets | Verbatim | Table | Figure


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
    data: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # by file name
    method: str = ""  # its sentences in the methods paragraph
    left_out: Sequence[str] = ()  # parts that the data could not support, each with the reason
    libraries: Sequence[str] = ()  # that computed its results, beyond those that every section uses


@dataclass(frozen=True)
class Document:
    title: str
    notice: str  # stands out below the title
    sections: Sequence[Section]
    simulated: bool

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]

    @property
    def data(self) -> dict[str, pd.DataFrame]:
        return {name: table for section in self.sections for name, table in section.data.items()}
