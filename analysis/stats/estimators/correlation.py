"""Correlation coefficients with errors clustered by person, and the residuals from which partial ones are made."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.estimators.groups import FEWEST_PEOPLE, EqualRows, count_groups, equal_rows, group_sums, renumber
from analysis.stats.estimators.sandwich import cr1_covariance


@dataclass(frozen=True)
class Correlation:
    """r, with the standard error of Fisher's z = atanh(r). Without a test, `se_z` and `df` are NaN."""

    r: float
    se_z: float
    df: float


def weight_above(order: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each row, the total weight of the rows with a higher value, plus half that of its ties.

    `order` numbers the distinct values from the lowest up, so this needs no sorting.
    """
    totals = np.bincount(order, weights)
    return (totals.sum() - np.cumsum(totals) + totals / 2)[order]


def midranks(order: np.ndarray) -> np.ndarray:
    """Ranks from 1 to n, with ties at their mean rank."""
    return len(order) + 0.5 - weight_above(order)


def value_order(values: np.ndarray) -> np.ndarray:
    """Number the distinct values from the lowest up. Equal means of items may differ in their last digit."""
    return pd.factorize(values.round(10), sort=True, use_na_sentinel=False)[0]


@dataclass(frozen=True, eq=False)
class Residuals:
    """Two variables after least squares on the same columns."""

    values: np.ndarray  # n by 2
    columns: int  # how many independent columns were removed


def partial_out(values: np.ndarray, x: np.ndarray) -> Residuals:
    """Regress each column of `values` on `x`, which may be rank deficient."""
    variances, axes = np.linalg.eigh(x.T @ x)
    kept = variances > 1e-9 * len(x)
    coefficients = axes[:, kept] / variances[kept] @ (axes[:, kept].T @ (x.T @ values))
    return Residuals(values - x @ coefficients, int(kept.sum()))


def _variance_if_independent(a: np.ndarray, b: np.ndarray, person: np.ndarray) -> float:
    """The variance of r = a'b for independent columns of unit length: 1 / n + S_a S_b / M.

    M counts the ordered pairs of rows that share a person, and S_a sums a_i a_j over those pairs.
    """
    sizes = np.bincount(person)
    pairs = max(int(sizes @ (sizes - 1)), 1)
    s_a = np.sum(group_sums(a, person) ** 2) - 1
    s_b = np.sum(group_sums(b, person) ** 2) - 1
    return float(1 / len(a) + s_a * s_b / pairs)


def _through_own_mean(a: np.ndarray, b: np.ndarray, r: float, person: np.ndarray, trial: EqualRows) -> np.ndarray:
    """The influence on r that each trial has by moving its person's means, where those were removed.

    A trial is a person's k rows with one stimulus, out of their m rows. If its a and b sum to A and B, deleting
    it and centring again lowers a'b by a further AB / (m - k). Without this term, a share of about k / m of a
    stimulus's influence is missed.
    """
    sum_a = group_sums(a, trial.group)
    sum_b = group_sums(b, trial.group)
    other_rows = np.bincount(person)[person[trial.first]] - trial.size
    return (sum_a * sum_b - r * (sum_a**2 + sum_b**2) / 2) / other_rows.clip(1)


def _with_stimuli(by_person: Correlation, influence: np.ndarray, stimulus: np.ndarray) -> Correlation:
    """Add the variance that comes from sampling the stimuli, on which the relation may depend.

    `influence` is on z. It and `stimulus` have an entry for each pair of a person and a stimulus. The variance and
    its degrees of freedom are those of `two_way`.
    """
    stimulus = renumber(stimulus)
    by_stimulus = float(cr1_covariance(influence, stimulus))
    by_both = float(cr1_covariance(influence, np.arange(len(influence))))
    variance = by_person.se_z**2 + max(by_stimulus - by_both, 0)
    df = variance**2 / (by_person.se_z**4 / by_person.df + by_stimulus**2 / stimulus.max())
    return Correlation(by_person.r, float(np.sqrt(variance)), df)


def correlate(
    residuals: np.ndarray,
    person: np.ndarray,
    df: int,
    adjusted_for: float = 0,
    orders: np.ndarray | None = None,
    skewed: bool = False,
    stimulus: np.ndarray | None = None,
    within_people: bool = False,
) -> Correlation | None:
    """Correlate two columns with mean zero, or return None if one of them does not vary.

    With both scaled to unit length, r = a'b, and a row's influence on r is ab - r (a^2 + b^2) / 2
    (Devlin et al., 1975). The variance sums that influence within each person.

    `df` is the number of rows less the means that were removed, and `adjusted_for` the number of further
    columns. Those leave less to estimate r from, so the variance is multiplied by df / (df - adjusted_for).
    `orders` is given where the columns come from ranks, and holds each one's `value_order`. With
    `stimulus`, the error is clustered by that too. `within_people` says that each person's means were removed.

    Two rare events may by chance never meet. No row then has much influence, and that variance is far too
    small. So for `skewed` columns, z's variance is at least what it would be if they were independent.
    """
    lengths = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
    if lengths.min() < 1e-9 * np.sqrt(len(residuals)):
        return None
    a = residuals[:, 0] / lengths[0]
    b = residuals[:, 1] / lengths[1]
    r = float(np.clip(a @ b, -1, 1))
    people = count_groups(person[np.abs(a) + np.abs(b) > 1e-12])
    residual_df = df - adjusted_for
    if abs(r) > 1 - 1e-12 or people < FEWEST_PEOPLE or residual_df < 2:
        return Correlation(r, np.nan, np.nan)

    influence = a * b - r * (a**2 + b**2) / 2
    if orders is not None:  # a row also raises the rank of every row above it
        influence += weight_above(orders[:, 0], b - r * a) / lengths[0]
        influence += weight_above(orders[:, 1], a - r * b) / lengths[1]
    person_influence = group_sums(influence - influence.mean(), person)

    # Someone who holds much of the variance pulls the estimate their way, which hides their influence.
    leverage = group_sums(a**2 + b**2, person) / 2
    person_influence /= np.sqrt((1 - leverage).clip(0.01))
    variance_of_z = float(cr1_covariance(person_influence, np.arange(len(person_influence)))) / (1 - r**2) ** 2
    if skewed:
        variance_of_z = max(variance_of_z, _variance_if_independent(a, b, person), 1 / df)
    by_person = Correlation(r, float(np.sqrt(variance_of_z * df / residual_df)), min(people, residual_df) - 1)
    if stimulus is None:
        return by_person

    trial = equal_rows(np.column_stack([person, stimulus]))
    trial_influence = group_sums(influence, trial.group)
    if within_people:
        trial_influence += _through_own_mean(a, b, r, person, trial)
    return _with_stimuli(by_person, trial_influence / (1 - r**2), stimulus[trial.first])
