"""A table in LaTeX, for the booktabs package."""

from collections.abc import Iterator, Sequence

from analysis.report.document import Table, spans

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


def to_latex(table: Table, simulated: bool) -> bytes:
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"  \centering\footnotesize"]
    lines += [
        rf"  \caption{{{_text(table.caption)}{' Simulated data.' * simulated}}}",
        rf"  \label{{tab:{table.name}}}",
    ]
    lines += [line for part in table.parts() for line in _tabular(part)]
    if table.note:
        lines.append(rf"  \raggedright\textit{{Note.}} {_text(table.note)}")
    return "\n".join([*lines, r"\end{table}", ""]).encode()
