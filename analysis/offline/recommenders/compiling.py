"""What the models' compiled loops share."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

# Sums may be taken in any order, so that the processor can add several numbers at once. NaN keeps its meaning.
compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


class SparseRows(NamedTuple):
    """A sparse matrix that compiled code can read. Row r's entries are those from starts[r] to starts[r + 1].

    The indexes are unsigned, which spares numba a test for a negative one at each access.
    """

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def sparse_rows(matrix: sparse.sparray) -> SparseRows:
    rows = matrix.tocsr()
    return SparseRows(rows.indptr.astype(np.uint64), rows.indices.astype(np.uint32), rows.data)
