"""Cluster-robust covariance: the plain sandwich (CR1), and its correction for small samples (CR2).

A cluster is a person. Write X = QR for the design matrix, with orthonormal Q, and Q_g for the rows
of person g. A person pulls the fit towards their own answers, so their residuals e_g are too small.
CR2 (Bell & McCaffrey, 2002) undoes that with A_g = (I - Q_g Q_g')^(-1/2):

    influence_g = R^-1 Q_g' A_g e_g,    covariance = sum_g influence_g influence_g'.

The degrees of freedom match the first two moments of that estimate, supposing for this purpose
only that the errors are independent with equal variance (Pustejovsky & Tipton, 2018). The results
are those of R's clubSandwich.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from analysis.stats.estimators.fit import FReference
from analysis.stats.estimators.groups import group_sums, membership, rows_by_group_size

# Below this leverage, three terms of the series for A_g are right to 1e-8, and spare an eigendecomposition.
_TINY_LEVERAGE = 3e-3

# Among this many people, A_g is taken as I for anyone below this leverage, which is nearly everyone. That makes
# a standard error smaller by at most 0.05%, and 1 / df by about a millionth at most.
_MANY_PEOPLE = 20_000
_NO_LEVERAGE = 1e-3
# A row that the model fits exactly leaves no residual. A contrast is tested only if at least this
# share of its variance comes from other rows.
_LEAST_OBSERVED_SHARE = 0.9
# The degrees of freedom have a term for each two people, which is costly. An upper bound stands in for
# those terms where it changes the result by less than this share, or where they would take more than
# this many operations. It errs towards fewer degrees of freedom.
_NEGLIGIBLE = 1e-3
_MOST_OPERATIONS = 1e9
_MOST_CELLS = 500_000  # of one temporary array
_WELL_CONDITIONED = 1e6  # up to this condition number, X'X keeps ten digits


def cr1_covariance(influence: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The plain sandwich: G / (G - 1) sum_g u_g u_g', where u_g sums the influence of person g's rows.

    `influence` holds each row's share of the error of one estimate, or of several in columns.
    """
    sums = group_sums(influence, person)
    sums = sums - sums.mean(axis=0)
    people = len(sums)
    return sums.T @ sums * people / (people - 1)


