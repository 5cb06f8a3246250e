"""What every analysis returns: a tidy table that can draw and show itself."""

from __future__ import annotations

import io
from dataclasses import dataclass, fields
from itertools import takewhile
from typing import TYPE_CHECKING

import pandas as pd

from analysis import display
from analysis.errors import count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_VERDICTS = ("claimed", "supported", "above_noise", "shape")  # the columns that a reader looks at first


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """What every analysis's result has.

    Attributes
    ----------
    table : pandas.DataFrame
        The main table. Each kind of result says what it holds.
    notes : tuple of str
        What could not be estimated and what else a reader should know, in sentences.
    left_out : tuple of str
        Those of the notes that say what is missing from the tables, and why.
    """

    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the main table.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each panel. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join([self.table.to_string(index=False, max_rows=60), *self.notes])

    def _further_tables(self) -> list[str]:
        """The names of the tables beside the main one that have rows."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "table"}
        return [name for name, value in values.items() if isinstance(value, pd.DataFrame) and len(value)]

    def _repr_html_(self) -> str:
        """The figure, the table and the notes, for notebooks."""
        title = type(self).__name__
        parts = []
        if len(self.table):
            png = io.BytesIO()
            self.plot().savefig(png, format="png", dpi=150)
            parts.append(display.picture(png.getvalue(), f"{title}: a plot of the table below"))
        parts.append(display.table(_for_reading(self.table)))
        parts += map(display.paragraph, self.notes)
        further = ", ".join(f".{name}" for name in self._further_tables())
        rows = f"The main table, .table, has {count(len(self.table), 'row')}."
        parts.append(display.paragraph(f"{rows} Further tables: {further}." if further else rows))
        return display.view(title, *parts)


def _for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """The table without its empty columns, and with the verdict after the names that open each row."""
    table = table.loc[:, (table.notna() & table.ne("")).any()]
    verdicts = [name for name in _VERDICTS if name in table]
    others = [name for name in table if name not in verdicts]
    names = list(takewhile(lambda name: pd.api.types.is_string_dtype(table[name]), others))
    return table[[*names, *verdicts, *others[len(names) :]]]
