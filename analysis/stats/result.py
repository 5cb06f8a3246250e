"""What every analysis returns: a tidy table that can draw and show itself."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The base of every analysis's result. Each subclass says what its `table` holds."""

    table: pd.DataFrame
    notes: tuple[str, ...] = ()  # what could not be estimated and what else a reader should know, in sentences
    left_out: tuple[str, ...] = ()  # those of the notes that say what is missing from the tables, and why

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the main table in a new figure, or in `ax`, which has matplotlib axes for each panel."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join([self.table.to_string(index=False, max_rows=60), *self.notes])

    def _repr_html_(self) -> str:
        """The table, the notes and the figure, for notebooks."""
        parts = [self.table.to_html(index=False, max_rows=30, na_rep="", float_format="{:.3f}".format)]
        parts += [f"<p>{escape(note)}</p>" for note in self.notes]
        if len(self.table):
            file = io.BytesIO()
            self.plot().savefig(file, format="png", dpi=150)
            picture = base64.b64encode(file.getvalue()).decode()
            parts.append(f'<img style="max-width:min(100%,800px)" src="data:image/png;base64,{picture}">')
        # MathJax would read two dollar signs in users' names as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
