"""The table that every reader gives: named columns of tidy text, as the file had them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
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
_NUMBERED_NAME = re.compile(r"(?P<name>.*)#(?P<number>\d{1,5})", re.DOTALL)  # as in "trust#2"
_MOST_VALUES_SHOWN = 6  # in one message


def tidy(text: str) -> str:
    """Remove padding, doubled or non-breaking spaces, and invisible characters."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    return text[1:] if text[:2] in _GUARDED else text


def fold(text: str) -> str:
    """Give the form in which tidy text is compared, where letter case and typographic marks do not count."""
    return text.lower() if text.isascii() else text.translate(_LOOKALIKES).casefold()


def plain(name: str) -> str:
    """Keep only a name's letters and digits, folded: "Response ID" and "response_id" both give "responseid"."""
    return re.sub(r"[\W_]", "", fold(name))


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table, with what its file says about it.

    The cells "yes", "no", "yes" are stored as the `texts` ["yes", "no"] and the `codes` [0, 1, 0]. So a value is parsed
    once, however often it occurs.
    """

    name: str
    codes: np.ndarray  # each cell's place in `texts`
    texts: Sequence[str]  # may repeat, and may hold texts that no cell uses; "" is a blank cell
    labels: Mapping[str, str] = field(default_factory=dict)  # SPSS value labels
    question: str = ""  # the wording, where the header has it beside a short name
    order: tuple[str, ...] = ()  # of its categories, where that is not alphabetical
    home: "Table | None" = None  # the table that it came from, if not the one that it stands in
    bookkeeping: str = ""  # if the survey tool wrote it for itself: its usual name there, in the form of `plain`
    offered: tuple[str, ...] = ()  # the answers that could be chosen, where the export lists them
    unpacked_to: str = ""  # the column that holds its answers in a usable form, if the tool spread or packed them
    repeat_of: str = ""  # the first column with the same question, if the tool numbered this one to tell them apart
    has_file_names: bool = False  # whether its identifiers were given their file's name, as in "spring/7"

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
        """Give a value for each cell. `convert` is called once for each distinct text."""
        by_text = [convert(self.texts[code]) for code in self.used.tolist()]
        return self.spread(by_text, dtype)

    def used_texts(self) -> pa.Array:
        """Give the text at each place in `used`, as an Arrow array."""
        return pa.array(self.texts, pa.large_string()).take(self.used)

    def spread(self, by_text: Any, dtype: Any = float) -> np.ndarray:
        """Give a value for each cell, from one for each text in `used`."""
        values = np.zeros(len(self.texts), dtype)
        values[self.used] = by_text
        return values[self.codes]

    def cast(self, pattern: str, *arrow_types: str) -> np.ndarray | None:
        """Convert all cells to numbers at once, by casting them to each of the Arrow types in turn.

        A blank cell becomes NaN. The result is None unless every other cell fits the regular expression.
        """
        texts = self.used_texts()
        fits = pc.match_substring_regex(texts, f"^({pattern})?$")
        if not pc.all(fits).as_py():
            return None
        values = pc.if_else(pc.equal(texts, ""), None, texts)
        try:
            for arrow_type in arrow_types:
                values = values.cast(arrow_type)
            return self.spread(values)
        except pa.ArrowInvalid:  # such as the 31st of February
            return None

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows, which are given by their numbers or by a mask."""
        return replace(self, codes=self.codes[rows])

    def look_up(self, rows: np.ndarray) -> Self:
        """Take rows by their numbers, where the row -1 gives a blank cell."""
        code_of_blank = len(self.texts)
        codes = np.append(self.codes, code_of_blank)
        return replace(self, codes=codes[rows], texts=[*self.texts, ""])

    def without(self, texts: Collection[str]) -> Self:
        """Put blanks in place of these texts."""
        if not texts:
            return self
        return replace(self, texts=["" if text in texts else text for text in self.texts])

    def labelled(self) -> Self:
        """Put value labels in place of the codes that have one."""
        if not self.labels:
            return self
        return replace(self, texts=[self.labels.get(text, text) for text in self.texts])


def stack(columns: Sequence[Column]) -> Column:
    """Put the cells of several columns one below another, under the name of the first."""
    if len(columns) == 1:
        return columns[0]
    codes = []
    texts: list[str] = []
    for column in columns:
        codes.append(column.codes.astype(np.intp) + len(texts))
        texts.extend(column.texts)
    return replace(
        columns[0],
        codes=np.concatenate(codes),
        texts=texts,
        labels={code: label for column in columns for code, label in column.labels.items()},
        order=tuple(text for column in columns for text in column.order),
    )


