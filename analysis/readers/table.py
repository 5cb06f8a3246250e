"""The table that every reader gives: named columns of tidy text, as the file had them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.errors import InputError, count, nearest, quote

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_GUARDED = {"'=", "'+", "'-", "'@"}  # as in a spreadsheet, this apostrophe only says that no formula follows
_LOOKALIKES = str.maketrans("‘’“”–—−", "''\"\"---")
_LOOKALIKES |= {0xFEE0 + code: code for code in range(0x21, 0x7F)}  # full-width, from East Asian keyboards


def tidy(text: str) -> str:
    """Text without padding, doubled or non-breaking spaces, or invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    return text[1:] if text[:2] in _GUARDED else text


def fold(text: str) -> str:
    """The form in which tidy text is compared: letter case and typographic marks do not count."""
    return text.lower() if text.isascii() else text.translate(_LOOKALIKES).casefold()


def plain(name: str) -> str:
    """A name's letters and digits alone, folded: "Response ID" and "response_id" both give "responseid"."""
    return re.sub(r"[\W_]", "", fold(name))


@dataclass(frozen=True, eq=False)
class Column:
    """Each cell is an index into `texts`, so that a value is parsed once however often it occurs."""

    name: str
    codes: np.ndarray
    texts: Sequence[str]  # may repeat, and may hold texts that no cell uses; "" is a blank cell
    labels: Mapping[str, str] = field(default_factory=dict)  # SPSS value labels
    question: str = ""  # the wording, where the header has it beside a short name
    order: tuple[str, ...] = ()  # of its categories, where that is not alphabetical
    home: "Table | None" = None  # the table that it came from, if not the one that it stands in
    bookkeeping: str = ""  # if the survey tool wrote it for itself: its usual name there, in the form of `plain`
    offered: tuple[str, ...] = ()  # the answers that could be chosen, where the export lists them
    unpacked_to: str = ""  # the column that holds its answers in a usable form, if the tool spread or packed them
    repeat_of: str = ""  # the first column with the same question, if the tool numbered this one to tell them apart

    @cached_property
    def used(self) -> np.ndarray:
        """The places in `texts` that some cell points to."""
        return np.flatnonzero(np.bincount(self.codes, minlength=len(self.texts)))

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each text that is not blank occurs."""
        totals = np.bincount(self.codes).tolist()
        counts = Counter[str]()
        for code in self.used.tolist():
            counts[self.texts[code]] += totals[code]
        del counts[""]
        return counts

    @property
    def filled(self) -> np.ndarray:
        """Whether each cell holds any text."""
        return np.fromiter(map(bool, self.texts), bool)[self.codes]

    def map(self, convert: Callable[[str], Any], dtype: Any = float) -> np.ndarray:
        """A value for each cell. `convert` is called once for each distinct text."""
        return self.spread([convert(self.texts[code]) for code in self.used.tolist()], dtype)

    def used_texts(self) -> pa.Array:
        """The text at each place in `used`."""
        return pa.array(self.texts, pa.large_string()).take(self.used)

    def spread(self, by_text: Any, dtype: Any = float) -> np.ndarray:
        """A value for each cell, from one for each text in `used`."""
        values = np.zeros(len(self.texts), dtype)
        values[self.used] = by_text
        return values[self.codes]

    def cast(self, pattern: str, *kinds: str) -> np.ndarray | None:
        """The cells as numbers, by way of these Arrow types, if all that are not blank fit the pattern."""
        texts = self.used_texts()
        if not pc.all(pc.match_substring_regex(texts, f"^({pattern})?$")).as_py():
            return None
        try:
            return self.spread(reduce(pc.cast, kinds, pc.if_else(pc.equal(texts, ""), None, texts)))
        except pa.ArrowInvalid:  # such as the 31st of February
            return None

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, codes=self.codes[rows])

    def look_up(self, rows: np.ndarray) -> Self:
        """As `take`, but the row -1 gives a blank cell."""
        return replace(self, codes=np.append(self.codes, len(self.texts))[rows], texts=[*self.texts, ""])

    def without(self, texts: Collection[str]) -> Self:
        """With blanks in place of these texts."""
        return replace(self, texts=["" if text in texts else text for text in self.texts]) if texts else self

    def labelled(self) -> Self:
        """With value labels in place of the codes that have one."""
        return replace(self, texts=[self.labels.get(t, t) for t in self.texts]) if self.labels else self


def stack(columns: Sequence[Column]) -> Column:
    """The cells of several columns, one column after another, under the name of the first."""
    if len(columns) == 1:
        return columns[0]
    offsets = np.cumsum([0, *(len(column.texts) for column in columns)])
    return replace(
        columns[0],
        codes=np.concatenate([c.codes + offset for c, offset in zip(columns, offsets, strict=False)]),
        texts=[text for column in columns for text in column.texts],
        labels={code: label for column in columns for code, label in column.labels.items()},
        order=tuple(text for column in columns for text in column.order),
    )


def text_column(name: str, values: Iterable[str]) -> Column:
    codes, texts = pd.factorize(np.array(list(values), dtype=object))
    return Column(name, codes, list(texts))


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # the file's name, for messages
    columns: tuple[Column, ...]
    lines: np.ndarray  # each row's number as a spreadsheet shows it
    form: str = ""
    tool: str = ""  # the survey tool that wrote it, if one is recognised
    decimal: str | None = None  # the decimal mark and the order of dates, where they are known
    dates: str | None = None
    separator: str = ""  # of a text file
    batch: Column | None = None  # each row's file, where several were joined
    partial: Mapping[str, str] = field(default_factory=dict)  # folded column name: a batch that lacks it

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> Self:
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows], batch=self.batch and self.batch.take(rows))

    def row(self, number: int) -> list[str]:
        return [column.texts[column.codes[number]] for column in self.columns]

    @cached_property
    def _index(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        by_question: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(fold(column.name), []).append(column)
            by_question.setdefault(fold(column.question), []).append(column)
        return {key: columns for key, columns in (by_question | by_name).items() if key}

    def find(self, name: str) -> list[Column]:
        """All columns of a name, or of a question's wording. "name#2" is the second alone."""
        columns = self._index.get(fold(name))
        if columns:
            exact = [column for column in columns if column.name == name]
            # Headers that differ only in case are different columns; a repeated page has more than two.
            return exact if len(exact) == 1 and len(columns) == 2 else columns
        base, _, number = name.rpartition("#")
        if number.isdecimal() and len(number) < 6 and int(number) > 0:
            return self._index.get(fold(base.strip()), [])[int(number) - 1 : int(number)]
        return []

    def pages(self, name: str) -> list[Column]:
        """A question's column on each page that asks it."""
        columns = self.find_all(name)
        return [*columns, *(column for column in self.columns if column.repeat_of == columns[0].name)]

    def home_of(self, column: Column) -> "Table":
        """The table whose way of writing numbers a column follows."""
        return self if column.home is None else column.home

    def address(self, column: Column) -> str:
        """The name by which a study file reaches this column."""
        twins = self.find(column.name)
        return f"{column.name}#{twins.index(column) + 1}" if len(twins) > 1 else column.name

    def find_all(self, name: str) -> list[Column]:
        """As `find`, but a name that fits no column is an error."""
        lacking = self.partial.get(fold(name))
        if lacking:
            raise InputError(
                f"{lacking} lacks a column {quote(name, 200)} that another batch has. Give it the same "
                "header in every file, or add it empty if the question was not asked."
            )
        columns = self.find(name)
        if not columns:
            known = [self.address(column) for column in self.columns if column.name]
            raise InputError(f"{self.source} has no column {quote(name, 200)}. {nearest(name, known)}")
        return columns

    def __getitem__(self, name: str) -> Column:
        columns = self.find_all(name)
        if len(columns) > 1:
            raise InputError(
                f"{self.source} has {len(columns)} columns called {quote(name)}. Name the one you mean as "
                f"{quote(name + '#1', 200)} or {quote(name + '#2', 200)}. If each is a page about another "
                "condition, add an [assignment] table that says who saw what on which page."
            )
        return columns[0]

    def error(self, column: Column, rows: np.ndarray, problem: str) -> InputError:
        """An error about the cells of a column where `rows` is true."""
        lines = self.lines[rows]
        where = f"row {lines[0]}" if len(lines) == 1 else f"{count(len(lines), 'row')}, first row {lines[0]}"
        source = self.batch.texts[self.batch.codes[rows][0]] if self.batch else self.source
        return InputError(f"{source}, column {quote(column.name)} ({where}): {problem}")

    def refuse(self, column: Column, texts: Iterable[str], problem: str) -> InputError:
        """An error that lists the offending values with their counts."""
        bad = set(texts)
        if column.home is not None:
            for original in column.home.find(column.name):
                if not bad.isdisjoint(original.counts):
                    return column.home.refuse(original, bad, problem)
        common = [(text, n) for text, n in column.counts.most_common() if text in bad]
        shown = ", ".join(f"{quote(text, 40)} ({count(n, 'time')})" for text, n in common[:6])
        more = f" and {len(common) - 6:,} more" if len(common) > 6 else ""
        return self.error(column, column.map(bad.__contains__, bool), f"{shown}{more} {problem}")
