"""One document for every format: sections of sentences, tables and figures."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure

# Styles are marked by control characters, which the readers strip from users' text. Everything
# else is plain text, and each format escapes all of it.
_END = "\x01"
_ITALIC = "\x02"
_BOLD = "\x03"
_RAISED = "\x04"
_LINK = "\x05"
_STYLES = {_ITALIC: "italic", _BOLD: "bold", _RAISED: "raised", _LINK: "link"}
_STYLED = re.compile(f"(?P<mark>[{_ITALIC}-{_LINK}])(?P<text>[^{_END}-{_LINK}]*){_END}")
CITATION = re.compile("\x06([^\x06\x07]*)\x07")  # the names of the tables and figures that a sentence rests on
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f]")

_LONGEST_OPEN = 16  # rows; a longer table folds away
# The widths of printed tables, in characters.
_PAGE = 118
_WIDEST_NAME = 30  # a longer one wraps
_WIDEST_HEADER_WORD = 20
_NARROWEST_COLUMN = 4
_PADDING = 2
_NARROWEST_NAMES = 10  # when they give way to the numbers
_LEAST_ROOM_FOR_VALUES = 60


class Span(NamedTuple):
    style: str  # one of _STYLES, or "" for plain text
    text: str


def italic(text: str) -> str:
    return f"{_ITALIC}{text}{_END}"


def bold(text: str) -> str:
    return f"{_BOLD}{text}{_END}"


def raised(text: str) -> str:
    return f"{_RAISED}{text}{_END}"


def link(label: str) -> str:
    """Link to the table or figure with this label, such as "Table 3"."""
    return f"{_LINK}{label}{_END}"


def anchor(label: str) -> str:
    """Turn a label such as "Table 3" into the target of its links, "table-3"."""
    return label.lower().replace(" ", "-")


def spans(text: str) -> list[Span]:
    """Cut a text into its runs of one style."""
    runs = []
    start = 0
    for styled in _STYLED.finditer(text):
        runs.append(Span("", text[start : styled.start()]))
        runs.append(Span(_STYLES[styled["mark"]], styled["text"]))
        start = styled.end()
    runs.append(Span("", text[start:]))
    return [Span(run.style, _CONTROLS.sub("", run.text)) for run in runs if run.text]


def plain(text: str) -> str:
    """Remove a text's styles, and any citation that has not become a number."""
    return _CONTROLS.sub("", CITATION.sub("", text))


def _printed_length(text: str) -> int:
    """Count a text's characters. A raised one takes two thirds of the usual room."""
    if text.isprintable():  # it has no styles
        return len(text)
    thirds = 0
    for span in spans(text):
        thirds_each = 2 if span.style == "raised" else 3
        thirds += thirds_each * len(span.text)
    return thirds // 3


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
        for place, title in enumerate(self.header):
            for_cells = max((_printed_length(row[place]) for row in self.rows), default=0)
            if place < self.keys:
                for_cells = min(for_cells, _WIDEST_NAME)
            longest_word = max(map(len, plain(title).split()), default=0)
            for_header = min(longest_word + 1, _WIDEST_HEADER_WORD)
            widths.append(max(for_cells, for_header, _NARROWEST_COLUMN) + _PADDING)
        return widths

    @property
    def printed_widths(self) -> list[int]:
        """On a page that is too narrow, the names give way and the numbers keep their room."""
        key_widths = self.widths[: self.keys]
        value_widths = self.widths[self.keys :]
        while sum(key_widths) + sum(value_widths) > _PAGE and max(key_widths, default=0) > _NARROWEST_NAMES:
            widest = key_widths.index(max(key_widths))
            key_widths[widest] -= 1
        return key_widths + value_widths

    @property
    def marked(self) -> bool:
        """Whether raised letters follow the numbers, which then line up only on the left."""
        return any(_RAISED in cell for row in self.rows for cell in row)

    def parts(self) -> list[Table]:
        """Cut a wide table into pieces that each fit a page, and that each repeat the key columns."""
        key_columns = list(range(self.keys))
        value_columns = list(range(self.keys, len(self.header)))
        for_keys = sum(self.widths[: self.keys]) * 3 // 4  # names can wrap a little
        for_values = max(_PAGE - for_keys, _LEAST_ROOM_FOR_VALUES)
        pages = ceil(sum(self.widths[self.keys :]) / for_values)
        pieces = min(pages, len(value_columns))
        if pieces < 2:
            return [self]
        columns_each = ceil(len(value_columns) / pieces)
        starts = range(0, len(value_columns), columns_each)
        return [self._with_columns(key_columns + value_columns[start : start + columns_each]) for start in starts]

    def _with_columns(self, places: Sequence[int]) -> Table:
        header = [self.header[place] for place in places]
        rows = [[row[place] for place in places] for row in self.rows]
        return replace(self, header=header, rows=rows)


@dataclass(frozen=True)
class Figure:
    """A figure, which a section declares with `draw` and which gets its `files` later."""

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
    """What one analysis contributes to a report."""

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