def text_column(name: str, values: Iterable[str]) -> Column:
    """Make a column from the text of each cell."""
    codes, texts = pd.factorize(np.array(list(values), dtype=object))
    return Column(name, codes, list(texts))


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of one file, or of several files that were joined as batches."""

    source: str  # the file's name, for messages
    columns: tuple[Column, ...]
    lines: np.ndarray  # each row's number as a spreadsheet shows it
    form: str = ""  # the file's format and encoding, in words
    tool: str = ""  # the survey tool that wrote it, if one is recognised
    decimal: str | None = None  # the decimal mark and the order of dates, where they are known
    dates: str | None = None
    separator: str = ""  # of a text file
    batch: Column | None = None  # each row's file, where several were joined
    partial: Mapping[str, str] = field(default_factory=dict)  # folded column name: a batch that lacks it

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows, which are given by their numbers or by a mask."""
        columns = tuple(column.take(rows) for column in self.columns)
        batch = self.batch.take(rows) if self.batch else None
        return replace(self, columns=columns, lines=self.lines[rows], batch=batch)

    def row(self, number: int) -> list[str]:
        return [column.texts[column.codes[number]] for column in self.columns]

    @cached_property
    def _index(self) -> dict[str, list[Column]]:
        """The columns by their folded names and wordings. A name hides a wording that equals it."""
        by_name: dict[str, list[Column]] = {}
        by_question: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(fold(column.name), []).append(column)
            by_question.setdefault(fold(column.question), []).append(column)
        return {key: columns for key, columns in (by_question | by_name).items() if key}

    def find(self, name: str) -> list[Column]:
        """Find all columns with a name, or with a question's wording. "name#2" finds the second of them alone."""
        columns = self._index.get(fold(name))
        if columns:
            exact = [column for column in columns if column.name == name]
            # Headers that differ only in case are different columns; a repeated page has more than two.
            if len(exact) == 1 and len(columns) == 2:
                return exact
            return columns
        numbered = _NUMBERED_NAME.fullmatch(name)
        if not numbered:
            return []
        namesakes = self._index.get(fold(numbered["name"].strip()), [])
        number = int(numbered["number"])
        return [namesakes[number - 1]] if 1 <= number <= len(namesakes) else []

    def pages(self, name: str) -> list[Column]:
        """Find a question's column on each page that asks it."""
        columns = self.find_all(name)
        repeats = [column for column in self.columns if column.repeat_of == columns[0].name]
        return [*columns, *repeats]

    def home_of(self, column: Column) -> "Table":
        """Give the table whose way of writing numbers a column follows."""
        return self if column.home is None else column.home

    def address(self, column: Column) -> str:
        """Give the name by which a study file reaches this column."""
        namesakes = self.find(column.name)
        if len(namesakes) > 1:
            return f"{column.name}#{namesakes.index(column) + 1}"
        return column.name

    def find_all(self, name: str) -> list[Column]:
        """Find columns as `find` does, but refuse a name that fits none."""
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
        """Make an error about the cells of a column where `rows` is true."""
        lines = self.lines[rows]
        where = f"row {lines[0]}"
        if len(lines) > 1:
            where = f"{count(len(lines), 'row')}, first {where}"
        source = self.source
        if self.batch:
            first_batch = self.batch.codes[rows][0]
            source = self.batch.texts[first_batch]
        return InputError(f"{source}, column {quote(column.name)} ({where}): {problem}")

    def refuse(self, column: Column, texts: Iterable[str], problem: str) -> InputError:
        """Make an error that lists the offending values with their counts. `problem` continues that sentence."""
        offending = set(texts)
        if column.home is not None:  # the user must correct the file that the column came from
            for original in column.home.find(column.name):
                if not offending.isdisjoint(original.counts):
                    return column.home.refuse(original, offending, problem)
        commonest = [text for text, _ in column.counts.most_common() if text in offending]
        shown = commonest[:_MOST_VALUES_SHOWN]
        values = ", ".join(f"{quote(text, 40)} ({count(column.counts[text], 'time')})" for text in shown)
        if len(commonest) > len(shown):
            values += f" and {len(commonest) - len(shown):,} more"
        rows = column.map(lambda text: text in offending, bool)
        return self.error(column, rows, f"{values} {problem}")
