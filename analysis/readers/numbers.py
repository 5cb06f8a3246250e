"""Numbers as people and spreadsheets spell them.

The decimal mark is a point or a comma. A cell such as 1,5 proves which it is, and one such as 1,234 does not. Where no
cell proves it, the user is asked.
"""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np

from analysis.readers.table import Column, Table, fold

# What programs write for an empty cell. "N/A" and "None" are not here: they can be answers.
BLANKS = frozenset({"", "na", "nan", "null", "<na>", "#n/a", "#null!", "\\n"})
# In a column of quantities, these too can only mean that there is none.
NO_QUANTITY = BLANKS | {"n/a", "n.a.", "none", "-", "--", ".", "?"}
_TWO_TICKS = re.compile(r"([1-9]\d?),([1-9]\d?)")
_FEW_TEXTS = 100  # up to so many distinct cells are quicker to parse one by one
_MOST_DIGITS = 300  # more could overflow a float
# Numbers as programs write them. The limits keep whole numbers exact, and all numbers finite.
_PLAIN_WHOLE = r"-?\d{1,15}"
_PLAIN_DECIMAL = _PLAIN_WHOLE + r"(\.\d+)?([eE][-+]?\d{1,2})?"


def _spelling(decimal_mark: str, thousands_mark: str) -> re.Pattern[str]:
    """Make the pattern of a number such as -$1,234.5 or 12%. A space or an apostrophe may also part the thousands."""
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands_mark} ']\d{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+"
    return re.compile(rf"'?([-+]?)[$€£]? ?({digits})(e[-+]?\d+)? ?(%?)[$€£]?", re.ASCII)


# For each decimal mark: the pattern of a number, and the translation of its digits into those that `float` reads.
_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def parse_number(text: str, decimal: str = ".") -> float | None:
    """Give the value of a number that is written with this decimal mark, or None for any other text."""
    is_plain = text.isascii() and text.replace(".", "", 1).isdigit() and len(text) < _MOST_DIGITS
    if is_plain and decimal == ".":
        return float(text)
    parts = _SPELLINGS[decimal].fullmatch(fold(text))
    if not parts:
        return None
    sign, digits, exponent, percent = parts.groups("")
    value = float(sign + digits.translate(_TO_PYTHON[decimal]) + exponent)
    if percent:
        value /= 100
    return value if math.isfinite(value) else None


def may_be_negative(text: str) -> bool:
    """Say whether a text could be a negative number as accountants write it, such as (5.3) or 5.3-."""
    if text.startswith("(") and text.endswith(")"):
        size = text[1:-1]
    elif text.endswith("-"):
        size = text[:-1]
    else:
        return False
    return any(parse_number(size, mark) is not None for mark in _SPELLINGS)


def _proven_marks(texts: Iterable[str]) -> set[str]:
    """Find the decimal marks that some text needs in order to be a number."""
    marks: set[str] = set()
    for text in texts:
        could_add_a_mark = "," in text or ("." in text and "." not in marks)
        if could_add_a_mark:
            fitting = [mark for mark in ".," if parse_number(text, mark) is not None]
            if len(fitting) == 1:
                marks.update(fitting)
    return marks


def _could_be_two_ticks(text: str) -> bool:
    """Survey tools list the codes of several ticked choices in rising order, as in "1,3"."""
    ticks = _TWO_TICKS.fullmatch(text)
    return bool(ticks and int(ticks[1]) < int(ticks[2]))


def _check_two_ticks(table: Table, column: Column) -> None:
    """In a file that commas separate, a comma in a cell is a decimal mark only if some cell shows it to be one."""
    with_comma = [text for text in column.counts if "," in text and parse_number(text, ",") is not None]
    if not all(map(_could_be_two_ticks, with_comma)):
        return
    all_halves = len(with_comma) > 1 and all(text.endswith(",5") for text in with_comma)
    if all_halves:
        return
    in_the_file = (text for other in table.home_of(column).columns for text in other.texts if "," in text)
    no_ticks = (text for text in in_the_file if not _could_be_two_ticks(text))
    if "," in _proven_marks(no_ticks):
        return
    remedy = (
        'For numbers, put decimal = "," beside the file\'s name in the study file. For choices, put decimal = "." '
        "there, and list a feature under `categorical`."
    )
    raise table.refuse(column, with_comma, f"may be a number, or two choices that were ticked. {remedy}")


