"""The tests that reviewers expect where a design is complete. Nobody is dropped to make it so."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.model.comparison import compared_measures
from analysis.study.model import Rows, Study

COLUMNS = [
    "measure",
    "test",
    "statistic",
    "df1",
    "df2",
    "p",
    "effect_size",
    "effect",
    "epsilon",
    "p_corrected",
    "people",
]


def _between(rows: Rows) -> Iterator[list[object]]:
    from scipy import stats

    groups = [rows.values[rows.condition == code, 0] for code in np.unique(rows.condition)]
    h, p = stats.kruskal(*groups)
    yield ["Kruskal-Wallis", h, len(groups) - 1, np.nan, p, h / (len(rows) - 1), "epsilon squared", np.nan, np.nan]


def _within(wide: pd.DataFrame) -> Iterator[list[object]]:
    import pingouin

    with warnings.catch_warnings(action="ignore"):  # of division by zero, where answers are too uniform
        anova = pingouin.rm_anova(wide, correction=True, effsize="ng2").iloc[0]
        friedman = pingouin.friedman(wide).iloc[0]
    if "F" in anova and np.isfinite(anova["F"]):
        values = [anova[key] for key in ("F", "ddof1", "ddof2", "p_unc", "ng2")]
        corrected = anova.get("p_GG_corr", anova["p_unc"])
        yield ["repeated-measures ANOVA", *values, "generalised eta squared", anova["eps"], corrected]
    yield [
        "Friedman",
        friedman["Q"],
        friedman["ddof1"],
        np.nan,
        friedman["p_unc"],
        friedman["W"],
        "Kendall's W",
        np.nan,
        np.nan,
    ]


def classical_tests(study: Study) -> pd.DataFrame:
    """Repeated-measures ANOVA and Friedman's test where everyone answered about every condition once, and
    the Kruskal-Wallis test where everyone answered once. `p_corrected` is Greenhouse and Geisser's."""
    found = []
    for measure in compared_measures(study):
        rows = study.rows([measure])
        conditions = np.unique(rows.condition)
        if len(conditions) < 2 or rows.people <= len(conditions) or not measure.varies:
            continue
        if rows.people == len(rows):
            found += [[measure.name, *test, rows.people] for test in _between(rows)]
        elif np.array_equal(rows.condition, np.tile(conditions, rows.people)):
            wide = pd.DataFrame(rows.values.reshape(rows.people, -1))
            found += [[measure.name, *test, rows.people] for test in _within(wide)]
    if not found:
        raise Unsupported(
            "Repeated-measures ANOVA, Friedman and Kruskal-Wallis need a complete design, which this is not."
        )
    return pd.DataFrame(found, columns=COLUMNS)
