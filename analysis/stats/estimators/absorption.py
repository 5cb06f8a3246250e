"""Remove the effects of two crossed sets of groups, such as people and stimuli, without a column for each group."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from analysis.stats.estimators.groups import centre_within, count_groups, group_sums

_TOLERANCE = 1e-11  # of the normal equations, relative to the length of a column


@dataclass(frozen=True, eq=False)
class Absorbed:
    values: np.ndarray  # the residuals of each column
    effects: int  # how many independent effects the groups have beyond those of the people


def absorb(values: np.ndarray, person: np.ndarray, group: np.ndarray) -> Absorbed:
    """The residuals of least squares on a dummy for each person and each group, as in `lm(v ~ person + group)`.

    Let M centre a column within people, and let S hold the groups' dummies. The groups' effects b solve
    (S'MS) b = S'M v, and the residuals are M (v - Sb) (Frisch & Waugh, 1933). Conjugate gradients solve
    that with products of sparse matrices alone, so each step takes time in proportion to the rows.
    """
    from scipy.sparse import csgraph, linalg

    crossing = sparse.csr_array((np.ones(len(person)), (person, group)))  # rows per person and group
    person_sizes = crossing.sum(axis=1).clip(1)
    group_sizes = crossing.sum(axis=0).clip(1)
    transposed = crossing.T

    def normal_matrix_times(effects: np.ndarray) -> np.ndarray:
        return group_sizes * effects - transposed @ (crossing @ effects / person_sizes)

    normal_matrix = linalg.LinearOperator((len(group_sizes),) * 2, normal_matrix_times, dtype=float)
    preconditioner = sparse.diags_array(1 / group_sizes)
    centred = centre_within(values, person)
    effects = []
    for column in centred.T:
        tolerance = _TOLERANCE * np.linalg.norm(column)
        solution, _ = linalg.cg(normal_matrix, group_sums(column, group), rtol=0, atol=tolerance, M=preconditioner)
        effects.append(solution)
    residuals = centred - centre_within(np.transpose(effects)[group], person)

    # In each set of people and groups that rows link together, one effect is redundant.
    links = sparse.block_array([[None, crossing], [transposed, None]])
    _, linked_set = csgraph.connected_components(links, directed=False)
    return Absorbed(residuals, count_groups(group) - count_groups(linked_set[person]))