def _decimal_mark(table: Table, column: Column) -> str:
    """Take the mark that was declared, else the one that the column proves, else the one that its file proves."""
    file = table.home_of(column)
    if file.decimal:
        return file.decimal
    marks = _proven_marks(column.counts)
    if marks == {","} and file.separator == ",":
        _check_two_ticks(table, column)
    if "." in marks:  # if both are proven, `read_numbers` tries the comma next
        return "."
    if "," in marks:
        return ","

    marked = [text for text in column.counts if "." in text or "," in text]
    ambiguous = [text for text in marked if parse_number(text) is not None]
    has_comma = any("," in text for text in ambiguous)
    if not ambiguous or (not has_comma and file.separator in ("", ",")):
        return "."
    # Cells such as 1,234 are settled by the file's other columns, where those agree.
    own_columns = [other for other in file.columns if other.home is None]
    marks_of_file = _proven_marks(text for other in own_columns for text in other.texts)
    if marks_of_file == {"."}:
        return "."
    if marks_of_file == {","} and file.separator != ",":
        return ","
    if not has_comma and not marks_of_file and file.separator != ";":
        return "."
    remedy = 'Put decimal = "," or decimal = "." beside the file\'s name in the study file.'
    raise table.refuse(column, ambiguous, f"may have a decimal mark or a thousands mark. {remedy}")


def read_numbers(table: Table, column: Column) -> dict[str, float]:
    """Give the value of each of a column's texts that is a number."""
    mark = _decimal_mark(table, column)
    other_mark = "." if mark == "," else ","
    is_declared = bool(table.home_of(column).decimal)
    values = {}
    for text in column.counts:
        value = parse_number(text, mark)
        if value is None and not is_declared:
            value = parse_number(text, other_mark)  # typed by hand with either mark
        if value is not None:
            values[text] = value
    return values


def plain_numbers(table: Table, column: Column, missing: Collection[str] = ()) -> np.ndarray | None:
    """Read a long column that a program wrote all at once, with NaN for blanks and for the `missing` codes.

    The result is None if any cell needs a closer look.
    """
    if len(column.texts) <= _FEW_TEXTS:
        return None
    file = table.home_of(column)
    if file.decimal:
        has_points = file.decimal == "."
    else:
        has_points = file.separator in ("", ",") or "." in _proven_marks(column.texts[:_FEW_TEXTS])
    values = column.cast(_PLAIN_DECIMAL if has_points else _PLAIN_WHOLE, "float64")
    if values is None:
        return None
    for code in map(parse_number, missing):
        if code is not None:
            values[values == code] = np.nan
    return values


def is_listed(text: str, value: float | None, codes: Collection[str]) -> bool:
    """Say whether a cell is one of the codes that a study file lists, by its text or by its value."""
    for code in codes:
        if fold(code) == fold(text):
            return True
        if value is not None and parse_number(code) == value:
            return True
    return False


def quantities(table: Table, column: Column, missing: Collection[str] = (), remedy: str = "") -> np.ndarray:
    """Read a column that must hold numbers, with NaN for blanks and for the `missing` codes."""
    plain = plain_numbers(table, column, missing)
    if plain is not None:
        return plain
    values = read_numbers(table, column)
    if missing:
        values |= {text: np.nan for text in column.counts if is_listed(text, values.get(text), missing)}
    words = [text for text in column.counts if text not in values and fold(text) not in NO_QUANTITY]
    if words:
        if all(map(may_be_negative, words)):
            remedy = f"If it is negative, write it with a minus sign in front. {remedy}".strip()
        raise table.refuse(column, words, f"is not a number. {remedy or 'Correct or empty those cells.'}")
    return column.map(lambda text: values.get(text, np.nan))
