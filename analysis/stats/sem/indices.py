"""Fit indices, and the verdict on whether a model misses their usual limits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.stats.sem.model import Model
from analysis.stats.sem.solution import Solution
from analysis.study.model import Rows

# The limits of Hu and Bentler (1999).
LEAST_CFI = 0.95
MOST_RMSEA = 0.06
MOST_SRMR = 0.08
# Even when corrected, the test rejects too often with few people, skewed answers or missing ones. In
# simulations of true models, a level of 5% rejected up to 14% of the fits, and this level up to 7%.
MISFIT_LEVEL = 0.01


def comparative_fit_index(statistic: float, df: int, baseline: float, baseline_df: int) -> float:
    """CFI = 1 - (T - df) / (T_baseline - df_baseline), kept between 0 and 1 (Bentler, 1990)."""
    excess = np.maximum(statistic - df, 0)
    worst = np.maximum(baseline - baseline_df, excess)
    return 1.0 if worst <= 1e-9 else float(1 - excess / worst)


def tucker_lewis_index(statistic: float, df: int, baseline: float, baseline_df: int) -> float:
    """TLI = 1 - (T / df - 1) / (T_baseline / df_baseline - 1) (Tucker & Lewis, 1973)."""
    if df == 0 or baseline == baseline_df:
        return 1.0
    return 1 - (statistic - df) * baseline_df / ((baseline - baseline_df) * df)


def root_mean_square_error(statistic: float, df: int, n: int) -> float:
    """RMSEA = sqrt((T - df) / (df n)), or 0 if T is below df (Browne & Cudeck, 1993)."""
    if df == 0:
        return 0.0
    return float(np.sqrt(np.maximum(statistic - df, 0) / (df * n)))


def small_sample_factor(model: Model, people: int) -> float:
    """Bartlett's (1950) correction of a chi-square, with people in place of rows.

    For G people, p observed variables and m factors it is 1 - (2p + 4m + 5) / (6 (G - 1)).
    """
    lost = (2 * len(model.observed) + 4 * len(model.roles.latent) + 5) / 6
    return max(1 - lost / (people - 1), 0.0)


def _p_value(statistic: float, df: int) -> float:
    return float(special.chdtrc(df, np.maximum(statistic, 0))) if df else np.nan


def fit_indices(solution: Solution, rows: Rows) -> dict[str, float]:
    """By lavaan's names. The scaled indices are the same formulas with both chi-squares scaled."""
    discrepancy = solution.diagnostics.discrepancy()
    test = discrepancy.model
    baseline = discrepancy.baseline
    return {
        "n": len(rows),
        "chisq": test.statistic,
        "chisq_scaled": test.scaled,
        "df": test.df,
        "cfi": comparative_fit_index(test.statistic, test.df, baseline.statistic, baseline.df),
        "tli": tucker_lewis_index(test.statistic, test.df, baseline.statistic, baseline.df),
        "rmsea": root_mean_square_error(test.statistic, test.df, discrepancy.rmsea_n),
        "srmr": discrepancy.srmr,
        "cfi_scaled": comparative_fit_index(test.scaled, test.df, baseline.scaled, baseline.df),
        "tli_scaled": tucker_lewis_index(test.scaled, test.df, baseline.scaled, baseline.df),
        "rmsea_scaled": root_mean_square_error(test.scaled, test.df, discrepancy.rmsea_n),
        "p_scaled": _p_value(test.scaled, test.df),
        "people": rows.people,
        "p_misfit": _p_value(test.scaled * small_sample_factor(solution.model, rows.people), test.df),
    }


@dataclass(frozen=True)
class Verdict:
    """An index can lie outside its limit by chance, above all with few people. So misfit also needs a test."""

    outside: tuple[str, ...] = ()  # the indices that lie outside their limits
    significant: bool = False  # whether the test shows misfit
    from_products: bool = False  # whether the misfit goes once the products may correlate

    @property
    def missed_limits(self) -> tuple[str, ...]:
        return self.outside if self.significant and not self.from_products else ()


def judge(indices: Mapping[str, float]) -> Verdict:
    if indices["df"] == 0:
        return Verdict()
    is_outside = {
        "CFI": indices["cfi_scaled"] < LEAST_CFI,
        "RMSEA": indices["rmsea_scaled"] > MOST_RMSEA,
        "SRMR": indices["srmr"] > MOST_SRMR,
    }
    outside = tuple(name for name, flag in is_outside.items() if flag)
    return Verdict(outside, significant=bool(indices["p_misfit"] < MISFIT_LEVEL))
