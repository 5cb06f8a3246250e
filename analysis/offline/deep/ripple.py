"""RippleNet: a user is represented by the triples that ripple out from the items that they liked.

Wang, Zhang, Wang, Zhao, Li, Xie and Guo (2018), "RippleNet: Propagating user preferences on the knowledge graph for
recommender systems". Where the paper and the authors' code differ, this follows the code.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn
from torch.nn import functional

from analysis.errors import InputError
from analysis.offline.deep.negatives import unseen_items
from analysis.offline.deep.training import BatchLoss, Deep
from analysis.offline.graph import Graph
from analysis.offline.ratings import Ratings

HEAD, RELATION, TAIL = range(3)  # the parts of a triple
POSITIVES_PER_ROW = 16  # of one user. They and their negatives share the work on that user's triples.
USERS_PER_PASS = 16  # in scoring


@dataclass
class RippleNet(Deep):
    """Each liked item is a positive, and has one unrated item as its negative.

    loss = binary cross-entropy + penalty * sum(h² + R² + t²) - graph_weight * sum over hops of mean sigmoid(t · R h)
    """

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
    width: PositiveInt = 16  # of an entity's embedding
    hops: PositiveInt = 2
    memories: PositiveInt = 32  # triples drawn for each user and hop
    liked: float | None = None  # the lowest rating that is a positive; by default, every rating is one
    redraw: bool = True  # the negatives and the triples, for each epoch
    both_ways: bool = True  # add each triple's inverse, so that a ripple can reach other items
    graph_weight: NonNegativeFloat = 0.01
    penalty: NonNegativeFloat = 1e-7

    def check(self, ratings: Ratings, graph: Graph | None = None) -> None:
        super().check(ratings)
        if graph is None:
            raise InputError("ripplenet needs a knowledge graph. Name its file with `graph`.")
        if self.liked is not None and ratings.rating.max() < self.liked:
            raise InputError(f"ripplenet: no rating reaches liked={self.liked:g}. Lower that setting.")

    def build(self, train: Ratings, graph: Graph | None) -> nn.Module:
        assert graph is not None
        n_relations = int(graph.relation.max()) + 1
        triples = np.array([graph.head, graph.relation, graph.tail])
        if self.both_ways:
            inverses = np.array([graph.tail, graph.relation + n_relations, graph.head])
            triples = np.hstack([triples, inverses])

        # An entity that leads nowhere gets a loop, with a relation of its own, so that a ripple stays there.
        # One more such entity, the last, stands in for the items of a user who liked nothing.
        n_entities = graph.entities + 1
        loop_relation = 2 * n_relations
        dead_ends = np.setdiff1d(np.arange(n_entities), triples[HEAD])
        loops = np.array([dead_ends, np.full(len(dead_ends), loop_relation), dead_ends])

        self._triples = np.unique(np.hstack([triples, loops]), axis=1)  # sorted by head
        self._triple_starts = np.searchsorted(self._triples[HEAD], np.arange(n_entities + 1))
        return _Network(n_entities, loop_relation + 1, self.width)

    def remember(self, history: Ratings) -> None:
        self.history = history
        self._positives = history if self.liked is None else history.take(history.rating >= self.liked)
        self._ripples = self._draw_ripples(np.random.default_rng(self.seed))

    def losses(self, rng: np.random.Generator, epoch: int) -> Iterator[BatchLoss]:
        sampling_rng = rng if self.redraw else np.random.default_rng(self.seed)
        ripples = self._draw_ripples(sampling_rng)
        negatives = unseen_items(self.history, self._positives.user, sampling_rng)
        rows = _rows_of_examples(self._positives, negatives, rng)

        n_examples = 2 * len(self._positives)
        n_batches = min(math.ceil(n_examples / self.batch), len(rows.user))
        for batch in np.array_split(rng.permutation(len(rows.user)), n_batches):
            users = self.tensor(rows.user[batch])
            yield partial(self._loss, ripples[users], self.tensor(rows.items[batch]), self.tensor(rows.signs[batch]))

    def _loss(self, ripples: torch.Tensor, items: torch.Tensor, signs: torch.Tensor) -> torch.Tensor:
        output = self.network(ripples, items)
        # The authors sum the squares over a batch's examples, hops and memories, and the plausibility over hops.
        squares_per_hop = self.penalty * self.batch * self.memories * output.mean_square
        graph_loss_per_hop = squares_per_hop - self.graph_weight * output.plausibility
        cross_entropy = functional.softplus(-signs * output.logits)[signs != 0].mean()
        return cross_entropy + self.hops * graph_loss_per_hop

    def predict(self, users: np.ndarray) -> torch.Tensor:
        all_items = self.tensor(np.arange(len(self.history.items)))
        blocks = self._ripples[self.tensor(users)].split(USERS_PER_PASS)
        return torch.cat([self.network(block, all_items[None, :]).logits for block in blocks])

    def _draw_ripples(self, rng: np.random.Generator) -> torch.Tensor:
        """Draw the ripple sets: users by hops by (head, relation, tail) by memories.

        The first hop's triples start at the items that the user liked, and each later hop's at the tails before it.
        """
        n_users = len(self.history.users)
        user = self._positives.user
        entity = self._positives.item
        hops = []
        for _ in range(self.hops):
            triples = self._triples[:, self._draw_triples(user, entity, rng)]
            hops.append(triples.swapaxes(0, 1))
            user = np.repeat(np.arange(n_users), self.memories)
            entity = triples[TAIL].ravel()
        return self.tensor(np.stack(hops, axis=1))

    def _draw_triples(self, user: np.ndarray, entity: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each user, draw the numbers of `memories` triples that start at their entities. `user` is sorted.

        All candidates are thought of as one line, by user and then entity. A user's stretch of it is cut into equal
        strata, and one is drawn from each.
        """
        n_users = len(self.history.users)
        per_entity = np.diff(self._triple_starts)[entity]
        entity_ends = per_entity.cumsum()
        entity_starts = entity_ends - per_entity
        per_user = np.bincount(user, per_entity, n_users)[:, None]
        user_starts = per_user.cumsum(axis=0) - per_user

        strata = np.arange(self.memories) + rng.random((n_users, self.memories))
        position = (user_starts + per_user * strata / self.memories).astype(int)
        drawn = np.searchsorted(entity_ends, position, side="right").clip(max=len(entity) - 1)
        triple = self._triple_starts[entity[drawn]] + position - entity_starts[drawn]
        stand_in = self._triples.shape[1] - 1
        return np.where(per_user > 0, triple, stand_in)


