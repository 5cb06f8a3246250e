"""A table in LaTeX, for the booktabs package."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from analysis.report.document import Table, plain
from analysis.report.formats.latex_text import latex_text, requirements

_LINES_PER_PAGE = 48
_HEADER_LINES = 2  # with the rules
_LONGEST_UNWRAPPED = 30  # characters of a name
_EM_PER_CHARACTER = 0.5


def _wrapped_columns(table: Table) -> dict[int, int]:
    """The columns whose names are too long for one line, each with its width in characters."""
    widths = table.printed_widths
    return {
        column: widths[column]
        for column in range(table.keys)
        if any(len(plain(row[column])) > _LONGEST_UNWRAPPED for row in table.rows)
    }


def _column_types(table: Table) -> str:
    numbers = "l" if table.marked else "r"
    types = ["l" if column < table.keys else numbers for column in range(len(table.header))]
    for column, width in _wrapped_columns(table).items():
        types[column] = f"p{{{width * _EM_PER_CHARACTER:g}em}}"
    return "".join(types)


def _row(cells: Sequence[str]) -> str:
    return "    " + " & ".join(map(latex_text, cells)) + r" \\"


def _tabular(table: Table) -> Iterator[str]:
    yield rf"  \begin{{tabular}}{{{_column_types(table)}}}"
    yield r"    \toprule"
    yield _row(table.header)
    yield r"    \midrule"
    yield from map(_row, table.rows)
    yield r"    \bottomrule"
    yield r"  \end{tabular}\par\smallskip"


def _float(table: Table, simulated: bool, is_continued: bool) -> Iterator[str]:
    caption = latex_text(table.caption)
    if is_continued:
        caption += " Continued."
    if simulated:
        caption += " Simulated data."

    if is_continued:
        yield r"\clearpage"  # LaTeX can hold back only so many floats
        yield r"\addtocounter{table}{-1}"
    yield r"\begin{table}"
    yield r"  \centering\footnotesize"
    yield rf"  \caption{{{caption}}}"
    if not is_continued:
        yield rf"  \label{{tab:{table.name}}}"
    for part in table.parts():
        yield from _tabular(part)
    if table.note:
        yield rf"  \raggedright\textit{{Note.}} {latex_text(table.note)}"
    yield r"\end{table}"


def _rows_per_page(table: Table) -> int:
    parts = table.parts()
    lines_per_row = 1
    for column, width in _wrapped_columns(parts[0]).items():
        longest = max(len(plain(row[column])) for row in table.rows)
        lines_per_row = max(lines_per_row, ceil(longest / width))
    lines_per_part = _LINES_PER_PAGE // len(parts) - _HEADER_LINES
    return max(lines_per_part // lines_per_row, 1)


def to_latex(table: Table, simulated: bool) -> bytes:
    """A float cannot run over a page, so a long table becomes several floats with one number."""
    cells = [cell for row in table.rows for cell in row]
    lines = [r"% Needs \usepackage{booktabs}"]
    lines += requirements(" ".join([table.caption, table.note, *table.header, *cells]))
    step = _rows_per_page(table)
    for start in range(0, len(table.rows), step):
        page = replace(table, rows=table.rows[start : start + step])
        lines += _float(page, simulated, is_continued=start > 0)
    return "\n".join([*lines, ""]).encode()
