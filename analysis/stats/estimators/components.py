"""Random effects of one kind of unit, such as people or stimuli, as a covariance matrix with a block for each unit.

A unit's rows fall into cells, one for each condition that it met. A variance component gives one
random effect to each set of cells that share a label. "Person by factor A", for instance, labels a
person's cells by their level of A. The covariance of the cells' total effects is then

    D = sum_k variance_k S_k,    where S_k[i, j] = 1 if component k gives cells i and j the same label.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from analysis.stats.estimators.groups import membership, rows_by_group_size

NO_EFFECT = -1  # the label of a condition to which a component does not apply


@dataclass(frozen=True, eq=False)
class Component:
    name: str
    label_of_condition: np.ndarray


@dataclass(frozen=True, eq=False)
class Units:
    """The cells of all people, or of all stimuli, sorted by unit."""

    components: tuple[Component, ...]
    sum_rows: sparse.csr_array  # cells by rows: multiplying by it sums the rows within each cell
    sizes: np.ndarray  # the number of rows in each cell
    blocks: list[np.ndarray]  # the cells of equally large units, as units by cells
    patterns: list[np.ndarray]  # for each of those, S_k as components by units by cells by cells

    def __len__(self) -> int:
        return len(self.sizes)

    def covariance(self, variances: np.ndarray) -> list[np.ndarray]:
        """The blocks of D."""
        return [np.tensordot(variances, patterns, 1) for patterns in self.patterns]

    def to_sparse(self, matrices: Sequence[np.ndarray]) -> sparse.csr_array:
        """The block-diagonal matrix, cells by cells, that has these blocks."""
        rows = np.concatenate([np.repeat(cells, cells.shape[1]) for cells in self.blocks])
        columns = np.concatenate([np.tile(cells, cells.shape[1]).ravel() for cells in self.blocks])
        values = np.concatenate([stack.ravel() for stack in matrices])
        return sparse.csr_array((values, (rows, columns)), shape=(len(self), len(self)))

    def blocks_of(self, matrix: np.ndarray) -> list[np.ndarray]:
        """The diagonal blocks of a dense matrix of cells by cells."""
        return [matrix[cells[:, :, None], cells[:, None, :]] for cells in self.blocks]

    def traces(self, matrices: Sequence[np.ndarray]) -> np.ndarray:
        """trace(S_k M) for each component, where M has these diagonal blocks."""
        products = [np.tensordot(patterns, stack, 3) for patterns, stack in zip(self.patterns, matrices, strict=True)]
        return np.sum(products, axis=0)

    def times_patterns(self, by_cell: np.ndarray) -> np.ndarray:
        """S_k times a matrix with a row per cell, for each component."""
        products = np.empty((len(self.components), *by_cell.shape))
        for cells, patterns in zip(self.blocks, self.patterns, strict=True):
            products[:, cells] = patterns @ by_cell[cells]
        return products

    def coverage(self) -> np.ndarray:
        """The share of the rows to which each component applies."""
        return (
            self.traces([self.sizes[cells][:, :, None] * np.eye(cells.shape[1]) for cells in self.blocks])
            / self.sizes.sum()
        )


def arrange_units(unit: np.ndarray, condition: np.ndarray, components: Sequence[Component]) -> Units:
    """`unit` and `condition` number each row's unit and condition."""
    conditions = condition.max() + 1
    cells, cell_of_row = np.unique(unit * conditions + condition, return_inverse=True)
    unit_of_cell, condition_of_cell = np.divmod(cells, conditions)
    blocks = rows_by_group_size(unit_of_cell)
    labels = np.array([component.label_of_condition[condition_of_cell] for component in components])
    patterns = []
    for block in blocks:
        own = labels[:, block]
        same = own[:, :, :, None] == own[:, :, None, :]
        patterns.append((same & (own != NO_EFFECT)[:, :, :, None]).astype(float))
    return Units(tuple(components), membership(cell_of_row).tocsr(), np.bincount(cell_of_row), blocks, patterns)
