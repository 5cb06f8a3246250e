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

NOTHING = "–"

Cell = Callable[[Any], str]  # from a row of a result table


def number(value: float, digits: int = 2) -> str:
    if not np.isfinite(value):
        return NOTHING
    if 0 < abs(value) < 0.5 * 10**-digits and digits > 2:  # the slope of a feature with large units
        return f"{value:.1e}".replace("-", "−")
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def decimals(size: float) -> int:
    """Two, or as many as show two digits of a value that would otherwise read as zero."""
    return min(1 - int(np.floor(np.log10(size))), 12) if 0 < size < 0.05 else 2


def row_decimals(row: Any) -> int:
    """The decimals for an estimate and its interval."""
    return decimals(np.fmax.reduce(np.abs([getattr(row, "estimate", np.nan), row.ci_low, row.ci_high])))


def fixed(value: float, digits: int) -> str:
    """Like `number`, but never with an exponent."""
    return number(round(value, digits), digits)


def estimate(row: Any) -> str:
    return fixed(row.estimate, row_decimals(row))


def bounded(value: float, digits: int = 2) -> str:
    """A statistic that cannot exceed 1 loses its leading zero."""
    return re.sub(r"^(−?)0\.", r"\1.", fixed(value, digits))


def whole(value: float) -> str:
    return number(value, 0)


def degrees(value: float) -> str:
    return number(value, 1).removesuffix(".0").replace(",", "")


def percent(share: float) -> str:
    return f"{number(100 * share, 0)}%" if np.isfinite(share) else NOTHING


def p_value(p: float) -> str:
    if p < 0.001 or p > 0.999:
        return "< .001" if p < 0.001 else "> .999"
    return bounded(min(p, 0.049) if p < 0.05 else p, 3)  # a significant value never reads .050


def p_is(p: float) -> str:
    shown = p_value(p)
    return f"{italic('p')} {shown if shown[0] in '<>' else '= ' + shown}"


def stat(symbol: str, value: str) -> str:
    return f"{italic(symbol) if symbol[0].isascii() else symbol} = {value}"


def interval(row: Any, show: Callable[[float], str] | None = None) -> str:
    show = show or partial(fixed, digits=row_decimals(row))
    return f"[{show(row.ci_low)}, {show(row.ci_high)}]" if np.isfinite(row.ci_low) else NOTHING


def name(text: str) -> str:
    """A user's name inside a sentence. One that is a whole question needs quotation marks."""
    return f"“{text}”" if text.count(" ") > 3 or re.search("[,?;]| and ", text) else text


def series(parts: Iterable[str], most: int = 8, link: str = "and") -> str:
    parts = list(parts)
    if len(parts) > most + 1:
        parts = [*parts[:most], f"{len(parts) - most:,} others"]
    return f" {link} ".join(parts) if len(parts) < 3 else f"{', '.join(parts[:-1])}, {link} {parts[-1]}"


def fitting(parts: Sequence[str], most: int, each: int = 30) -> int:
    """How many parts a sentence can hold: `most`, or fewer if they are longer than `each` characters."""
    return max(sum(length <= most * each for length in accumulate(map(len, parts[:most]))), 1)


def names(texts: Iterable[str], most: int = 8, link: str = "and") -> str:
    parts = list(map(name, texts))
    return series(parts, fitting(parts, most), link)


def points(value: float) -> str:
    return f"{value:g} {'point' if value == 1 else 'points'}"


def prose(*sentences: str) -> Paragraph:
    return Paragraph(" ".join(filter(None, sentences)))


def bullets(items: Iterable[str], heading: str = "", see: Sequence[str] = ()) -> list[Block]:
    """A list, or nothing where there are no items. Each item cites the tables and figures in `see`."""
    cited = [cite(item, *see) for item in items]
    if not cited:
        return []
    return [Heading(heading), Bullets(cited)] if heading else [Bullets(cited)]


def column(key: str, show: Callable[[Any], str] = number) -> Cell:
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
    """All rows of a result table. `keys` and `values` map headers to cells."""
    cells = [*(column(key, str) if isinstance(key, str) else key for key in keys.values()), *values.values()]
    rows = [[cell(row) for cell in cells] for row in frame.itertuples()]
    return Table(data + suffix, data, caption, [*keys, *values], rows, len(keys), note)


P = italic("p")
P_HOLM = f"Holm {P}"
N = italic("n")
