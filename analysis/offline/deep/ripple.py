"""RippleNet (Wang et al., 2018): a user is the triples that ripple out from the items that they liked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.errors import InputError
from analysis.offline.deep.parts import unseen_items
from analysis.offline.deep.training import Deep, Loss
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings

_RUN = 32  # examples of one user that share a row of a batch, and so the work on that user's triples


def _draw(
    owner: np.ndarray, weight: np.ndarray, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each owner, evenly spaced draws from the units of its entries: the entry, and the unit within it."""
    total, ends = np.bincount(owner, weight, shape[0]), weight.cumsum()
    units = (
        (total.cumsum() - total)[:, None] + total[:, None] * (np.arange(shape[1]) + rng.random(shape)) / shape[1]
    ).astype(int)
    entry = np.searchsorted(ends, units, "right").clip(max=len(ends) - 1)
    return entry, np.where(total[:, None] > 0, units - (ends - weight)[entry], -1)


class _Network(nn.Module):
    def __init__(self, entities: int, relations: int, width: int) -> None:
        super().__init__()
        self.entity = nn.Embedding(entities, width)
        self.relation, self.transform = (
            nn.Parameter(torch.empty(relations, width, width)),
            nn.Linear(width, width, False),
        )
        for weights in (self.entity.weight, self.transform.weight, *self.relation.data):
            nn.init.xavier_uniform_(weights)

    def forward(self, ripples: torch.Tensor, items: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """`ripples` is users by hops by (head, relation, tail) by memories, and `items` is users (or 1) by candidates.

        Gives the logits, the mean plausibility of the triples, and the mean of their embeddings' squares.
        """
        heads, relations, tails = self.entity(ripples[:, :, 0]), ripples[:, :, 1], self.entity(ripples[:, :, 2])
        keys = torch.einsum(
            "...ij,...j->...i",
            functional.embedding(relations, self.relation.flatten(1)).unflatten(-1, self.relation.shape[1:]),
            heads,
        )
        item, total = self.entity(items), torch.zeros(())
        for hop in range(ripples.shape[1]):
            response = (item @ keys[:, hop].mT).softmax(dim=-1) @ tails[:, hop]
            item, total = self.transform(item + response), total + response
        plausibility = (keys * tails).sum(dim=-1).sigmoid().mean()
        squares = (heads.square() + tails.square()).sum(dim=-1) + self.relation.square().sum(dim=(1, 2))[relations]
        return (item * total).sum(dim=-1), plausibility, squares.mean()


@dataclass
class RippleNet(Deep):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "authors": {
            "epochs": 10,
            "patience": 10,
            "learning_rate": 0.02,
            "liked": 4,
            "redraw": False,
            "both_ways": False,
        }
    }
    epochs: PositiveInt = 60
    patience: PositiveInt = 8
    batch: PositiveInt = 1024
    learning_rate: PositiveFloat = 0.01
    width: PositiveInt = 16
    hops: PositiveInt = 2
    memories: PositiveInt = 32
    liked: float | None = None  # the lowest rating that is a positive; by default, every rating is one
    redraw: bool = True  # the negatives and the triples, for each epoch
    both_ways: bool = True  # add each triple's inverse, so that a ripple can reach other items
    graph_weight: NonNegativeFloat = 0.01
    penalty: NonNegativeFloat = 1e-7

    def check(self, ratings: Ratings, graph: Graph | None = None) -> None:
        super().check(ratings)
        if not graph:
            raise InputError("ripplenet needs a knowledge graph. Name its file with --graph.")
        if self.liked is not None and ratings.rating.max() < self.liked:
            raise InputError(f"ripplenet: no rating reaches liked={self.liked:g}. Lower that setting.")

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        assert graph
        triples, relations = [np.array([graph.head, graph.relation, graph.tail])], int(graph.relation.max()) + 1
        if self.both_ways:
            triples.append(np.array([graph.tail, graph.relation + relations, graph.head]))
        # A ripple stays at an entity that leads nowhere. One more such entity stands in for a user who liked nothing.
        stuck = np.setdiff1d(np.arange(graph.entities + 1), np.hstack(triples)[0])
        triples.append(np.array([stuck, np.full(len(stuck), 2 * relations), stuck]))
        self._triples = np.unique(np.hstack(triples), axis=1)
        self._starts = np.searchsorted(self._triples[0], np.arange(graph.entities + 2))
        return _Network(graph.entities + 1, 2 * relations + 1, self.width)

    def _positives(self) -> Ratings:
        return self.history if self.liked is None else self.history.take(self.history.rating >= self.liked)

    def _draw_ripples(self, rng: np.random.Generator) -> torch.Tensor:
        positives, hops = self._positives(), []
        owner, entity, shape = positives.user, positives.item, (len(positives.users), self.memories)
        for _ in range(self.hops):
            entry, unit = _draw(owner, np.diff(self._starts)[entity], shape, rng)
            hops.append(self._triples[:, np.where(unit < 0, -1, self._starts[entity[entry]] + unit)])
            owner, entity = np.repeat(np.arange(shape[0]), shape[1]), hops[-1][2].ravel()
        return self.tensor(np.array(hops).transpose(2, 0, 1, 3))

    def remember(self, history: Ratings) -> None:
        self.history = history
        self._ripples = self._draw_ripples(np.random.default_rng(self.seed))

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[Loss]:
        positives, draws = self._positives(), rng if self.redraw else np.random.default_rng(self.seed)
        ripples = self._draw_ripples(draws)
        pairs = np.stack([positives.item, unseen_items(self.history, positives.user, draws)], axis=1)
        # Each user's examples, shuffled, fill rows of a fixed length; the last row is padded with weight 0.
        rank, rows = positives.ranks(rng.random(len(positives))), -(-np.diff(positives.starts) // (_RUN // 2))
        row, place = (rows.cumsum() - rows)[positives.user] + rank // (_RUN // 2), rank % (_RUN // 2)
        items, signs = np.zeros((rows.sum(), _RUN // 2, 2), int), np.zeros((rows.sum(), _RUN // 2, 2))
        items[row, place], signs[row, place] = pairs, (1, -1)
        users = np.repeat(np.arange(len(rows)), rows)
        for some in np.array_split(rng.permutation(len(users)), min(-(-pairs.size // self.batch), len(users))):
            yield partial(
                self._loss,
                ripples[self.tensor(users[some])],
                *(self.tensor(x[some]).flatten(1) for x in (items, signs)),
            )

    def _loss(self, ripples: torch.Tensor, items: torch.Tensor, signs: torch.Tensor) -> torch.Tensor:
        logits, plausibility, squares = self.network(ripples, items)
        # The authors sum the squares over a batch's examples, hops and memories, and the plausibility over hops.
        graph = self.penalty * self.batch * self.memories * squares - self.graph_weight * plausibility
        return functional.softplus(-signs * logits)[signs != 0].mean() + self.hops * graph

    def predict(self, users: np.ndarray) -> torch.Tensor:
        items = self.tensor(np.arange(len(self.history.items)))[None]
        return torch.cat([self.network(some, items)[0] for some in self._ripples[self.tensor(users)].split(16)])
