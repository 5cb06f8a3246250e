"""Uncertainty with the participant as the unit. Rows are sorted by person, numbered 0, 1, 2, ..."""

from dataclasses import dataclass

import numpy as np
from scipy import special

ALPHA = 0.05


def person_sums(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, np.flatnonzero(np.diff(person, prepend=-1)), axis=0)


def clustered_covariance(influence: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The sandwich (CR1). `influence` holds each row's share of the error of one or more estimates."""
    sums = person_sums(influence, person)
    sums = sums - sums.mean(axis=0)
    return sums.T @ sums * len(sums) / (len(sums) - 1)


def t_test(
    estimate: np.ndarray | float, se: np.ndarray | float, df: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The 95% interval and the two-sided p-value. Without variation there is no test."""
    se = np.where(np.greater(se, 1e-10 * np.maximum(np.abs(estimate), 1e-3)), se, np.nan)
    reach = special.stdtrit(df, 1 - ALPHA / 2) * se
    return estimate - reach, estimate + reach, 2 * special.stdtr(df, -np.abs(estimate / se))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment. Tests that could not be made (NaN) are not in the family."""
    # statsmodels' multipletests counts them, and runs the garbage collector on every call.
    p = np.asarray(p, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: np.ndarray
    influence: np.ndarray  # people by coefficients, corrected for leverage
    df: np.ndarray

    @property
    def covariance(self) -> np.ndarray:
        return self.influence.T @ self.influence

    @property
    def se(self) -> np.ndarray:
        return np.sqrt((self.influence**2).sum(axis=0))


def regress(x: np.ndarray, y: np.ndarray, person: np.ndarray) -> Regression:
    """Least squares with CR2 errors and Bell-McCaffrey degrees of freedom, as R's clubSandwich gives.

    The plain sandwich is too small when a few people have extreme predictors, as activity counts do.
    `x` must have full rank.
    """
    inverse = np.linalg.inv(np.linalg.qr(x, mode="r"))
    basis = x @ inverse
    coefficients = inverse @ (basis.T @ y)
    weights = _undo_leverage(basis, person) @ inverse.T
    influence = person_sums(weights * (y - x @ coefficients)[:, None], person)

    df = np.empty(x.shape[1])
    for j, own in enumerate(person_sums(weights**2, person).T):
        # The variance estimate is a quadratic form in diag(own) - shared @ shared.T.
        shared = person_sums(basis * weights[:, [j]], person)
        lengths = np.einsum("ij,ij->i", shared, shared)
        squares = own @ own - 2 * own @ lengths + ((shared.T @ shared) ** 2).sum()
        df[j] = (own - lengths).sum() ** 2 / squares if squares > 1e-12 * (own @ own) else np.nan
    return Regression(coefficients, influence, df)


def _undo_leverage(basis: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each person's rows of an orthonormal basis, times (I - H)^(-1/2) for their block H of the hat matrix."""
    size = np.bincount(person)[person]
    out = np.empty_like(basis)
    for m in np.flatnonzero(np.bincount(size)):
        block = basis[size == m].reshape(-1, m, basis.shape[1])
        # f(BB')B equals Bf(B'B), so take the smaller matrix.
        if m <= basis.shape[1]:
            adjusted = _inverse_root(block @ block.mT) @ block
        else:
            adjusted = block @ _inverse_root(block.mT @ block)
        out[size == m] = adjusted.reshape(-1, basis.shape[1])
    return out


def _inverse_root(hats: np.ndarray) -> np.ndarray:
    """(I - H)^(-1/2) for a stack of matrices: by its series where H is tiny, as it is in large studies."""
    out = np.eye(hats.shape[1]) + hats / 2 + 3 / 8 * hats @ hats
    large = np.trace(hats, axis1=1, axis2=2) > 3e-3  # below this the series is right to 1e-8
    values, vectors = np.linalg.eigh(hats[large])
    roots = np.where(values < 1 - 1e-9, (1 - values).clip(1e-9) ** -0.5, 0)
    out[large] = (vectors * roots[:, None, :]) @ vectors.mT
    return out
