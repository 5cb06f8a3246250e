"""The missing codes of [responses], in the file's columns that are no measures: features, checks and free text."""

from dataclasses import dataclass

from analysis.readers.numbers import parse_number
from analysis.readers.table import Column, Table
from analysis.study import spec
from analysis.study.building.answers.scoring import listed_texts


@dataclass(frozen=True, eq=False)
class Cleared:
    column: Column  # with blanks in place of the codes
    doubtful: tuple[str, ...]  # codes that stay, because they could be real values of this column


def clear_missing(table: Table, column: Column, responses: spec.Coding) -> Cleared:
    """Blank the codes that cannot be real here, as -99 among ages. A 0 among counts, or a 9 among 5s and 12s, stays."""
    codes = listed_texts(table, column, responses.missing or ())
    if not codes:
        return Cleared(column, ())
    others = [parse_number(text) for text in column.counts if text not in codes]
    values = [value for value in others if value is not None]
    doubtful = tuple(sorted(code for code in codes if _is_plausible(parse_number(code), values)))
    return Cleared(column.without(codes.difference(doubtful)), doubtful)


def _is_plausible(code: float | None, values: list[float]) -> bool:
    if code is None or not values:
        return False
    if min(values) >= 0 >= code:
        return code == 0
    return min(values) - 1 <= code <= max(values) + 1
