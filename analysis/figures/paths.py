"""The path diagram: boxes for observed variables, and rounded ones for latent variables with their loadings below.

The axes count in ems from the top left corner.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from analysis.figures.colours import palette
from analysis.figures.frame import WIDTH, Legend, Row, Target, make_frame
from analysis.figures.layers import Edge, Routes, arrange, stack
from analysis.figures.path_graph import MANY, SMALL, Box, Graph, Link, path_graph
from analysis.figures.text import inches

_HEAD = 0.77  # the length of an arrow's head, and the distance between two heads
_WAY_POINT = 2.2  # the height that an arrow takes where it passes a column
_LABEL_HALF_SIZE = (2.0, 0.63)
_DASHES = (0, (3, 2))


@dataclass(frozen=True)
class _Place:
    """Of a box, or of an arrow's way through a column."""

    left: float
    right: float
    middle: float  # vertically
    height: float
    column: int


@dataclass(frozen=True)
class _Plan:
    places: dict[Hashable, _Place]
    routes: Routes
    columns: int
    width: float
    height: float


def _plan(graph: Graph) -> _Plan:
    boxes = graph.boxes
    columns, routes = arrange(list(boxes), list(graph.arrows))
    spacing = 2.2 if max(map(len, columns)) <= MANY else 0.7
    heights: dict[Hashable, float] = {point: 0 for column in columns for point in column}
    rooms: dict[Hashable, float] = dict.fromkeys(heights, _WAY_POINT)
    for node, box in boxes.items():
        entering = sum(route[-1] == node for route in routes.values())
        heights[node] = max(box.height, _HEAD * (entering + 1))
        rooms[node] = heights[node] + box.loadings_height + spacing
    tops, height = stack(columns, rooms)

    widths = [max((boxes[node].width for node in column if node in boxes), default=6.3) for column in columns]
    margin = 7 if graph.covariances else 0.5
    gaps = len(columns) - 1
    gap = float(np.clip((WIDTH - 1 - sum(widths) - 2 * margin) / max(gaps, 1), 8, 23))
    used = sum(widths) + gap * gaps
    width = max(used + 2 * margin, 40)

    places: dict[Hashable, _Place] = {}
    left = (width - used) / 2
    for index, column in enumerate(columns):
        for member in column:
            middle = tops[member] + (heights[member] + spacing if member in boxes else _WAY_POINT) / 2
            places[member] = _Place(left, left + widths[index], middle, heights[member], index)
        left += widths[index] + gap
    return _Plan(places, routes, len(columns), width, height)


def _curve(plan: _Plan, edge: Edge) -> np.ndarray:
    """The points of an arrow from its tail to the base of its head. It is level at each column."""
    route = plan.routes[edge]
    first = plan.places[route[0]]
    last = plan.places[route[-1]]
    # Arrows into one box land one below another, in the order in which they come.
    rivals = [other for other, way in plan.routes.items() if way[-1] == route[-1]]
    rivals.sort(key=lambda other: plan.places[plan.routes[other][-2]].middle)
    landing = last.middle + _HEAD * (rivals.index(edge) - (len(rivals) - 1) / 2)

    way_points = []
    for point in route[1:-1]:
        place = plan.places[point]
        way_points += [(place.left, place.middle), (place.right, place.middle)]
    runs_rightwards = route[0] == edge[0]
    if runs_rightwards:
        corners = [(first.right, first.middle), *way_points, (last.left - _HEAD, landing)]
    else:
        corners = [(last.left, landing), *way_points[::-1], (first.right + _HEAD, first.middle + _HEAD)]

    along = np.linspace(0, 1, 30)
    eased = along**2 * (3 - 2 * along)
    pieces = []
    for (x0, y0), (x1, y1) in pairwise(corners):
        pieces.append(np.column_stack([x0 + (x1 - x0) * along, y0 + (y1 - y0) * eased]))
    return np.vstack(pieces)


