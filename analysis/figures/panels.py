"""Small multiples with named rows: the layout behind every dot plot and bar chart here."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.figures.canvas import (
    FAINT,
    FONT,
    GREY,
    WIDTH,
    Figure,
    add_axes,
    label_rows,
    new_figure,
    text_height,
    text_width,
    wrap,
    write,
)

_GAP, _TICKS, _NARROWEST = 0.22, 0.3, 1.1


@dataclass(frozen=True)
class Block:
    """Panels that share their rows."""

    titles: Sequence[str]
    rows: Sequence[str]


def panel_grid(blocks: Sequence[Block], axis_label: str, footer: float = 0) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, block by block. `footer` leaves room for a legend."""
    labels = [[wrap(row, 34) for row in block.rows] for block in blocks]
    left = max(map(text_width, labels)) + 0.14
    room, top, places, breaks = WIDTH - left - 0.14, 0.04, [], []
    for block, rows in zip(blocks, labels, strict=True):
        lines = ceil(len(block.titles) / min(4, max(int((room + _GAP) / (_NARROWEST + _GAP)), 1)))
        across = ceil(len(block.titles) / lines)
        width = (room + _GAP) / across - _GAP
        height = max(len(rows) * max(text_height(rows) + 0.02, 0.17), 0.3)
        for start in range(0, len(block.titles), across):
            titles = [wrap(title, int(width * 13.5), 4) for title in block.titles[start : start + across]]
            top += text_height(titles) + 0.06 if any(titles) else 0
            for i, title in enumerate(titles):
                places.append((left + i * (width + _GAP), top, width, height, title, [""] * len(rows) if i else rows))
            top += height + _TICKS
            breaks.append(top - 0.04)
    figure, panels = new_figure(WIDTH, top + 0.14 + footer), []
    figure.breaks = breaks
    for x, y, width, height, title, rows in places:
        panels.append(add_axes(figure, x, y, width, height))
        label_rows(panels[-1], rows)
        write(figure, x + width / 2, y - 0.04, title, va="bottom", fontweight="bold", size=FONT - 0.5)
    write(figure, left + room / 2, top + 0.01, axis_label)
    return figure, panels


def set_range(axes: Axes, low: float, high: float, bins: int = 4, whole: bool = False) -> None:
    """The horizontal range, with a little air and faint guides."""
    low, high = (low, high) if high > low else (low - 0.5, high + 0.5)
    air = (high - low) * 0.05
    ticks = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    ticks = [tick for tick in ticks if low - air <= tick <= high + air]
    axes.set_xticks(ticks, [number(tick) for tick in ticks])
    axes.set_xlim(low - air, high + air)
    rules(axes, ticks, color=FAINT, linewidth=0.5)


def number(value: float) -> str:
    return f"{round(value, 10) + 0.0:g}".replace("-", "−")


def rules(axes: Axes, places: Sequence[float], zorder: int = 0, **style: Any) -> None:
    x = np.repeat(places, 3)
    axes.plot(
        x,
        np.resize([0, 1, np.nan], len(x)),
        transform=axes.get_xaxis_transform(),
        scalex=False,
        scaley=False,
        zorder=zorder,
        **style,
    )


def zero_line(axes: Axes) -> None:
    rules(axes, [0], color=GREY, linewidth=0.8)


def dots(axes: Axes, rows: Any, value: Any, low: Any, high: Any, colours: Any, filled: Any = True) -> None:
    """Estimates with their intervals. Open dots are for those that are not significant."""
    rows = np.asarray(rows)
    colours = np.broadcast_to(np.array(colours, object), rows.shape)
    faces = np.where(filled, colours, "white")
    axes.hlines(rows, np.asarray(low), np.asarray(high), colors=list(colours), linewidth=1.1)
    axes.scatter(
        np.asarray(value), rows, s=15, facecolors=list(faces), edgecolors=list(colours), linewidths=0.9, zorder=3
    )
