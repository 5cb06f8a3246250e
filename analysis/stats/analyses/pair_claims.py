"""Which pairs of a table are claimed, and which side of each is the higher. Conditions and options share these."""

import pandas as pd

from analysis.stats.estimators.multiplicity import ALPHA


def claimed_pairs(table: pd.DataFrame, omnibus: pd.DataFrame) -> pd.Series:
    """Which pairs differ by the rule for all measures alike.

    Tukey's adjustment covers the pairs of one measure. With several measures, some would still differ
    by chance, so a measure's omnibus test must first survive Holm's correction over the measures.
    """
    measure_p = table["measure"].map(omnibus.set_index("measure")["p_holm"])
    return (table["p"] < ALPHA) & (measure_p < ALPHA)


def turned(rows: pd.DataFrame) -> pd.DataFrame:
    """Differences with `higher` and `lower` in place of a and b, so that each estimate is positive.

    The effect sizes are dropped, since they would still be those of a against b.
    """
    a_is_higher = rows["estimate"] > 0
    positive = rows.assign(
        higher=rows["a"].where(a_is_higher, rows["b"]),
        lower=rows["b"].where(a_is_higher, rows["a"]),
        estimate=rows["estimate"].abs(),
        ci_low=rows["ci_low"].where(a_is_higher, -rows["ci_high"]),
        ci_high=rows["ci_high"].where(a_is_higher, -rows["ci_low"]),
    )
    return positive.drop(columns=["a", "b", "d", "ratio"], errors="ignore")


def wins(table: pd.DataFrame) -> pd.DataFrame:
    """The claimed differences, turned so that each estimate is `higher` less `lower`."""
    return turned(table[table["claimed"]])
