"""A table in LaTeX, for the booktabs package."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import ceil

from analysis.report.document import Table, plain
from analysis.report.formats.latex_text import latex_text, requirements

_LINES_PER_PAGE = 48
_HEADER_LINES = 4  # with the rules
_EM_PER_CHARACTER = 0.5
_ALLOW_HYPHENS = r"\hspace{0pt}"  # TeX does not otherwise hyphenate the first word of a cell


def _wrapped_columns(table: Table) -> dict[int, int]:
    """The columns whose names are too long for one line, each with its width in characters."""
    widths = table.printed_widths
    return {
        column: widths[column]
        for column in range(table.keys)
        if any(len(plain(row[column])) > widths[column] for row in table.rows)
    }


def _length(characters: int) -> str:
    return f"{characters * _EM_PER_CHARACTER:.1f}em"


def _column_types(table: Table) -> str:
    numbers = "l" if table.marked else "r"
    types = ["l" if column < table.keys else numbers for column in range(len(table.header))]
    for column, width in _wrapped_columns(table).items():
        types[column] = f"p{{{_length(width)}}}"
    return "".join(types)


def _row(cells: Iterable[str]) -> str:
    return "    " + " & ".join(cells) + r" \\"


def _header_cells(table: Table) -> Iterator[str]:
    """A title that is longer than its column wraps."""
    for column, (title, width) in enumerate(zip(table.header, table.printed_widths, strict=True)):
        if len(plain(title)) <= width:
            yield latex_text(title)
        else:
            alignment = r"\raggedright" if column < table.keys or table.marked else r"\raggedleft"
            yield rf"\parbox[b]{{{_length(width)}}}{{{alignment}{_ALLOW_HYPHENS}{latex_text(title)}}}"


def _tabular(table: Table) -> Iterator[str]:
    yield rf"  \begin{{tabular}}{{{_column_types(table)}}}"
    yield r"    \toprule"
    yield _row(_header_cells(table))
    yield r"    \midrule"
    wrapped = _wrapped_columns(table)
    for row in table.rows:
        cells = [latex_text(cell) for cell in row]
        for column in wrapped:
            cells[column] = _ALLOW_HYPHENS + cells[column]
        yield _row(cells)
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
    yield r"  \centering\footnotesize\setlength{\tabcolsep}{3pt}"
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
