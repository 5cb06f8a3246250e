"""Where a plot is drawn: in a new figure with constrained layout, or in the axes that the caller gave."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import matplotlib.figure
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter

from analysis.errors import InputError
from analysis.figures.fonts import make_legible
from analysis.figures.text import LABEL, LEGEND, inches, text_height, text_width, wrap

WIDTH = 63.0  # 7 inches at 8 points, which is the full width of most journals' pages
TICKS = 2.6  # the height of an axis with one line of numbers, and of the space below it
_HANDLE = 4.5  # the width of a legend's symbol, and of the space around it

Target = Axes | Sequence[Axes] | np.ndarray | None  # what `ax=` takes: axes for each panel


class NotebookFigure(matplotlib.figure.Figure):
    """A matplotlib figure that shows itself in a notebook even if pyplot was never used."""

    row_heights: Sequence[float] = ()  # in inches, of each row of panels with its labels, for `pages`

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi="figure")
        return picture.getvalue()


@dataclass(frozen=True)
class Row:
    """A row of panels."""

    panels: int
    height: float  # of the axes
    margins: float  # the height of the titles above them and the labels below
    spans: bool = False  # whether its only panel takes the whole width


@dataclass(frozen=True)
class Legend:
    handles: Sequence[Artist]
    names: Sequence[str]

    @property
    def labels(self) -> list[str]:
        return [wrap(name, 26, LEGEND) for name in self.names]

    @property
    def column_width(self) -> float:
        return text_width(self.labels, LEGEND) + _HANDLE

    def columns(self, width: float) -> int:
        in_one_line = sum(text_width([label], LEGEND) + _HANDLE for label in self.labels)
        if in_one_line <= width:
            return len(self.names)
        return max(int(width // self.column_width), 1)

    def height(self, width: float) -> float:
        lines = ceil(len(self.names) / self.columns(width))
        return lines * (text_height(self.labels, LEGEND) + 0.5) + 0.8


@dataclass(frozen=True)
class Frame:
    figure: matplotlib.figure.Figure
    panels: list[Axes]
    is_new: bool  # if not, the figure is the caller's, and nothing outside the panels may change

    @property
    def ax(self) -> Axes:
        return self.panels[0]

    def label_x(self, label: str) -> None:
        """One label for the horizontal axis of all panels."""
        if self.is_new and len(self.panels) > 1:
            self.figure.supxlabel(wrap(label, WIDTH - 2, "figure.labelsize"))
            return
        for ax in self.panels:
            ax.set_xlabel(wrap(label, 36, LABEL))

    def add_legend(self, legend: Legend, beside: bool = False) -> None:
        """Below the panels, or to their right."""
        if not self.is_new:
            self.panels[-1].legend(legend.handles, legend.labels, loc="center left", bbox_to_anchor=(1.02, 0.5))
        elif beside:
            self.figure.legend(legend.handles, legend.labels, loc="outside right center")
        else:
            columns = legend.columns(self.figure.get_figwidth() / inches(1) + 0.01)
            self.figure.legend(legend.handles, legend.labels, loc="outside lower center", ncols=columns)

    def finish(self) -> matplotlib.figure.Figure:
        """The figure, with every name in it made legible. Each plot ends with this."""
        owners: Sequence[Artist] = [self.figure] if self.is_new else self.panels
        make_legible(text for owner in owners for text in owner.findobj(Text))
        for ax in self.panels:
            _keep_tick_labels(ax)
        return self.figure


def _keep_tick_labels(ax: Axes) -> None:
    """Drawing asks an axis's formatter for its labels again, which would bring missing characters back."""
    for axis in (ax.xaxis, ax.yaxis):
        formatter = axis.get_major_formatter()
        if isinstance(formatter, FixedFormatter):
            formatter.seq = [tick.label1.get_text() for tick in axis.get_major_ticks()]


def _callers_frame(ax: Target, needed: int) -> Frame:
    panels = list(np.ravel(np.array(ax, dtype=object)))
    if not all(isinstance(panel, Axes) for panel in panels):
        raise InputError("`ax` must be matplotlib axes, as plt.subplots() gives them.")
    if len(panels) != needed:
        raise InputError(f"`ax` needs axes for each panel of this plot, which has {needed}. It holds {len(panels)}.")
    return Frame(panels[0].get_figure(root=True), panels, is_new=False)


def make_frame(
    ax: Target, width: float, rows: Sequence[Row], footer: float = 0, width_ratios: Sequence[float] | None = None
) -> Frame:
    """The caller's axes, or a new figure that is large enough. Constrained layout places all that is in it.

    Parameters
    ----------
    ax : Axes, a sequence of them, or None
        With None, a figure is made.
    width : float
        The width of a new figure.
    rows : sequence of Row
        Its rows of panels, from the top.
    footer : float
        The height of the label or the legend below all rows.
    width_ratios : sequence of float, optional
        The relative widths of the columns.
    """
    if ax is not None:
        return _callers_frame(ax, sum(row.panels for row in rows))
    row_heights = [inches(row.height + row.margins) for row in rows]
    figure = NotebookFigure(figsize=(inches(width), sum(row_heights) + inches(footer)), layout="constrained")
    figure.row_heights = row_heights
    # The space between panels is then their padding alone, and not also a share of a tall figure's height.
    figure.get_layout_engine().set(hspace=0)  # type: ignore[union-attr, call-arg]
    columns = max(row.panels for row in rows)
    grid = figure.add_gridspec(
        len(rows), columns, height_ratios=[row.height for row in rows], width_ratios=width_ratios
    )
    panels = []
    for index, row in enumerate(rows):
        cells = [grid[index, :]] if row.spans else [grid[index, column] for column in range(row.panels)]
        panels += [figure.add_subplot(cell) for cell in cells]
    return Frame(figure, panels, is_new=True)


def even_rows(panels: int, most_across: int) -> list[int]:
    """How many panels go in each row, so that the last row is as full as it can be."""
    across = ceil(panels / ceil(panels / max(most_across, 1)))
    return [min(across, panels - start) for start in range(0, panels, across)]
