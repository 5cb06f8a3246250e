"""Numbers as people and spreadsheets spell them."""

import math
import re
from collections.abc import Collection

import numpy as np

from analysis.readers.table import Column, Table, fold

# What programs write for an empty cell. "N/A" and "None" are not here: they can be answers.
BLANKS = frozenset({"", "na", "nan", "null", "<na>", "#n/a", "#null!", "\\n"})
# In a column of quantities, these too can only mean that there is none.
NO_QUANTITY = BLANKS | {"n/a", "n.a.", "none", "-", "--", ".", "?"}


def _spelling(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"'?([-+]?)[$€£]? ?({digits})(e[-+]?\d+)? ?(%?)[$€£]?", re.ASCII)


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_GROUPS = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def parse_number(text: str, decimal: str = ".") -> float | None:
    if decimal == "." and text.isascii() and text.replace(".", "", 1).isdigit() and len(text) < 300:
        return float(text)
    if not (found := _SPELLINGS[decimal].fullmatch(fold(text))):
        return None
    sign, digits, exponent, percent = found.groups("")
    value = float(sign + digits.translate(_GROUPS[decimal]) + exponent) / (100 if percent else 1)
    return value if math.isfinite(value) else None


def _proven_marks(texts: Collection[str]) -> set[str]:
    """The decimal marks that some text needs in order to be a number."""
    marks: set[str] = set()
    for text in texts:
        if "," in text or ("." in text and "." not in marks):
            fits = [mark for mark in ".," if parse_number(text, mark) is not None]
            marks.update(fits if len(fits) == 1 else ())
    return marks


def _decimal_mark(table: Table, column: Column, texts: Collection[str]) -> str:
    file = table.home_of(column)
    if file.decimal:
        return file.decimal
    if marks := _proven_marks(texts):
        return max(marks)  # with both, read_numbers tries each
    either_way = [t for t in texts if ("." in t or "," in t) and parse_number(t) is not None]
    if not either_way:
        return "."
    has_comma = any("," in text for text in either_way)
    if not has_comma and file.separator in ("", ","):
        return "."
    # Cells such as 1,234 are settled by the file's other columns, where those agree.
    marks = set().union(*(_proven_marks(other.texts) for other in file.columns if other.home is None))
    if len(marks) == 1 and (file.separator != "," or marks == {"."}):
        return marks.pop()
    if not has_comma and not marks and file.separator != ";":
        return "."
    remedy = 'Put decimal = "," or decimal = "." beside the file\'s name in the study file.'
    raise table.refuse(column, either_way, f"may have a decimal mark or a thousands mark. {remedy}")


def read_numbers(table: Table, column: Column) -> dict[str, float]:
    """The value of each of a column's texts that is a number."""
    texts = column.counts.keys()
    mark = _decimal_mark(table, column, texts)
    other = "." if mark == "," else ","
    values = {}
    for text in texts:
        value = parse_number(text, mark)
        if value is None and not table.home_of(column).decimal:
            value = parse_number(text, other)  # typed by hand with either mark
        if value is not None:
            values[text] = value
    return values


def plain_numbers(table: Table, column: Column) -> np.ndarray | None:
    """At once, the values of a column that a program wrote. None where any cell needs a closer look."""
    file = table.home_of(column)
    with_point = file.decimal == "." or (not file.decimal and file.separator in ("", ","))
    with_point |= not file.decimal and "." in _proven_marks(column.texts[:100])
    plain = r"-?\d{1,15}" + r"(\.\d+)?" * with_point
    return column.cast(plain, "float64") if len(column.texts) > 100 else None


def is_listed(text: str, value: float | None, codes: Collection[str]) -> bool:
    """Whether a cell is one of the values that a study file lists, as text or as a number."""
    return any(fold(code) == fold(text) or (value is not None and parse_number(code) == value) for code in codes)


def quantities(table: Table, column: Column, missing: Collection[str] = (), remedy: str = "") -> np.ndarray:
    """A column that must hold numbers, with NaN for gaps."""
    if not missing and (plain := plain_numbers(table, column)) is not None:
        return plain
    values = read_numbers(table, column)
    gaps = {t for t in column.counts if is_listed(t, values.get(t), missing)} if missing else set()
    if words := [t for t in column.counts if t not in values and t not in gaps and fold(t) not in NO_QUANTITY]:
        raise table.refuse(column, words, f"is not a number. {remedy or 'Correct or empty those cells.'}")
    return column.map(lambda text: np.nan if text in gaps else values.get(text, np.nan))
