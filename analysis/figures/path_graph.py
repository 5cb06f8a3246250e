"""What a path diagram shows: its boxes, arrows and covariances, with their texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.figures.layers import Edge
from analysis.figures.measures import predictor_label
from analysis.figures.text import coefficient, text_height, text_width, word_width, wrap

SMALL = 0.85  # the size of the loadings and of the arrows' labels
MANY = 10  # boxes


@dataclass(frozen=True)
class Box:
    title: str
    loadings: str  # a line for each item, which goes below the box
    latent: bool

    @property
    def height(self) -> float:
        return text_height([self.title]) + 1.6

    @property
    def width(self) -> float:
        return max(text_width([self.title]) + 2.3, SMALL * text_width([self.loadings]), 6.3)

    @property
    def loadings_height(self) -> float:
        return SMALL * text_height([self.loadings]) + 0.45 if self.loadings else 0


@dataclass(frozen=True)
class Link:
    """An arrow or a covariance."""

    std: float  # its standardised estimate
    p: float

    @property
    def claimed(self) -> bool:
        return self.p < 0.05

    @property
    def label(self) -> str:
        stars = sum(self.p < level for level in (0.05, 0.01, 0.001))
        return _estimate(self.std) + "*" * stars


@dataclass(frozen=True)
class Graph:
    boxes: dict[str, Box]
    arrows: dict[Edge, Link]
    covariances: dict[Edge, Link]


def _estimate(value: float) -> str:
    return "–" if np.isnan(value) else coefficient(value)


def _link(row: Any) -> Link:
    """A path has the p behind its claim, so that the diagram claims what the text does."""
    return Link(row.std, row.p_claim_holm if row.op == "~" else row.p)


def _wrapped(name: str, width: float) -> str:
    """A box widens for a long word, and for a name that would take more than about four lines."""
    return wrap(name, max(width, min(word_width([name]), 2 * width), text_width([name]) / 4))


def _nodes(table: pd.DataFrame, latent: list[str], regressions: pd.DataFrame, linked: pd.DataFrame) -> list[str]:
    """The variables that get a box. Items get one only if they are also in a regression."""
    nodes = list(dict.fromkeys([*latent, *regressions["rhs"], *regressions["lhs"]]))
    items = set(table.loc[table["op"] == "=~", "rhs"])
    for name in [*linked["lhs"], *linked["rhs"]]:
        if name not in nodes and name not in items:
            nodes.append(name)
    return nodes or list(table.loc[table["op"] != ":=", "lhs"].unique())


def path_graph(table: pd.DataFrame, r2: pd.DataFrame, labels: Mapping[str, str]) -> Graph:
    """The graph of a table of parameters. Adjusting terms and the indicators of products are not in it."""
    latent = list(table["lhs"][table["op"] == "=~"].unique())
    table = table[table["kind"] != "product term"]
    loadings = table[table["op"] == "=~"]
    regressions = table[(table["op"] == "~") & (table["kind"] != "adjustment")]
    linked = table[(table["op"] == "~~") & (table["lhs"] != table["rhs"]) & (table["se"] != 0)]
    nodes = _nodes(table, latent, regressions, linked)
    explained = dict(zip(r2["variable"], r2["r2"], strict=True))
    products = {name for name in regressions["rhs"][regressions["kind"] == "product"] if name.count(":") == 1}

    # Many predictors of one outcome leave room across and need it downwards.
    predictor_width = 27 if len(nodes) > MANY and regressions["lhs"].nunique() == 1 else 11
    predictors = {row.rhs: predictor_label(row, labels) for row in regressions.itertuples()}
    boxes = {}
    for node in nodes:
        name = predictors.get(node) or labels.get(node, node)
        if node in products:
            name = name.replace(":", " × ")
        if node in explained:
            title = f"{_wrapped(name, 11)}\nR² = {_estimate(explained[node])}"
        else:
            title = _wrapped(name, predictor_width)
        items = loadings[(loadings["lhs"] == node) & ~loadings["rhs"].isin(nodes)]
        lines = [f"{_wrapped(labels.get(row.rhs, row.rhs), 14)}  {_estimate(row.std)}" for row in items.itertuples()]
        boxes[node] = Box(title, "\n".join(lines), node in latent)

    arrows = {(row.rhs, row.lhs): _link(row) for row in regressions.itertuples()}
    arrows |= {(row.lhs, row.rhs): _link(row) for row in loadings.itertuples() if row.rhs in boxes}
    covariances = {(row.lhs, row.rhs): _link(row) for row in linked.itertuples() if {row.lhs, row.rhs} <= set(boxes)}
    return Graph(boxes, arrows, covariances)
