"""The path diagram: boxes for observed variables, rounded ones for latent variables with their loadings below."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from analysis.figures.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    WIDTH,
    Figure,
    add_axes,
    add_legend,
    font,
    new_figure,
    text_height,
    text_width,
    wrap,
)
from analysis.figures.layers import Edge, arrange, stack

_SMALL = 6.8  # a font size
_MANY = 10  # boxes


@dataclass(frozen=True)
class _Box:
    title: str
    below: str
    latent: bool

    @property
    def height(self) -> float:
        return text_height([self.title]) + 0.18

    @property
    def width(self) -> float:
        return max(text_width([self.title]) + 0.26, text_width([self.below], _SMALL), 0.7)

    @property
    def room(self) -> float:
        return self.height + (text_height([self.below], _SMALL) + 0.05 if self.below else 0)


def _short(value: float) -> str:
    """Two decimals, without the leading zero."""
    if np.isnan(value):
        return "–"
    text = f"{round(value, 2) + 0.0:.2f}".replace("-", "−")
    return text.replace("0.", ".", 1) if abs(value) < 1 else text


def _p(row: Any) -> float:
    """For a path, the p behind its claim, so that the diagram claims what the text does."""
    return row.p_claim_holm if row.op == "~" else row.p


def _label(row: Any) -> str:
    stars = sum(_p(row) < level for level in (0.05, 0.01, 0.001))
    return _short(row.std) + "*" * stars


def _graph(
    table: pd.DataFrame, r2: pd.DataFrame, labels: Mapping[str, str]
) -> tuple[dict[str, _Box], dict[Edge, Any], list[Any]]:
    """The boxes, the rows of the arrows, and the rows of the covariances. Adjusting terms are not drawn."""
    latent = list(table["lhs"][table["op"] == "=~"].unique())
    table = table[table["kind"] != "product term"]
    loadings = table[table["op"] == "=~"]
    regressions = table[(table["op"] == "~") & (table["kind"] != "adjustment")]
    linked = table[(table["op"] == "~~") & (table["lhs"] != table["rhs"]) & (table["se"] != 0)]
    nodes = list(dict.fromkeys([*latent, *regressions["rhs"], *regressions["lhs"]]))
    nodes += [n for n in dict.fromkeys([*linked["lhs"], *linked["rhs"]]) if n not in {*nodes, *loadings["rhs"]}]
    explained = dict(zip(r2["variable"], r2["r2"], strict=True))
    products = {name for name in regressions["rhs"][regressions["kind"] == "product"] if name.count(":") == 1}

    # Many predictors of one outcome leave room across and need it downwards.
    letters = 48 if len(nodes) > _MANY and regressions["lhs"].nunique() == 1 else 20
    boxes = {}
    for node in nodes or list(table.loc[table["op"] != ":=", "lhs"].unique()):
        items = loadings[(loadings["lhs"] == node) & ~loadings["rhs"].isin(nodes)]
        below = "\n".join(
            f"{wrap(labels.get(row.rhs, row.rhs), 20, 1)}  {_short(row.std)}" for row in items.itertuples()
        )
        label = node.replace(":", " × ") if node in products else labels.get(node, node)
        title = wrap(label, letters, 3)
        if node in explained:
            title = f"{wrap(label, 20, 3)}\nR² = {_short(explained[node])}"
        boxes[node] = _Box(title, below, node in latent)
    edges = {(row.rhs, row.lhs): row for row in regressions.itertuples()}
    edges |= {(row.lhs, row.rhs): row for row in loadings.itertuples() if row.rhs in boxes}
    return boxes, edges, [row for row in linked.itertuples() if row.lhs in boxes and row.rhs in boxes]


def _curve(points: list[tuple[float, float]]) -> np.ndarray:
    """Through the points, level at each."""
    t = np.linspace(0, 1, 30)
    ease = t * t * (3 - 2 * t)
    return np.vstack(
        [np.column_stack([a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * ease]) for a, b in pairwise(points)]
    )


def _label_place(curve: np.ndarray, others: np.ndarray, taken: list[np.ndarray]) -> np.ndarray:
    """The point of a curve that is clearest of other curves and of the labels placed so far."""
    inner = curve[(curve[:, 0] > curve[:, 0].min() + 0.27) & (curve[:, 0] < curve[:, 0].max() - 0.33)]
    inner = inner if len(inner) else curve[[len(curve) // 2]]

    def clearance(points: Any, most: float) -> np.ndarray:
        gaps = np.abs(inner[:, None] - np.reshape(points, (-1, 2))) / (0.22, 0.07)
        return gaps.max(axis=2).min(axis=1, initial=most)

    central = -np.abs(np.linspace(-1, 1, len(inner)))
    return inner[np.argmax(4 * clearance(taken, 2.1) + clearance(others, 1.6) + 0.05 * central)]


def _arrows(axes: Axes, curves: dict[Edge, np.ndarray], edges: dict[Edge, Any]) -> None:
    taken: list[np.ndarray] = []
    for edge, curve in curves.items():
        row = edges[edge]
        clear = _p(row) < 0.05
        colour = (BLUE if row.std > 0 else ORANGE) if clear else GREY
        width = 0.7 + 2.4 * min(abs(np.nan_to_num(row.std)), 1) * clear
        side = np.sign(curve[-1, 0] - curve[0, 0])
        axes.plot(
            *curve.T, color=colour, linewidth=width, linestyle="-" if clear else (0, (3, 2)), solid_capstyle="butt"
        )
        axes.fill(
            curve[-1, 0] + side * np.array([0, 0.085, 0]),
            curve[-1, 1] + np.array([-0.035, 0, 0.035]),
            color=colour,
            linewidth=0,
        )
        others = np.vstack([np.empty((0, 2)), *(other[::2] for key, other in curves.items() if key != edge)])
        taken.append(_label_place(curve, others, taken))
        patch = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
        axes.text(
            taken[-1][0],
            taken[-1][1],
            _label(row),
            ha="center",
            va="center",
            bbox=patch,
            zorder=5,
            **font(7.2, color=INK if clear else "#666666"),
        )


def path_diagram(table: pd.DataFrame, r2: pd.DataFrame, labels: Mapping[str, str]) -> Figure:
    """Arrows carry standardised estimates."""
    boxes, edges, covariances = _graph(table, r2, labels)
    columns, routes = arrange(list(boxes), list(edges))
    entering = {node: sum(route[-1] == node for route in routes.values()) for node in boxes}
    heights = {node: max(box.height, 0.085 * entering[node] + 0.08) for node, box in boxes.items()}
    rooms: dict[Hashable, float] = {point: 0.24 for column in columns for point in column}
    air = 0.24 if max(map(len, columns)) <= _MANY else 0.08
    rooms.update({node: box.room - box.height + heights[node] + air for node, box in boxes.items()})
    tops, total = stack(columns, rooms)
    widths = [max((boxes[node].width for node in column if node in boxes), default=0.7) for column in columns]
    margin = 0.75 if covariances else 0.08
    gap = float(np.clip((WIDTH - sum(widths) - margin - 0.08) / max(len(columns) - 1, 1), 0.85, 2.6))
    lefts = np.cumsum([margin, *(width + gap for width in widths)])
    width = max(lefts[-1] - gap + (0.75 if covariances else 0.08), 4.6)
    lefts += (width - (lefts[-1] - gap + margin)) / 2
    figure = new_figure(width, total + 0.32)
    axes = add_axes(figure, 0, 0, width, total)
    axes.set(xlim=(0, width), ylim=(total, 0), autoscale_on=False)
    axes.set_axis_off()

    span = {node: (lefts[d], lefts[d] + widths[d]) for d, column in enumerate(columns) for node in column}
    middle = {node: top + ((air + heights[node]) / 2 if node in boxes else 0.12) for node, top in tops.items()}
    for node, box in boxes.items():
        (left, right), y, half = span[node], middle[node], heights[node] / 2
        shape = f"round,pad=0,rounding_size={0.15 if box.latent else 0.015}"
        face = "#e8f1f8" if box.latent else "#eeeeee"
        axes.add_patch(
            FancyBboxPatch(
                (left, y - half), right - left, 2 * half, shape, facecolor=face, edgecolor=INK, linewidth=0.7, zorder=4
            )
        )
        axes.text((left + right) / 2, y, box.title, ha="center", va="center", zorder=5, **font())
        axes.text(
            (left + right) / 2, y + half + 0.05, box.below, ha="center", va="top", **font(_SMALL, color="#555555")
        )

    curves = {}
    for edge, route in routes.items():
        # Arrows into one box land one below another, in the order in which they come.
        rivals = sorted((e for e, r in routes.items() if r[-1] == route[-1]), key=lambda e: middle[routes[e][-2]])
        landing = middle[route[-1]] + 0.085 * (rivals.index(edge) - (len(rivals) - 1) / 2)
        forward = route[0] == edge[0]
        start = span[route[0]][1] + 0.085 * (not forward), middle[route[0]] + 0.09 * (not forward)
        way = [(x, middle[point]) for point in route[1:-1] for x in span[point]]
        curves[edge] = _curve([start, *way, (span[route[-1]][0] - 0.085 * forward, landing)])[:: 1 if forward else -1]
    _arrows(axes, curves, edges)
    for row in covariances:
        if span[row.lhs] == span[row.rhs] and span[row.lhs][0] in (lefts[0], lefts[-2]):
            _covariance(
                axes,
                row,
                span[row.lhs],
                sorted([middle[row.lhs], middle[row.rhs]]),
                span[row.lhs][0] == lefts[0],
                total,
            )

    styles = [(BLUE, "-"), (ORANGE, "-"), (GREY, (0, (3, 2)))]
    handles = [Line2D([], [], color=colour, linestyle=dashes, linewidth=1.3) for colour, dashes in styles]  # type: ignore[arg-type]
    add_legend(figure, handles, ["Positive", "Negative", "Not established"], 3)
    return figure


def _covariance(
    axes: Axes, row: Any, span: tuple[float, float], ends: list[float], on_left: bool, total: float
) -> None:
    """A two-headed arc beside the first or last column."""
    x, side, length = span[0 if on_left else 1], -1 if on_left else 1, ends[1] - ends[0]
    bulge = 0.2 + 0.35 * length / total
    style = f"arc3,rad={-side * 2 * bulge / length}"
    axes.add_patch(
        FancyArrowPatch(
            (x, ends[0]),
            (x, ends[1]),
            arrowstyle="<|-|>",
            connectionstyle=style,
            mutation_scale=6,
            color=GREY,
            linewidth=0.7,
        )
    )
    patch = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    axes.text(x + side * bulge, sum(ends) / 2, _label(row), ha="center", va="center", bbox=patch, **font(_SMALL))
