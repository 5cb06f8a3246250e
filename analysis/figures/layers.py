"""Arrange a directed graph in columns, so that arrows run left to right and pass no box.

This is a short form of the layered drawing of Sugiyama, Tagawa and Toda (1981). Each node gets a column, long edges get
way points, and each column is ordered by the mean place of what leads into it.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

Edge = tuple[str, str]  # from its source to its target
Column = list[Hashable]  # nodes and way points, from the top
Routes = dict[Edge, list[Hashable]]  # the nodes and way points along each edge, left to right


class Arrangement(NamedTuple):
    columns: list[Column]  # from left to right
    routes: Routes


class Stacked(NamedTuple):
    tops: dict[Hashable, float]  # of each node and way point
    height: float  # of the tallest column


def _depths(nodes: Sequence[str], edges: Sequence[Edge]) -> dict[str, int]:
    """The length of the longest chain of arrows into each node.

    A node is placed once all its sources are. In a loop none is ready, so the one that waits for the fewest goes first.
    """
    sources = {node: [source for source, target in edges if target == node] for node in nodes}
    depth: dict[str, int] = {}

    def unplaced_sources(node: str) -> int:
        return sum(source not in depth for source in sources[node])

    waiting = list(nodes)
    while waiting:
        node = min(waiting, key=unplaced_sources)
        waiting.remove(node)
        depth[node] = max((depth[source] + 1 for source in sources[node] if source in depth), default=0)
    return depth


def _ordered_by(left: Column, column: Column, routes: Routes) -> Column:
    """Order a column by the mean place of each point's neighbours to the left, so that few edges cross."""
    place = {point: index for index, point in enumerate(left)}
    neighbours: dict[Hashable, list[int]] = {point: [] for point in column}
    for route in routes.values():
        for start, end in pairwise(route):
            if start in place and end in neighbours:
                neighbours[end].append(place[start])
    return sorted(column, key=lambda point: mean(neighbours[point]))


def arrange(nodes: Sequence[str], edges: Sequence[Edge]) -> Arrangement:
    """Put the nodes in columns. An edge gets a way point in each column that it crosses."""
    depth = _depths(nodes, edges)
    columns: list[Column] = [[] for _ in range(max(depth.values()) + 1)]
    for node in nodes:
        columns[depth[node]].append(node)

    routes: Routes = {}
    for edge in edges:
        first, last = sorted(edge, key=lambda node: depth[node])
        way_points = []
        for crossed in range(depth[first] + 1, depth[last]):
            way_point = (edge, crossed)
            way_points.append(way_point)
            columns[crossed].append(way_point)
        routes[edge] = [first, *way_points, last]

    for index in range(1, len(columns)):
        columns[index] = _ordered_by(columns[index - 1], columns[index], routes)
    return Arrangement(columns, routes)


def stack(columns: Sequence[Column], heights: Mapping[Hashable, float]) -> Stacked:
    """Spread every column evenly over the height of the tallest."""
    column_heights = [sum(heights[point] for point in column) for column in columns]
    tallest = max(column_heights)
    tops = {}
    for column, column_height in zip(columns, column_heights, strict=True):
        spacing = (tallest - column_height) / len(column)
        top = spacing / 2
        for point in column:
            tops[point] = top
            top += heights[point] + spacing
    return Stacked(tops, tallest)
