"""One document for every format: sections of sentences, tables and figures."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure

# Styles are marked by control characters, which the readers strip from users' text. Everything
# else is plain text, and each format escapes all of it.
_STYLES = {"\x02": "italic", "\x03": "bold", "\x04": "raised"}
_SPAN = re.compile("([\x02-\x04])([^\x01-\x04]*)\x01")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f]")
_PAGE = 118  # characters that fit across a printed table


def italic(text: str) -> str:
    return f"\x02{text}\x01"


def bold(text: str) -> str:
    return f"\x03{text}\x01"


def raised(text: str) -> str:
    return f"\x04{text}\x01"


def spans(text: str) -> Iterator[tuple[str, str]]:
    """Each run of text with its style, which is "" for plain text."""
    pieces = _SPAN.split(text)  # plain text, a mark, the text that it styles, plain text, ...
    for i, piece in enumerate(pieces):
        if piece and i % 3 != 1:
            yield _STYLES[pieces[i - 1]] if i % 3 else "", _CONTROLS.sub("", piece)


def plain(text: str) -> str:
    return _CONTROLS.sub("", text)


def _length(text: str) -> int:
    return sum(len(run) * (2 if style == "raised" else 3) for style, run in spans(text)) // 3


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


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
        keys, values = self.widths[: self.keys], self.widths[self.keys :]
        while sum(keys) + sum(values) > _PAGE and max(keys, default=0) > 10:
            keys[keys.index(max(keys))] -= 1
        return keys + values

    @property
    def marked(self) -> bool:
        """Raised letters follow the numbers, which then line up only on the left."""
        return any("\x04" in cell for row in self.rows for cell in row)

    def parts(self) -> list[Table]:
        """Side by side pieces that each fit a page, and each repeat the key columns."""
        widths, keys = self.widths, list(range(self.keys))
        values = list(range(self.keys, len(widths)))
        room = max(_PAGE - sum(widths[: self.keys]) * 3 // 4, 60)
        pieces = min(-(-sum(widths[self.keys :]) // room), len(values))
        if pieces < 2:
            return [self]
        size = -(-len(values) // pieces)
        groups = [keys + values[start : start + size] for start in range(0, len(values), size)]
        return [
            replace(self, header=[self.header[i] for i in group], rows=[[row[i] for i in group] for row in self.rows])
            for group in groups
        ]


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    alt: str
    draw: Callable[[], matplotlib.figure.Figure] | None
    files: Mapping[str, bytes] = field(default_factory=dict)  # by suffix, once drawn
    inches: tuple[float, float] = (0, 0)
    lacks_glyphs: bool = False  # whether some text was drawn as boxes
    number: int = 0


Block = Heading | Paragraph | Bullets | Verbatim | Table | Figure


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
    data: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # by file name
    method: str = ""  # its sentences in the methods paragraph
    left_out: Sequence[str] = ()  # parts that the data could not support, each with the reason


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

    def numbered(self) -> Document:
        counts = {Table: 0, Figure: 0}

        def number(block: Block) -> Block:
            if not isinstance(block, Table | Figure):
                return block
            counts[type(block)] += 1
            return replace(block, number=counts[type(block)])

        return replace(self, sections=[replace(s, blocks=list(map(number, s.blocks))) for s in self.sections])
