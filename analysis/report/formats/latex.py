"""A table in LaTeX, for the booktabs package."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from analysis.report.document import Table, spans

_LINES = 48
_COMMANDS = {"italic": r"\textit", "bold": r"\textbf", "raised": r"\textsuperscript"}
_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after \\ they would be read as its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "\n": " "}
    | {"−": "$-$", "–": "--", "²": "$^2$", "≥": r"$\geq$", "←": r"$\leftarrow$", "↔": r"$\leftrightarrow$"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "ω": r"$\omega$", "κ": r"$\kappa$", "χ": r"$\chi$", "τ": r"$\tau$"}
)


def _text(text: str) -> str:
    runs = ((style, run.translate(_ESCAPES)) for style, run in spans(text))
    return "".join(f"{_COMMANDS[style]}{{{run}}}" if style else run for style, run in runs)


def _row(cells: Sequence[str]) -> str:
    return "    " + " & ".join(map(_text, cells)) + r" \\"


def _tabular(table: Table) -> Iterator[str]:
    yield rf"  \begin{{tabular}}{{{'l' * table.keys}{'rl'[table.marked] * (len(table.header) - table.keys)}}}"
    yield from (r"    \toprule", _row(table.header), r"    \midrule", *map(_row, table.rows), r"    \bottomrule")
    yield r"  \end{tabular}\par\smallskip"


def _float(table: Table, simulated: bool, first: bool) -> Iterator[str]:
    yield from (r"\begin{table}", r"  \centering\footnotesize")
    yield rf"  \caption{{{_text(table.caption)}{' Continued.' * (not first)}{' Simulated data.' * simulated}}}"
    if first:
        yield rf"  \label{{tab:{table.name}}}"
    yield from (line for part in table.parts() for line in _tabular(part))
    if table.note:
        yield rf"  \raggedright\textit{{Note.}} {_text(table.note)}"
    yield r"\end{table}"


def to_latex(table: Table, simulated: bool) -> bytes:
    """A table cannot run over a page, so a long one becomes several."""
    lines, step = [r"% Needs \usepackage{booktabs}"], max(_LINES // len(table.parts()) - 2, 5)
    for start in range(0, len(table.rows), step):
        lines += _float(replace(table, rows=table.rows[start : start + step]), simulated, first=not start)
    return "\n".join([*lines, ""]).encode()
