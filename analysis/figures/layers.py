"""Arrange a directed graph in columns, so that arrows run left to right and pass no box."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise

import numpy as np

Edge = tuple[str, str]
Routes = dict[Edge, list[Hashable]]  # the nodes and way points along each edge, left to right


def _depths(nodes: Sequence[str], edges: Sequence[Edge]) -> dict[str, int]:
    """The longest chain of arrows into each node. A loop is cut at the node with the fewest left."""
    depth: dict[str, int] = {}
    while waiting := [node for node in nodes if node not in depth]:
        node = min(waiting, key=lambda n: sum(b == n and a not in depth for a, b in edges))
        depth[node] = max((depth[a] + 1 for a, b in edges if b == node and a in depth), default=0)
    return depth


def arrange(nodes: Sequence[str], edges: Sequence[Edge]) -> tuple[list[list[Hashable]], Routes]:
    """Columns from left to right, each from the top. An edge gets a way point in each column that it crosses."""
    depth = _depths(nodes, edges)
    columns: list[list[Hashable]] = [[n for n in nodes if depth[n] == d] for d in range(max(depth.values()) + 1)]
    routes: Routes = {}
    for edge in edges:
        first, last = sorted(edge, key=depth.__getitem__)
        routes[edge] = [first, *((edge, d) for d in range(depth[first] + 1, depth[last])), last]
        for d, point in enumerate(routes[edge][1:-1], start=depth[first] + 1):
            columns[d].append(point)
    links = [link for route in routes.values() for link in pairwise(route)]
    for left, column in pairwise(columns):
        order = {node: i for i, node in enumerate(left)}
        column.sort(key=lambda node: np.mean([order[a] for a, b in links if b == node and a in order]))
    return columns, routes


def stack(
    columns: Sequence[Sequence[Hashable]], heights: Mapping[Hashable, float]
) -> tuple[dict[Hashable, float], float]:
    """The top of each node, with every column spread over the height of the tallest; and that height."""
    total = max(sum(heights[node] for node in column) for column in columns)
    tops = {}
    for column in columns:
        spare = (total - sum(heights[node] for node in column)) / len(column)
        y = spare / 2
        for node in column:
            tops[node], y = y, y + heights[node] + spare
    return tops, total
