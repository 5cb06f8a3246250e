"""Shares of people, and how far two sets of yes-or-no judgements agree."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.stats.estimators.mean import fit_mean
from analysis.stats.estimators.multiplicity import ALPHA


@dataclass(frozen=True, eq=False)
class Proportions:
    """Observed shares, with the limits of their confidence intervals."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


def clopper_pearson(successes: np.ndarray, trials: np.ndarray) -> Proportions:
    """Estimate binomial proportions with the exact interval of Clopper and Pearson (1934).

    For k successes in n trials, the lower limit is the alpha / 2 quantile of Beta(k, n - k + 1), or 0
    if k = 0. The upper limit is the 1 - alpha / 2 quantile of Beta(k + 1, n - k), or 1 if k = n.

    Parameters
    ----------
    successes, trials : numpy.ndarray
        k and n for each proportion. n is at least 1.

    Returns
    -------
    Proportions
        k / n, with its 95% interval.
    """
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, ALPHA / 2)
    high = special.betaincinv(successes + 1, failures, 1 - ALPHA / 2)
    return Proportions(
        share=successes / trials,
        low=np.where(successes == 0, 0, low),
        high=np.where(failures == 0, 1, high),
    )


def clustered_wilson(values: np.ndarray, person: np.ndarray, items: int = 1) -> tuple[float, float]:
    """Find Wilson's (1927) 95% interval for a share, on the effective sample size of Korn and Graubard (1998).

    For a share p of n rows, with the CR2 variance V on df degrees of freedom, the rows are worth

        n_effective = n / (n - 1) p (1 - p) / V [t(n - 1) / t(df)]^2

    independent ones, but never more than there are answers. With a row per person that is n. A share of
    0 or 1 says nothing of how far a person's answers agree, so there each person counts once.

    Parameters
    ----------
    values : numpy.ndarray
        Zeros and ones, or each row's mean of several such items.
    person : numpy.ndarray
        Who gave each row, numbered 0, 1, 2, ... There are at least two people.
    items : int
        The answers in each row.

    Returns
    -------
    tuple of float
        The lower and the upper limit.
    """
    from statsmodels.stats.proportion import proportion_confint  # it takes half a second to load

    n = len(values)
    share = float(values.mean())
    if share in (0, 1):
        n_effective = n**2 / np.sum(np.bincount(person) ** 2)  # Kish's (1965) effective number of people
    else:
        errors = fit_mean(values, person).errors
        least_variance = share * (1 - share) / (n - 1) / items
        variance = max(errors.covariance.item(), least_variance)
        t_rows, t_people = special.stdtrit([n - 1, errors.df(np.ones((1, 1))).item()], 1 - ALPHA / 2)
        n_effective = n / (n - 1) * share * (1 - share) / variance * (t_rows / t_people) ** 2
    low, high = proportion_confint(share * n_effective, n_effective, ALPHA, "wilson")
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


@dataclass(frozen=True, eq=False)
class Agreement:
    """How far two coders agree on each code."""

    observed: np.ndarray  # the share of the answers on which they agree
    kappa: np.ndarray  # NaN where both gave the code to every answer, or both to none


def cohens_kappa(first: np.ndarray, second: np.ndarray) -> Agreement:
    """Measure the agreement of two coders beyond chance (Cohen, 1960).

    kappa = (p_o - p_e) / (1 - p_e), where p_o is the share of the answers on which the coders agree.
    If they give a code to the shares a and b of the answers, chance gives p_e = a b + (1 - a) (1 - b).

    Parameters
    ----------
    first, second : numpy.ndarray
        For each coder, a row per answer and a column per code: whether they gave that code.

    Returns
    -------
    Agreement
        p_o and kappa for each code.
    """
    observed = np.mean(first == second, axis=0)
    a = first.mean(axis=0)
    b = second.mean(axis=0)
    chance = a * b + (1 - a) * (1 - b)
    kappa = np.divide(observed - chance, 1 - chance, out=np.full(len(chance), np.nan), where=chance < 1)
    return Agreement(observed, kappa)


def jaccard(both: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Compute Jaccard's index of two sets A and B: |A and B| / |A or B|.

    Parameters
    ----------
    both : numpy.ndarray
        The number of members that each pair of sets has in common.
    first, second : numpy.ndarray
        The sizes of the two sets, of which at least one has a member.

    Returns
    -------
    numpy.ndarray
        The index of each pair, from 0 to 1.
    """
    either = first + second - both
    return both / either
