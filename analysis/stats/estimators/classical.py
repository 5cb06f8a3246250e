"""The textbook tests of any difference between k conditions, from pingouin and scipy, with their effect sizes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import loading


@dataclass(frozen=True, kw_only=True)
class ClassicalTest:
    """The result of one test. What a test does not have is NaN."""

    test: str  # its name
    statistic: float
    df1: int
    df2: float = np.nan
    p: float
    effect_size: float
    effect: str  # the name of that effect size
    epsilon: float = np.nan  # Greenhouse and Geisser's
    p_corrected: float = np.nan  # with both degrees of freedom multiplied by epsilon


def kruskal_wallis(groups: Sequence[np.ndarray]) -> ClassicalTest:
    """Compare the ranks of independent groups (Kruskal & Wallis, 1952).

    With all n answers ranked together, H = (n - 1) SS_between / SS_total of the ranks, which allows for
    ties. It is referred to chi-square on k - 1 degrees of freedom. The effect size is epsilon squared,
    H / (n - 1).

    Parameters
    ----------
    groups : sequence of numpy.ndarray
        The answers in each condition, one per person. They are not all equal.

    Returns
    -------
    ClassicalTest
    """
    from scipy import stats

    result = stats.kruskal(*groups)
    n = sum(len(group) for group in groups)
    return ClassicalTest(
        test="Kruskal-Wallis",
        statistic=result.statistic,
        df1=len(groups) - 1,
        p=result.pvalue,
        effect_size=result.statistic / (n - 1),
        effect="epsilon squared",
    )


def repeated_measures_anova(answers: np.ndarray) -> ClassicalTest:
    """Compare the means of conditions that the same n people rated.

    F = MS_condition / MS_error on k - 1 and (k - 1) (n - 1) degrees of freedom, where the error is the
    interaction of person and condition. The effect size is generalised eta squared (Olejnik & Algina,
    2003), SS_condition / (SS_condition + SS_person + SS_error). With S the covariance of k - 1
    orthonormal contrasts, Greenhouse and Geisser's (1959) epsilon is trace(S)^2 / ((k - 1) trace(S S)).

    Parameters
    ----------
    answers : numpy.ndarray
        A row per person and a column per condition, with n > k and SS_error > 0.

    Returns
    -------
    ClassicalTest
    """
    with loading("pingouin"):
        import pingouin

    # pingouin also makes Mauchly's test, which is not used here, and which is undefined if S is singular.
    # And it tidies its table by a call that pandas has deprecated.
    with np.errstate(divide="ignore", invalid="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="The inplace keyword")
        result = pingouin.rm_anova(pd.DataFrame(answers), correction=True, effsize="ng2").iloc[0]
    return ClassicalTest(
        test="repeated-measures ANOVA",
        statistic=result["F"],
        df1=result["ddof1"],
        df2=result["ddof2"],
        p=result["p_unc"],
        effect_size=result["ng2"],
        effect="generalised eta squared",
        epsilon=result["eps"],
        p_corrected=result.get("p_GG_corr", result["p_unc"]),  # two conditions need no correction
    )


def friedman(answers: np.ndarray) -> ClassicalTest:
    """Compare the ranks that the same n people give to the conditions (Friedman, 1937).

    With each person's answers ranked, Q = n (k - 1) SS_condition / SS_total of the ranks, which allows
    for ties. It is referred to chi-square on k - 1 degrees of freedom. The effect size is Kendall's W,
    Q / (n (k - 1)).

    Parameters
    ----------
    answers : numpy.ndarray
        A row per person and a column per condition, with n > k. Someone's answers are not all equal.

    Returns
    -------
    ClassicalTest
    """
    from scipy import stats

    n, k = answers.shape
    if k == 2:  # scipy's function refuses two conditions, for which Q is the chi-square of the sign test
        first, second = answers.T
        result = stats.chisquare([np.sum(first > second), np.sum(first < second)])
    else:
        result = stats.friedmanchisquare(*answers.T)
    return ClassicalTest(
        test="Friedman",
        statistic=result.statistic,
        df1=k - 1,
        p=result.pvalue,
        effect_size=result.statistic / (n * (k - 1)),
        effect="Kendall's W",
    )
