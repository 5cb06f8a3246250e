"""Identifiers and categories: telling them apart, and matching them between tables."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.readers.table import Column, fold

_WHOLE_WITH_POINT = r"^(\d+)\.0$"  # pandas saves the number 101 as 101.0 in a column that has a blank
_ROUNDED = re.compile(r"\d([.,]\d{1,9})?e\+\d\d", re.IGNORECASE)


class Categories(NamedTuple):
    codes: np.ndarray  # of each cell, with -1 for a blank
    names: tuple[str, ...]


class Identifiers(NamedTuple):
    codes: np.ndarray  # of each cell, with -1 for a blank
    names: np.ndarray


def natural(name: str) -> list[str]:
    """A sort key that puts "top 5" before "top 10"."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(30), name), name]


def category_key(text: str) -> str:
    """The form in which categories are compared: letter case does not count, and 1.0 is 1."""
    return fold(text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text)


def categories(column: Column, order: Sequence[str] = ()) -> Categories:
    """A column's categories: first those in `order`, then the others in the column's own or in alphabetical order."""

    def preference(text: str) -> tuple[int, int, bool, str]:
        """Of a category's spellings, the commonest is shown."""
        return len(text), -column.counts[text], text.isupper() or text.islower(), text

    spelling = {category_key(name): name for name in order}
    declared = len(spelling)
    for text in sorted(column.counts, key=preference):
        spelling.setdefault(category_key(text), text)
    others = sorted(list(spelling.values())[declared:], key=natural)
    if column.order:
        rank = {key: place for place, key in enumerate(dict.fromkeys(map(category_key, column.order)))}
        others.sort(key=lambda name: rank.get(category_key(name), len(rank)))
    names = (*order, *others)
    code_of = {category_key(name): code for code, name in enumerate(names)}
    return Categories(column.map(lambda text: code_of.get(category_key(text), -1), np.intp), names)


def _exact_keys(column: Column) -> pa.Array:
    """Each text in `column.used` as an identifier, with null for the blank one."""
    texts = column.used_texts()
    if pc.any(pc.ends_with(texts, ".0")).as_py():
        texts = pc.replace_substring_regex(texts, _WHOLE_WITH_POINT, r"\1")
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _folded(keys: pa.Array) -> pa.Array:
    """`fold` of each key. Arrow folds plain ASCII, so that Python sees only the rest."""
    accented = pc.invert(pc.string_is_ascii(keys)).fill_null(False)
    folded_accented = pa.array(map(fold, keys.filter(accented).to_pylist()), keys.type)
    return pc.replace_with_mask(pc.ascii_lower(keys), accented, folded_accented)


def _has_irregular_case(identifier: str) -> bool:
    """People type "ann lee", "ANN LEE", "Ann lee" or "Ann Lee". A generator of codes gives "aB3x"."""
    if "@" in identifier or identifier.isupper():
        return False
    return any(word[1:] != word[1:].lower() for word in re.split(r"[ _.'-]", identifier) if not word.isupper())


def _case_variants(exact: pa.Array, folded: pa.Array) -> list[set[str]]:
    """The groups of identifiers that differ only in letter case."""
    if exact.equals(folded) or len(exact.unique()) == len(folded.unique()):
        return []
    spellings = defaultdict(set)
    for key, spelling in zip(folded.to_pylist(), exact.to_pylist(), strict=True):
        spellings[key].add(spelling)
    return [group for group in spellings.values() if len(group) > 1]


class _Keys(NamedTuple):
    exact: pa.Array
    folded: pa.Array
    case_counts: bool  # whether the column has codes that only their letter case tells apart

    @property
    def compared(self) -> pa.Array:
        return self.exact if self.case_counts else self.folded


def _keys(column: Column) -> _Keys:
    exact = _exact_keys(column)
    folded = _folded(exact)
    variants = _case_variants(exact, folded)
    if not variants:
        return _Keys(exact, folded, case_counts=False)
    spellings = exact.drop_null().unique().to_pylist()
    mostly_generated = 2 * sum(map(_has_irregular_case, spellings)) > len(spellings)
    two_generated = any(sum(map(_has_irregular_case, group)) > 1 for group in variants)
    return _Keys(exact, folded, case_counts=mostly_generated or two_generated)


def merged_by_case(column: Column) -> int:
    """How many identifiers were typed in several letter cases, and count as one. E-mail addresses are not counted."""
    keys = _keys(column)
    if keys.case_counts:
        return 0
    return sum("@" not in min(group) for group in _case_variants(keys.exact, keys.folded))


def rounded_identifiers(column: Column) -> list[str]:
    """Long numbers that a spreadsheet has rounded, as in 1.23450E+17, and that now stand in several rows."""
    if not pc.any(pc.match_substring(column.used_texts(), "+")).as_py():
        return []
    return [text for text, rows in column.counts.items() if rows > 1 and _ROUNDED.fullmatch(text)]


def identifiers(column: Column, keep_case: bool = False) -> Identifiers:
    """A column's distinct identifiers, in an order that the order of the rows does not change."""
    keys = _exact_keys(column) if keep_case else _keys(column).compared
    distinct = keys.drop_null().unique()
    # Sorting on length first puts numbers in their order, at a fraction of the cost of `natural`.
    lengths = pa.table([pc.utf8_length(distinct), distinct], ["length", "text"])
    in_order = lengths.sort_by([("length", "ascending"), ("text", "ascending")])["text"]
    codes = _places(keys, in_order)
    names = np.empty(len(distinct), dtype=object)
    names[codes[codes >= 0]] = np.array(column.texts, dtype=object)[column.used[codes >= 0]]
    return Identifiers(column.spread(codes, np.intp), names)


def _places(keys: pa.Array, known: pa.Array) -> np.ndarray:
    """Each key's place among the known ones, or -1."""
    return pc.index_in(keys, known, skip_nulls=True).fill_null(-1).to_numpy(zero_copy_only=False)


class _KnownKeys:
    """The distinct identifiers of one column, numbered."""

    def __init__(self, column: Column) -> None:
        self._keys = _keys(column)
        self._distinct = self._keys.compared.drop_null().unique()

    def codes(self, column: Column) -> np.ndarray:
        """The number of each cell of a column, or -1. If letter case counts in either column, it counts here."""
        theirs = _keys(column)
        if not (self._keys.case_counts or theirs.case_counts):
            return column.spread(_places(theirs.folded, self._distinct), np.intp)
        number_of_spelling = np.append(_places(self._keys.compared, self._distinct), -1)
        return column.spread(number_of_spelling[_places(theirs.exact, self._keys.exact)], np.intp)


class Matcher:
    """Numbers the distinct keys of our rows, and finds other tables' rows among them. A key may span columns."""

    def __init__(self, ours: Sequence[Column]) -> None:
        self._known = [_KnownKeys(column) for column in ours]
        if len(ours) > 1:
            codes = self._codes(ours)
            complete = (codes >= 0).all(axis=0)
            self._combinations = pd.MultiIndex.from_arrays(list(codes[:, complete])).unique()
        self.groups = self.match(ours)

    def __len__(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    def _codes(self, columns: Sequence[Column]) -> np.ndarray:
        return np.array([known.codes(column) for column, known in zip(columns, self._known, strict=True)])

    def match(self, theirs: Sequence[Column]) -> np.ndarray:
        """Each row's group, or -1 where its key is blank or is not one of ours."""
        codes = self._codes(theirs)
        if len(codes) == 1:
            return codes[0]
        return self._combinations.get_indexer(pd.MultiIndex.from_arrays(list(codes)))
