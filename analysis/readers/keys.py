"""Identifiers and categories: telling them apart, and matching them between tables."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.readers.table import Column, fold


def natural(name: str) -> list[str]:
    """A sort key that puts "top 5" before "top 10"."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(30), name), name]


def categories(column: Column, order: Sequence[str] = ()) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes (-1 for blanks) and sorted names. Spellings that differ only in case take the commonest."""
    spelling = {fold(name): name for name in order}
    for text, _ in sorted(
        column.counts.items(), key=lambda pair: (-pair[1], pair[0].isupper() or pair[0].islower(), pair[0])
    ):
        spelling.setdefault(fold(text), text)
    others = sorted(list(spelling.values())[len(order) :], key=natural)
    if column.order:
        rank = {text: place for place, text in enumerate(dict.fromkeys(map(fold, column.order)))}
        others.sort(key=lambda name: rank.get(fold(name), len(rank)))
    names = [*order, *others]
    codes = {fold(name): code for code, name in enumerate(names)}
    return column.map(lambda text: codes.get(fold(text), -1), np.intp), tuple(names)


def identifiers(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Codes (-1 for blanks) and names, in an order that neither row order nor letter case changes."""
    keys = column.folded()
    distinct = keys.drop_null().unique()
    # Sorting on length first puts numbers in their order, at a fraction of the cost of `natural`.
    order = pa.table([pc.utf8_length(distinct), distinct], ["length", "text"])
    codes = _places(keys, order.sort_by([("length", "ascending"), ("text", "ascending")])["text"])
    names = np.empty(len(distinct), dtype=object)
    names[codes[codes >= 0]] = np.array(column.texts, dtype=object)[column.used[codes >= 0]]
    return column.spread(codes, np.intp), names


def _places(keys: pa.Array, known: pa.Array) -> np.ndarray:
    return pc.index_in(keys, known).fill_null(-1).to_numpy(zero_copy_only=False)


class Matcher:
    """Numbers the distinct keys of our rows, and finds other tables' rows among them."""

    def __init__(self, ours: Sequence[Column]) -> None:
        self._known = [column.folded().drop_null().unique() for column in ours]
        if len(ours) > 1:
            codes = self._codes(ours)
            self._keys = pd.MultiIndex.from_arrays([c[(codes >= 0).all(axis=0)] for c in codes]).unique()
        self.groups = self.match(ours)

    def __len__(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    def _codes(self, columns: Sequence[Column]) -> np.ndarray:
        pairs = zip(columns, self._known, strict=True)
        return np.array([column.spread(_places(column.folded(), known), np.intp) for column, known in pairs])

    def match(self, theirs: Sequence[Column]) -> np.ndarray:
        """Each row's group, or -1 where its key is blank or is not one of ours."""
        codes = self._codes(theirs)
        return codes[0] if len(codes) == 1 else self._keys.get_indexer(pd.MultiIndex.from_arrays(list(codes)))
