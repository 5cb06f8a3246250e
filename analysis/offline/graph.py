"""A knowledge graph: triples of entities, and the entity of each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.errors import InputError, listing
from analysis.offline.ratings import Ratings, required
from analysis.readers.datasets import read_dataset
from analysis.readers.keys import identifiers
from analysis.readers.roles import is_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, stack

_MAPS = ("{stem}.link", "item_index2entity_id.txt")


@dataclass(frozen=True, eq=False)
class Graph:
    """Entities 0, 1, 2, ... are the items of the ratings, whether or not a triple has them."""

    head: np.ndarray
    relation: np.ndarray
    tail: np.ndarray
    entities: int
    linked: np.ndarray  # whether each item is in the item map
    sources: tuple[Source, ...] = ()


def _columns(path: Path, roles: Sequence[str]) -> tuple[list[Column], Source]:
    def unnamed(cells: list[str]) -> Sequence[str]:
        return (
            ()
            if sum(map(bool, cells)) < len(roles) or any(is_role(c.partition(":")[0], r) for c in cells for r in roles)
            else roles
        )

    parts = list(read_dataset(path, unnamed))
    columns = [stack([required(part, role) for part in parts]) for role in roles]
    return columns, source_of(parts[0], path, sum(map(len, parts)))


def read_graph(path: Path, ratings: Ratings, item_map: Path | None = None) -> Graph:
    """Without an item map, one beside the graph is used. Without that, the graph must name items as the ratings do."""
    (head, relation, tail), source = _columns(path, ("head", "relation", "tail"))
    beside = (path.with_name(name.format(stem=path.stem)) for name in _MAPS)
    item, entity, sources = stack([head, tail]), stack([head, tail]), [source]
    if item_map := item_map or next((other for other in beside if other.is_file()), None):
        (item, entity), source = _columns(item_map, ("item", "entity"))
        sources.append(source)
    codes, names = identifiers(stack([head, tail, entity]))
    ends, mapped, items = codes[: 2 * len(head.codes)], codes[2 * len(head.codes) :], ratings.numbers("item", item)
    known = (items >= 0) & np.isin(mapped, ends)
    if not known.any():
        raise InputError(
            f"No rated item is an entity of {path.name}: the ratings have {listing(ratings.items, 3)}, and "
            f"{sources[-1].name} has {listing(item.counts, 3)}. Name a table of items and entities with --item-map."
        )
    number = np.full(len(names), -1)
    number[mapped[known]] = items[known]
    others = np.flatnonzero(number < 0)
    number[others] = len(ratings.items) + np.arange(len(others))
    heads, tails = number[ends].reshape(2, -1)
    linked = np.isin(np.arange(len(ratings.items)), items[known])
    return Graph(heads, identifiers(relation)[0], tails, len(ratings.items) + len(others), linked, tuple(sources))