@dataclass(frozen=True, eq=False)
class Leverage:
    """What CR2 needs to know of a design matrix with n rows and p columns."""

    person: np.ndarray  # of each row, sorted
    r_inverse: np.ndarray  # R^-1, p by p
    basis: np.ndarray  # Q, n by p, less any direction that one person's rows fit exactly
    adjusted_basis: np.ndarray  # A_g Q_g for each person, n by p

    @property
    def people(self) -> int:
        return int(self.person[-1]) + 1

    @property
    def is_negligible(self) -> bool:
        """Whether A_g is I for everyone. The terms between two people in the degrees of freedom are then zero."""
        return self.adjusted_basis is self.basis

    @cached_property
    def by_person(self) -> sparse.csc_array:
        """Multiplying by this matrix sums rows within each person."""
        return membership(self.person)

    def weighted_sums(self, weights: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """For each person, the sum of their rows of `matrix`, each times its weight."""
        return membership(self.person, weights) @ matrix

    @cached_property
    def inflation(self) -> np.ndarray:
        """For each person, the average factor by which A_g enlarges their residuals."""
        adjusted = _sums_of_squares(self.adjusted_basis, self.person)
        plain = _sums_of_squares(self.basis, self.person)
        return np.sqrt(np.divide(adjusted, plain, out=np.ones(len(plain)), where=plain > 1e-12))


def _sums_of_squares(matrix: np.ndarray, person: np.ndarray) -> np.ndarray:
    """For each person, the sum of the squared entries of their rows. For Q, that is their leverage."""
    return group_sums(np.einsum("ij,ij->i", matrix, matrix), person)


def _triangular_factor(x: np.ndarray) -> np.ndarray:
    """R in X = QR. Since X'X = R'R, it is also Cholesky's factor of X'X, which is ten times as fast to find."""
    gram = x.T @ x
    variances = np.linalg.eigvalsh(gram)
    if variances[-1] < _WELL_CONDITIONED * variances[0]:
        return np.linalg.cholesky(gram).T
    return np.asarray(np.linalg.qr(x, mode="r"))


def find_leverage(x: np.ndarray, person: np.ndarray) -> Leverage:
    """Prepare CR2 for a design matrix of full rank."""
    r_inverse = np.linalg.inv(_triangular_factor(x))
    basis = x @ r_inverse
    to_adjust = np.arange(len(x))
    if person[-1] + 1 >= _MANY_PEOPLE:
        has_leverage = _sums_of_squares(basis, person) > _NO_LEVERAGE
        if not has_leverage.any():
            return Leverage(person, r_inverse, basis, adjusted_basis=basis)
        to_adjust = np.flatnonzero(has_leverage[person])

    adjusted_basis = basis.copy()
    for places in rows_by_group_size(person[to_adjust]):
        rows = to_adjust[places]
        blocks = basis.take(rows, axis=0)
        adjustment = _adjustment(blocks)
        adjusted_basis[rows] = _applied(adjustment.matrices, blocks)
        if adjustment.projections is not None:
            basis[rows] = _applied(adjustment.projections, blocks)
    return Leverage(person, r_inverse, basis, adjusted_basis)


@dataclass(frozen=True, eq=False)
class _Adjustment:
    """Matrices for a stack of people's Q_g. Since f(QQ')Q = Qf(Q'Q), they are of whichever size is smaller."""

    matrices: np.ndarray  # A_g
    projections: np.ndarray | None  # these remove the directions of leverage 1, if anyone has one


def _is_tall(blocks: np.ndarray) -> bool:
    _, rows, columns = blocks.shape
    return rows > columns


def _applied(matrices: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    return blocks @ matrices if _is_tall(blocks) else matrices @ blocks


def _adjustment(blocks: np.ndarray) -> _Adjustment:
    """(I - H)^(-1/2) for each person's hat matrix H, by its series I + H/2 + 3/8 H^2 or by its eigenvalues."""
    hats = blocks.mT @ blocks if _is_tall(blocks) else blocks @ blocks.mT
    identity = np.eye(hats.shape[1])
    matrices = identity + hats / 2 + 3 / 8 * (hats @ hats)

    exact = np.einsum("gii->g", hats) > _TINY_LEVERAGE
    leverages, vectors = np.linalg.eigh(hats[exact])
    has_residual = leverages < 1 - 1e-9
    factors = has_residual / np.sqrt((1 - leverages).clip(1e-9))
    matrices[exact] = vectors * factors[:, None] @ vectors.mT
    if has_residual.all():
        return _Adjustment(matrices, projections=None)

    projections = np.tile(identity, (len(hats), 1, 1))
    projections[exact] = vectors * has_residual[:, None] @ vectors.mT
    return _Adjustment(matrices, projections)


@dataclass(frozen=True, eq=False)
class SandwichErrors:
    """CR2 errors of a fit.

    For a contrast c, let d = R^-T c. The variance estimate is a quadratic form in the errors, whose
    matrix has the entry |Q_g d|^2 for a person with themselves and -s_g's_h between two people,
    where s_g = Q_g' A_g Q_g d.
    """

    influence: np.ndarray  # people by coefficients, corrected for leverage
    leverage: Leverage

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.influence.T @ self.influence

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        """Bell and McCaffrey's degrees of freedom: (trace of that matrix)^2 / (sum of its squared entries)."""
        directions = contrasts @ self.leverage.r_inverse
        affordable = self.leverage.people * directions.shape[1] ** 2 * len(directions) <= _MOST_OPERATIONS
        batch = max(_MOST_CELLS // len(self.leverage.person), 1)
        df = np.empty(len(directions))
        for start in range(0, len(directions), batch):
            df[start : start + batch] = _bell_mccaffrey_df(self.leverage, directions[start : start + batch], affordable)
        return df

    def wishart_df(self, contrasts: np.ndarray) -> float:
        """eta, for which a Wishart matrix has the same total variance as the standardised contrasts' covariance."""
        standardised, _ = np.linalg.qr((contrasts @ self.leverage.r_inverse).T)
        return _wishart_df(self.leverage, standardised)

    def f_reference(self, contrasts: np.ndarray) -> FReference:
        return hotelling_reference(self.wishart_df(contrasts), len(contrasts))


def hotelling_reference(eta: float, q: int) -> FReference:
    """The approximate Hotelling test (HTZ) of Pustejovsky and Tipton (2018), for q contrasts.

    If their covariance is a Wishart matrix with eta degrees of freedom, (eta - q + 1) / (eta q) W follows
    F(q, eta - q + 1).
    """
    if not eta > q - 1e-9:  # too few clusters for so many contrasts
        return FReference(scale=np.nan, df=np.nan)
    return FReference(scale=(eta - q + 1) / eta, df=eta - q + 1)


def _bell_mccaffrey_df(leverage: Leverage, directions: np.ndarray, affordable: bool) -> np.ndarray:
    diagonal = leverage.by_person @ (leverage.basis @ directions.T) ** 2
    squares = np.sum(diagonal**2, axis=0)
    if not leverage.is_negligible:
        squares += _off_diagonal_squares(leverage, directions, diagonal, affordable)
    trace = diagonal.sum(axis=0)
    testable = trace > _LEAST_OBSERVED_SHARE * np.sum(directions**2, axis=1)
    return np.divide(trace**2, squares, out=np.full(len(trace), np.nan), where=testable)


def _off_diagonal_squares(
    leverage: Leverage, directions: np.ndarray, diagonal: np.ndarray, affordable: bool
) -> np.ndarray:
    """For each contrast, the sum of (s_g's_h)^2 over all g != h."""
    weights = leverage.adjusted_basis @ directions.T  # A_g Q_g d, a column per contrast
    s_squared = leverage.by_person @ weights**2 - diagonal  # |s_g|^2

    # The sum over all g and h, starting from its bound by the Cauchy-Schwarz inequality.
    all_pairs = s_squared.sum(axis=0) ** 2
    if affordable:
        for index in np.flatnonzero(all_pairs > _NEGLIGIBLE * np.sum(diagonal**2, axis=0)):
            s = leverage.weighted_sums(weights[:, index], leverage.basis)
            all_pairs[index] = np.sum((s.T @ s) ** 2)
    return all_pairs - np.sum(s_squared**2, axis=0)


def _wishart_df(leverage: Leverage, directions: np.ndarray) -> float:
    """eta = q (q + 1) / sum_gh [trace(P_gh)^2 + trace(P_gh P_gh)], for q orthonormal columns D.

    P_gg = (Q_g D)'(Q_g D), and P_gh = -S_g'S_h with S_g = Q_g' A_g Q_g D.
    """
    p, q = directions.shape
    plain = leverage.basis @ directions
    if np.linalg.eigvalsh(plain.T @ plain)[0] < _LEAST_OBSERVED_SHARE:
        return np.nan

    traces = leverage.by_person @ np.einsum("ij,ij->i", plain, plain)
    same_person = np.sum(traces**2)
    for column in plain.T:
        same_person += np.sum((leverage.weighted_sums(column, plain)) ** 2)
    if leverage.is_negligible:
        return float(q * (q + 1) / same_person)

    weights = leverage.adjusted_basis @ directions

    s_squared = leverage.by_person @ np.einsum("ij,ij->i", weights, weights) - traces
    between_people = 2 * (s_squared.sum() ** 2 - np.sum(s_squared**2))  # a bound, as for one contrast
    if between_people > _NEGLIGIBLE * same_person and leverage.people * (p * q) ** 2 <= _MOST_OPERATIONS:
        s = np.stack([leverage.weighted_sums(weight, leverage.basis) for weight in weights.T], axis=2)
        between_people = _between_people(s)
    return float(q * (q + 1) / (same_person + between_people))


def _between_people(s: np.ndarray) -> float:
    """The sum over g != h of trace(S_g'S_h)^2 + trace(S_g'S_h S_g'S_h), without forming all pairs."""
    people, p, q = s.shape
    flat = s.reshape(people, p * q)
    moments = (flat.T @ flat).reshape(p, q, p, q)
    all_pairs = np.sum(moments**2) + np.sum(moments * moments.transpose(0, 3, 2, 1))
    own = s.mT @ s
    same_person = np.sum(np.trace(own, axis1=1, axis2=2) ** 2) + np.sum(own**2)
    return float(all_pairs - same_person)


def cr2_errors(leverage: Leverage, residuals: np.ndarray) -> SandwichErrors:
    """CR2 for least squares."""
    scores = leverage.weighted_sums(residuals, leverage.adjusted_basis)
    return SandwichErrors(scores @ leverage.r_inverse.T, leverage)


def likelihood_errors(influence: np.ndarray, leverage: Leverage) -> SandwichErrors:
    """The sandwich for a likelihood that has no residuals to adjust, such as an ordinal model's.

    `influence` is each person's score times the inverse information. It is enlarged by that person's
    leverage in the linear model of the same design, which also lends its degrees of freedom. In a
    balanced design with G people, that gives the factor G / (G - 1) and G - 1 degrees of freedom.
    """
    return SandwichErrors(influence * leverage.inflation[:, None], leverage)