class _Rows(NamedTuple):
    """Training examples in rows of one length. Each row belongs to one user."""

    user: np.ndarray
    items: np.ndarray  # rows by examples
    signs: np.ndarray  # 1 for a positive, -1 for a negative, and 0 for the padding of a user's last row


def _rows_of_examples(positives: Ratings, negatives: np.ndarray, rng: np.random.Generator) -> _Rows:
    """Shuffle each user's positives into rows, with each one's negative beside it."""
    rows_per_user = np.ceil(np.diff(positives.starts) / POSITIVES_PER_ROW).astype(int)
    first_row = rows_per_user.cumsum() - rows_per_user
    n_rows = rows_per_user.sum()

    shuffled_rank = positives.ranks(rng.random(len(positives)))
    row_of_user, column = np.divmod(shuffled_rank, POSITIVES_PER_ROW)
    row = first_row[positives.user] + row_of_user

    items = np.zeros((n_rows, POSITIVES_PER_ROW, 2), int)
    signs = np.zeros((n_rows, POSITIVES_PER_ROW, 2))
    items[row, column] = np.column_stack([positives.item, negatives])
    signs[row, column] = (1, -1)
    user = np.repeat(np.arange(len(rows_per_user)), rows_per_user)
    return _Rows(user, items.reshape(n_rows, -1), signs.reshape(n_rows, -1))


class _Output(NamedTuple):
    logits: torch.Tensor  # users by candidates
    plausibility: torch.Tensor  # the mean over triples of sigmoid(t · R h)
    mean_square: torch.Tensor  # the mean over triples of h² + R² + t²


class _Network(nn.Module):
    """Let v embed the candidate item, and h, R and t a triple's head, relation and tail. In each hop,

        p = softmax(v · R h) over the triples,  o = sum of p t,  and v becomes M (v + o).

    The logit is the last v times the sum of the hops' o.
    """

    def __init__(self, n_entities: int, n_relations: int, width: int) -> None:
        super().__init__()
        self.entity = nn.Embedding(n_entities, width)
        self.relation = nn.Parameter(torch.empty(n_relations, width, width))
        self.transform = nn.Linear(width, width, bias=False)
        for weights in (self.entity.weight, self.transform.weight, *self.relation.data):
            nn.init.xavier_uniform_(weights)

    def forward(self, ripples: torch.Tensor, items: torch.Tensor) -> _Output:
        """`ripples` is users by hops by (head, relation, tail) by memories; `items` is users (or 1) by candidates."""
        heads = self.entity(ripples[:, :, HEAD])
        relations = ripples[:, :, RELATION]
        tails = self.entity(ripples[:, :, TAIL])
        matrices = functional.embedding(relations, self.relation.flatten(1)).unflatten(-1, self.relation.shape[1:])
        keys = torch.einsum("...ij,...j->...i", matrices, heads)  # R h

        item = self.entity(items)
        user = torch.zeros(())
        for hop in range(ripples.shape[1]):
            attention = (item @ keys[:, hop].mT).softmax(dim=-1)
            response = attention @ tails[:, hop]
            item = self.transform(item + response)
            user = user + response

        plausibility = (keys * tails).sum(dim=-1).sigmoid().mean()
        entity_squares = (heads.square() + tails.square()).sum(dim=-1)
        relation_squares = self.relation.square().sum(dim=(1, 2))[relations]
        mean_square = (entity_squares + relation_squares).mean()
        return _Output((item * user).sum(dim=-1), plausibility, mean_square)
