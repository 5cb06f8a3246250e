"""Numbers and lists in APA style, and result tables as they are shown."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from analysis.report.citations import cite
from analysis.report.document import Block, Bullets, Heading, Paragraph, Table, italic

NOTHING = "–"  # in place of a value that does not exist
P = italic("p")
P_HOLM = f"Holm {P}"
N = italic("n")

_MINUS = "−"
_MOST_DECIMALS = 12

Cell = Callable[[Any], str]  # writes one cell from a row of a result table


# Numbers.


def number(value: float, digits: int = 2) -> str:
    """Write a number to so many decimals, as in "−1,234.50"."""
    if not np.isfinite(value):
        return NOTHING
    would_read_as_zero = 0 < abs(value) < 0.5 * 10**-digits
    if would_read_as_zero and digits > 2:  # the slope of a feature with large units
        return f"{value:.1e}".replace("-", _MINUS)
    rounded = round(value, digits) + 0.0  # adding zero turns -0.0 into 0.0
    return f"{rounded:,.{digits}f}".replace("-", _MINUS)


def decimals(size: float) -> int:
    """Choose two decimals, or as many as show two digits of a value that would otherwise read as zero."""
    if not 0 < size < 0.05:
        return 2
    place_of_first_digit = -int(np.floor(np.log10(size)))
    return min(place_of_first_digit + 1, _MOST_DECIMALS)


def row_decimals(row: Any) -> int:
    """Choose the decimals for an estimate and its interval, by the largest of the three."""
    values = [getattr(row, "estimate", np.nan), row.ci_low, row.ci_high]
    return decimals(np.fmax.reduce(np.abs(values)))


def fixed(value: float, digits: int) -> str:
    """Write a number as `number` does, but never with an exponent."""
    return number(round(value, digits), digits)


def estimate(row: Any) -> str:
    """Write a row's estimate with the decimals of its interval."""
    return fixed(row.estimate, row_decimals(row))


def bounded(value: float, digits: int = 2) -> str:
    """Write a statistic that cannot exceed 1 without its leading zero, as in ".42"."""
    return re.sub(rf"^({_MINUS}?)0\.", r"\1.", fixed(value, digits))


def whole(value: float) -> str:
    return number(value, 0)


def degrees(value: float) -> str:
    """Write degrees of freedom. A thousands separator would make F(1, 1,200) ambiguous."""
    return number(value, 1).removesuffix(".0").replace(",", "")


def percent(share: float) -> str:
    if not np.isfinite(share):
        return NOTHING
    return f"{whole(100 * share)}%"


def points(value: float) -> str:
    return "1 point" if value == 1 else f"{value:g} points"


# Statistics in a sentence.


def p_value(p: float) -> str:
    """Write p for a table, as in ".032" or "< .001"."""
    if p < 0.001:
        return "< .001"
    if p > 0.999:
        return "> .999"
    if 0.049 < p < 0.05:  # a significant value must not be rounded to .050
        return ".049"
    return bounded(p, 3)


def p_is(p: float) -> str:
    """Write p for a sentence, as in "p = .032" or "p < .001"."""
    shown = p_value(p)
    if shown.startswith(("<", ">")):
        return f"{P} {shown}"
    return f"{P} = {shown}"


def stat(symbol: str, value: str) -> str:
    """Write "d = 0.42". APA style sets Latin symbols in italics, and leaves Greek ones upright."""
    if symbol[0].isascii():
        symbol = italic(symbol)
    return f"{symbol} = {value}"


def interval(row: Any, show: Callable[[float], str] | None = None) -> str:
    """Write a row's `ci_low` and `ci_high`, as in "[0.10, 0.74]". `show` may write each end in another way."""
    if not np.isfinite(row.ci_low):
        return NOTHING
    if show is None:
        show = partial(fixed, digits=row_decimals(row))
    return f"[{show(row.ci_low)}, {show(row.ci_high)}]"


# Names and lists.


def name(text: str) -> str:
    """Set a user's name in a sentence. One that is a whole question, or reads as a list, needs quotation marks."""
    is_long = text.count(" ") > 3
    if is_long or re.search("[,?;]| and ", text):
        return f"“{text}”"
    return text


def series(parts: Iterable[str], most: int = 8, link: str = "and") -> str:
    """Write "a, b, and c". Beyond the `most` parts the others are counted, unless only one is left."""
    parts = list(parts)
    others = len(parts) - most
    if others > 1:
        parts = [*parts[:most], f"{others:,} others"]
    if len(parts) < 3:
        return f" {link} ".join(parts)
    return f"{', '.join(parts[:-1])}, {link} {parts[-1]}"


def fitting(parts: Sequence[str], most: int, each: int = 30) -> int:
    """Count the parts that a sentence can hold: `most`, or fewer if they are longer than `each` characters."""
    room = most * each
    lengths_so_far = accumulate(len(part) for part in parts[:most])
    parts_in_room = sum(length <= room for length in lengths_so_far)
    return max(parts_in_room, 1)


def names(texts: Iterable[str], most: int = 8, link: str = "and") -> str:
    """Write a series of users' names."""
    parts = [name(text) for text in texts]
    return series(parts, fitting(parts, most), link)


# Blocks of a document.


def prose(*sentences: str) -> Paragraph:
    """Join the sentences that are not empty into a paragraph."""
    return Paragraph(" ".join(sentence for sentence in sentences if sentence))


def bullets(items: Iterable[str], heading: str = "", see: Sequence[str] = ()) -> list[Block]:
    """Make a list, or nothing where there are no items. Each item cites the tables and figures in `see`."""
    cited = [cite(item, *see) for item in items]
    if not cited:
        return []
    if heading:
        return [Heading(heading), Bullets(cited)]
    return [Bullets(cited)]


def column(key: str, show: Callable[[Any], str] = number) -> Cell:
    """Make the cell that shows one column of a result table."""
    return lambda row: show(getattr(row, key))


def show_table(
    data: str,
    frame: pd.DataFrame,
    caption: str,
    keys: Mapping[str, str | Cell],
    values: Mapping[str, Cell],
    note: str = "",
    *,
    suffix: str = "",
) -> Table:
    """Show all rows of a result table, whose CSV file is called `data`.

    `keys` are the columns that name a row, and `values` are the others. Both map a header to its cell, and a key may
    instead give a column's name. A `suffix` tells apart several tables that show the same data.
    """
    key_cells = [column(key, str) if isinstance(key, str) else key for key in keys.values()]
    cells = [*key_cells, *values.values()]
    rows = [[cell(row) for cell in cells] for row in frame.itertuples()]
    return Table(
        name=data + suffix, data=data, caption=caption, header=[*keys, *values], rows=rows, keys=len(keys), note=note
    )
