"""A knowledge graph: triples of entities, and the entity of each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.errors import InputError, listing
from analysis.offline.ratings import Ratings
from analysis.offline.tables import required
from analysis.readers.datasets import read_dataset
from analysis.readers.keys import identifiers
from analysis.readers.roles import is_role
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, stack


@dataclass(frozen=True, eq=False)
class Graph:
    """Triple n says that entity `head[n]` stands in `relation[n]` to entity `tail[n]`.

    Entities 0, 1, 2, ... are the items of the ratings, whether or not a triple has them. All others follow.
    """

    head: np.ndarray
    relation: np.ndarray
    tail: np.ndarray
    entities: int  # how many there are
    linked: np.ndarray  # for each item, whether a triple has it
    sources: tuple[Source, ...] = ()


def read_graph(path: Path, ratings: Ratings, item_map: Path | None = None) -> Graph:
    """Read a table of head, relation and tail, and number its entities to agree with the ratings' items.

    `item_map` is a table of items and their entities. Without it, one that lies beside the graph is used. Without
    that too, the graph must name the items as the ratings do.
    """
    (head, relation, tail), graph_source = _read_columns(path, ("head", "relation", "tail"))
    sources = [graph_source]
    item_map = item_map or _item_map_beside(path)
    if item_map:
        (item, entity), map_source = _read_columns(item_map, ("item", "entity"))
        sources.append(map_source)
    else:
        item = entity = stack([head, tail])

    codes, entity_names = identifiers(stack([head, tail, entity]))
    triples = len(head.codes)
    head_codes, tail_codes, mapped_codes = np.split(codes, [triples, 2 * triples])
    mapped_items = ratings.numbers("item", item)
    usable = (mapped_items >= 0) & np.isin(mapped_codes, codes[: 2 * triples])
    if not usable.any():
        raise InputError(
            f"No rated item is an entity of {path.name}: the ratings have {listing(ratings.items, 3)}, and "
            f"{sources[-1].name} has {listing(item.counts, 3)}. Name a table of items and entities with `item_map`."
        )

    n_items = len(ratings.items)
    number = np.full(len(entity_names), -1)
    number[mapped_codes[usable]] = mapped_items[usable]
    other_entities = np.flatnonzero(number < 0)
    number[other_entities] = n_items + np.arange(len(other_entities))
    relation_codes, _ = identifiers(relation)
    return Graph(
        head=number[head_codes],
        relation=relation_codes,
        tail=number[tail_codes],
        entities=n_items + len(other_entities),
        linked=np.isin(np.arange(n_items), mapped_items[usable]),
        sources=tuple(sources),
    )


def _item_map_beside(path: Path) -> Path | None:
    """Look for the item map under the names that RecBole and RippleNet's authors give it."""
    for name in (f"{path.stem}.link", "item_index2entity_id.txt"):
        if path.with_name(name).is_file():
            return path.with_name(name)
    return None


def _read_columns(path: Path, roles: Sequence[str]) -> tuple[list[Column], Source]:
    """Read the column of each role. In a file without a header, they stand in the order of the roles."""

    def names_if_no_header(first_row: list[str]) -> Sequence[str]:
        too_short = sum(bool(cell) for cell in first_row) < len(roles)
        names = [cell.partition(":")[0] for cell in first_row]  # RecBole writes name:type
        is_header = any(is_role(name, role) for name in names for role in roles)
        return () if too_short or is_header else roles

    parts = list(read_dataset(path, names_if_no_header))
    columns = [stack([required(part, role) for part in parts]) for role in roles]
    rows = sum(len(part) for part in parts)
    return columns, source_of(parts[0], path, rows)
