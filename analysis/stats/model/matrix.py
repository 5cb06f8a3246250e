"""Design matrices, built by formulaic.

formulaic evaluates the names in a formula as Python. So a formula here only ever holds names of our
own (v0, v1, ...), and never a name from the user's files.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import formulaic
import numpy as np
import pandas as pd

_ALIASED = 1e-9  # the share of a direction's variance below which other columns explain all of it


@lru_cache(maxsize=64)
def coding(formula: str, levels: tuple[int, ...]) -> formulaic.ModelMatrix:
    """The design matrix of every combination of levels of the factors v0, v1, ..., the last changing fastest.

    A study's rows are looked up in it. That costs far less than a formula over all rows, and serves
    every measure and every simulated study of the same design.
    """
    grid = np.indices(levels).reshape(len(levels), -1)
    factors = {f"v{index}": pd.Categorical(codes) for index, codes in enumerate(grid)}
    return formulaic.model_matrix(formula, pd.DataFrame(factors), context={})


def indicators(codes: np.ndarray, levels: int) -> np.ndarray:
    """A column of zeros and ones for each level. A row whose code is NaN is NaN throughout."""
    missing = np.isnan(codes)
    rows = np.where(missing, 0, codes).astype(np.intp)
    columns = coding("0 + v0", (levels,)).to_numpy(float).take(rows, axis=0)
    columns[missing] = np.nan
    return columns


def observed_indicators(values: np.ndarray) -> np.ndarray:
    """A column of zeros and ones for each value that occurs, in rising order."""
    codes, distinct = pd.factorize(values, sort=True, use_na_sentinel=False)
    return indicators(codes, len(distinct))


@dataclass(frozen=True, eq=False)
class Extension:
    """Some columns, recoded as centred variates with unit variance, and split by what they add to a design matrix."""

    columns: np.ndarray  # together with that matrix, these have full rank
    explained: np.ndarray  # for each of them, the share of its variance that the matrix explains
    aliased: np.ndarray  # the variates that the matrix explains wholly


def _centred(columns: np.ndarray) -> np.ndarray:
    """Each column less its mean. The first row is taken off first, so that a constant column becomes exactly zero."""
    centred = np.subtract(columns, columns[0], dtype=float)
    centred -= np.ones(len(columns)) @ centred / len(columns)
    return centred


def extension(matrix: np.ndarray, columns: np.ndarray) -> Extension:
    """Recode columns so that they can join a matrix of full rank that spans the intercept.

    The columns become uncorrelated, and are then turned to their canonical variates with the matrix
    (Hotelling, 1936). A variate with a canonical correlation of 1 is aliased. Leaving that out, unlike
    dropping one of the original columns, does not depend on their order.
    """
    n = len(columns)
    centred = _centred(columns)
    covariance = centred.T @ centred / n
    varying = np.diag(covariance) > 0
    # Each step is a small matrix of weights for the columns, so the rows are recoded only once.
    standardise = np.eye(len(varying))[:, varying] / np.sqrt(np.diag(covariance)[varying])
    variances, axes = np.linalg.eigh(standardise.T @ covariance @ standardise)
    distinct = variances > _ALIASED
    decorrelate = standardise @ (axes[:, distinct] / np.sqrt(variances[distinct]))

    overlap = (matrix.T @ centred) @ decorrelate
    explained = overlap.T @ np.linalg.solve(matrix.T @ matrix, overlap) / n
    squared_correlations, variates = np.linalg.eigh(explained)
    separate = squared_correlations < 1 - _ALIASED
    return Extension(
        columns=centred @ (decorrelate @ variates[:, separate]),
        explained=squared_correlations[separate],
        aliased=centred @ (decorrelate @ variates[:, ~separate]),
    )


def extend(matrix: np.ndarray, blocks: Sequence[np.ndarray]) -> np.ndarray:
    """The matrix with all that the blocks of columns add to it, for terms whose coefficients are of no interest."""
    for block in blocks:
        matrix = np.hstack([matrix, extension(matrix, block).columns])
    return matrix


def with_term(matrix: np.ndarray, term: np.ndarray) -> np.ndarray | None:
    """The matrix with one more column, standardised and with its sign kept. None if that column adds nothing."""
    if not extension(matrix, term[:, None]).columns.size:
        return None
    return np.column_stack([matrix, (term - term.mean()) / term.std()])