def _label_place(curve: np.ndarray, other_curves: np.ndarray, other_labels: list[np.ndarray]) -> np.ndarray:
    """The point of a curve that is clearest of the other curves and of the labels placed so far."""
    x = curve[:, 0]
    candidates = curve[(x > x.min() + 2.4) & (x < x.max() - 3)]
    if not len(candidates):
        return curve[len(curve) // 2]

    def clearance(points: Any, enough: float) -> np.ndarray:
        distances = np.abs(candidates[:, None] - np.reshape(points, (-1, 2))) / _LABEL_HALF_SIZE
        return distances.max(axis=2).min(axis=1, initial=enough)

    off_centre = np.abs(np.linspace(-1, 1, len(candidates)))
    return candidates[np.argmax(4 * clearance(other_labels, 2.1) + clearance(other_curves, 1.6) - 0.05 * off_centre)]


def _write_label(ax: Axes, x: float, y: float, link: Link) -> None:
    colours = palette()
    patch = {"facecolor": colours.paper, "edgecolor": "none", "pad": 1.3}
    colour = colours.ink if link.claimed else colours.tint(0.7)
    size = SMALL * rcParams["font.size"]
    ax.text(x, y, link.label, ha="center", va="center", fontsize=size, color=colour, bbox=patch, zorder=5)


def _draw_arrows(ax: Axes, arrows: Mapping[Edge, Link], plan: _Plan) -> None:
    """A claimed path is solid, coloured by its sign and wider the stronger it is."""
    colours = palette()
    curves = {edge: _curve(plan, edge) for edge in arrows}
    label_places: list[np.ndarray] = []
    for edge, link in arrows.items():
        curve = curves[edge]
        if link.claimed:
            colour = colours.main if link.std > 0 else colours.opposite
            width = 0.7 + 2.4 * min(abs(np.nan_to_num(link.std)), 1)
            ax.plot(*curve.T, color=colour, linewidth=width, solid_capstyle="butt")
        else:
            colour = colours.grey
            ax.plot(*curve.T, color=colour, linewidth=0.7, linestyle=_DASHES)
        x, y = curve[-1]
        tip = x + _HEAD * np.sign(x - curve[0, 0])
        ax.fill([x, tip, x], [y - 0.32, y, y + 0.32], color=colour, linewidth=0)

        others = np.vstack([np.empty((0, 2)), *(other[::2] for key, other in curves.items() if key != edge)])
        label_places.append(_label_place(curve, others, label_places))
        x, y = label_places[-1]
        _write_label(ax, x, y, link)


def _draw_box(ax: Axes, box: Box, place: _Place) -> None:
    colours = palette()
    outline = FancyBboxPatch(
        (place.left, place.middle - place.height / 2),
        place.right - place.left,
        place.height,
        f"round,pad=0,rounding_size={1.35 if box.latent else 0.14}",
        facecolor=colours.tint(0.1, colours.main) if box.latent else colours.faint,
        edgecolor=colours.ink,
        linewidth=0.7,
        zorder=4,
    )
    ax.add_patch(outline)
    centre = (place.left + place.right) / 2
    ax.text(centre, place.middle, box.title, ha="center", va="center", zorder=5)
    if box.loadings:
        below = place.middle + place.height / 2 + 0.45
        size = SMALL * rcParams["font.size"]
        ax.text(centre, below, box.loadings, ha="center", va="top", fontsize=size, color=colours.tint(0.77))


def _draw_covariance(ax: Axes, link: Link, one: _Place, other: _Place, plan: _Plan) -> None:
    """A two-headed arc beside the first or the last column. Elsewhere there is no room for one."""
    if one.column != other.column or one.column not in (0, plan.columns - 1):
        return
    x = one.left if one.column == 0 else one.right
    top, bottom = sorted([one.middle, other.middle])
    bulge = 1.8 + 3.2 * (bottom - top) / plan.height
    if one.column == 0:
        bulge = -bulge
    arc = FancyArrowPatch(
        (x, top),
        (x, bottom),
        arrowstyle="<|-|>",
        connectionstyle=f"arc3,rad={-2 * bulge / (bottom - top)}",
        mutation_scale=6,
        color=palette().grey,
        linewidth=0.7,
    )
    ax.add_patch(arc)
    _write_label(ax, x + bulge, (top + bottom) / 2, link)


def _legend() -> Legend:
    colours = palette()
    handles = [
        Line2D([], [], color=colours.main),
        Line2D([], [], color=colours.opposite),
        Line2D([], [], color=colours.grey, linestyle=_DASHES),
    ]
    return Legend(handles, ["Positive", "Negative", "Not established"])


def _shrink_text_to_fit(ax: Axes, plan: _Plan) -> None:
    """In axes that are smaller than the diagram, the text shrinks with the boxes."""
    extent = ax.get_window_extent()
    em = inches(1) * ax.figure.dpi  # in pixels
    scale = min(extent.width / em / plan.width, extent.height / em / plan.height, 1)
    for text in ax.texts:
        text.set_fontsize(scale * float(text.get_fontsize()))


def path_diagram(table: pd.DataFrame, r2: pd.DataFrame, labels: Mapping[str, str], ax: Target = None) -> Figure:
    """Arrows carry standardised estimates."""
    graph = path_graph(table, r2, labels)
    plan = _plan(graph)
    legend = _legend()
    frame = make_frame(ax, plan.width + 0.8, [Row(1, plan.height, 0.8)], legend.height(plan.width))
    axes = frame.ax
    axes.set(xlim=(0, plan.width), ylim=(plan.height, 0))
    axes.set_axis_off()

    for node, box in graph.boxes.items():
        _draw_box(axes, box, plan.places[node])
    _draw_arrows(axes, graph.arrows, plan)
    for (one, other), link in graph.covariances.items():
        _draw_covariance(axes, link, plan.places[one], plan.places[other], plan)
    if frame.is_new:
        frame.add_legend(legend)
    else:
        axes.legend(
            legend.handles, legend.labels, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, fontsize="small"
        )
        _shrink_text_to_fit(axes, plan)
    return frame.finish()
