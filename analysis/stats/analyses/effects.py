"""The tables of main effects, interactions and simple effects, for factors and for moderators alike."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.errors import listing, quote
from analysis.stats.estimators.fit import Fit
from analysis.stats.estimators.groups import count_groups
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.estimators.sandwich import SandwichErrors
from analysis.stats.model.factorial import LevelPair, TermTest
from analysis.stats.model.fitting import FAMILIES
from analysis.stats.model.grid import EMPTY, Grid
from analysis.stats.model.inference import Estimates, JointTest, estimate_contrasts, joint_test, t_estimates

EFFECT_COLUMNS = [
    *["measure", "term", "f", "df1", "df2", "p", "p_holm"],
    *["partial_eta2", "f_model", "df2_model", "p_model", "moderator", "p_planned", "claimed", "part"],
]
LEVEL_COLUMNS = [
    *["measure", "factor", "at", "a", "b", "estimate", "se", "df", "ci_low", "ci_high", "p"],
    *["p_unadjusted", "ratio", "d", "term", "claimed"],
]


def effect_sizes(kind: str, fit: Fit, estimate: np.ndarray) -> dict[str, np.ndarray]:
    """On a log scale, the ratio. Otherwise d: the difference over the SD of one answer by a new person."""
    missing = np.full(len(estimate), np.nan)
    if kind in FAMILIES:
        return {"ratio": np.exp(estimate), "d": missing}
    return {"ratio": missing, "d": estimate / np.sqrt(sum(fit.variances.values()))}


def mean_columns(kind: str, means: Estimates) -> dict[str, np.ndarray]:
    """Means on the measure's own scale. From a link scale, the error comes by the delta method."""
    interval = means.interval()
    columns = {"mean": means.estimate, "se": means.se, "df": means.df, "ci_low": interval.low, "ci_high": interval.high}
    family = FAMILIES.get(kind)
    if family:
        for name in ("mean", "ci_low", "ci_high"):
            columns[name] = family.mean(columns[name].clip(max=700))  # beyond that, exp overflows
        columns["se"] = means.se * family.variance(columns["mean"])
    return columns


def _partial_eta_squared(fit: Fit, robust: JointTest, model_based: JointTest) -> float:
    """F df1 / (F df1 + df2) (Friedman, 1982), from the F that is an ANOVA's in a balanced design.

    That is the model's own F, as in `effectsize::F_to_eta2`. The robust F of a term with several degrees of freedom
    is on another scale, so without the model's F such a term has no effect size. A term with one degree of freedom
    takes the robust F there, and also where the model pools the errors of several terms or of repeated trials,
    which an ANOVA keeps apart. The model then has more degrees of freedom than there are people.
    """
    test = model_based
    if robust.df1 == 1:
        pooled = isinstance(fit.errors, SandwichErrors) and model_based.df2 > count_groups(fit.errors.leverage.person)
        if pooled or np.isnan(model_based.f):
            test = robust
    explained = test.f * test.df1
    return explained / (explained + test.df2)


def term_table(measure: str, fit: Fit, terms: Sequence[TermTest], moderator: str = "") -> pd.DataFrame:
    """Each term's robust test, the model's own test and the effect size."""
    model_based = [joint_test(fit.model_based(), term.contrasts) for term in terms]
    sizes = [_partial_eta_squared(fit, term.test, test) for term, test in zip(terms, model_based, strict=True)]
    table = pd.DataFrame(
        {
            "measure": measure,
            "term": [term.name for term in terms],
            "f": np.array([term.test.f for term in terms], float),
            "df1": np.array([term.test.df1 for term in terms], int),
            "df2": np.array([term.test.df2 for term in terms], float),
            "p": np.array([term.test.p for term in terms], float),
            "f_model": np.array([test.f for test in model_based], float),
            "df2_model": np.array([test.df2 for test in model_based], float),
            "p_model": np.array([test.p for test in model_based], float),
            "part": [term.part for term in terms],
        }
    )
    return table.assign(partial_eta2=np.array(sizes, float), moderator=moderator, p_planned=np.nan)


def correct_terms(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Holm's correction runs over all measures: once for the design's own terms, and once for the moderators'."""
    table = pd.concat(tables, ignore_index=True)
    table["p_holm"] = table.groupby(table["moderator"] != "")["p"].transform(holm)
    table["claimed"] = (table["p_holm"] < ALPHA) | (table["p_planned"] < ALPHA)
    return table[EFFECT_COLUMNS]


def level_table(measure: str, kind: str, fit: Fit, level_pairs: Iterable[LevelPair]) -> pd.DataFrame:
    """Differences between levels, with Tukey's adjustment among those that are compared at one place."""
    pairs = list(level_pairs)
    contrasts = np.array([pair.contrast for pair in pairs]).reshape(-1, len(fit.coefficients))
    differences = estimate_contrasts(fit, contrasts)
    columns = differences.columns()
    families = np.array([pair.family for pair in pairs], int)
    for family in np.unique(families):
        own = families == family
        among = t_estimates(differences.estimate[own], differences.se[own], differences.df[own])
        interval = among.tukey_interval(family)
        columns["ci_low"][own] = interval.low
        columns["ci_high"][own] = interval.high
        columns["p"][own] = among.tukey_p(family)
    names = {
        "factor": [pair.factor for pair in pairs],
        "at": [" / ".join(pair.at) for pair in pairs],
        "a": [pair.a for pair in pairs],
        "b": [pair.b for pair in pairs],
        "term": [pair.term for pair in pairs],
    }
    sizes = effect_sizes(kind, fit, differences.estimate)
    return pd.DataFrame({"measure": measure, **names, **columns, "p_unadjusted": differences.p, **sizes})


def claim_levels(tables: Sequence[pd.DataFrame], effects: pd.DataFrame) -> pd.DataFrame:
    """A difference is claimed only under a claimed term, and with Holm's correction over that factor's pairs in it."""
    tables = [table for table in tables if len(table)]
    if not tables:
        return pd.DataFrame(columns=LEVEL_COLUMNS).astype({"claimed": bool})
    table = pd.concat(tables, ignore_index=True)
    claimed_terms = effects.loc[effects["claimed"], ["measure", "term"]]
    under_claim = pd.MultiIndex.from_frame(table[["measure", "term"]]).isin(pd.MultiIndex.from_frame(claimed_terms))
    corrected = table.groupby(["measure", "term", "factor"])["p_unadjusted"].transform(holm)
    table["claimed"] = under_claim & (corrected < ALPHA) & (table["p"] < ALPHA)
    return table[LEVEL_COLUMNS]


def grid_means(measure: str, kind: str, fit: Fit, grid: Grid) -> pd.DataFrame:
    """The cells' means for an interaction plot, which has the last axis along its foot and a line for the rest."""
    cells = np.argwhere(grid.row != EMPTY)
    labels = [[axis.levels[level] for axis, level in zip(grid.axes, cell, strict=True)] for cell in cells]
    names = {
        "measure": measure,
        "along": grid.axes[-1].name,
        "at": [own[-1] for own in labels],
        "place": cells[:, -1],
        "line": [" / ".join(own[:-1]) for own in labels],
    }
    means = estimate_contrasts(fit, grid.means[grid.row[grid.row != EMPTY]])
    return pd.DataFrame({**names, **mean_columns(kind, means)})


def untested_terms(measure: str, terms: Sequence[TermTest]) -> list[str]:
    """Sentences on the terms that have no test, or only a part of one."""
    inestimable = [term.name for term in terms if term.test.df1 == 0]
    failed = [term.name for term in terms if term.test.df1 and np.isnan(term.test.p)]
    opening = f"On {quote(measure)},"
    sentences = []
    if inestimable:
        sentences.append(
            f"{opening} {listing(inestimable)} cannot be estimated, because some combinations of levels have no "
            "answers or too few. The other terms, the simple effects and the pairs of conditions stand. Two levels "
            "of a factor are compared over the combinations in which both occur."
        )
    for term in terms:
        if term.test.df1 and not term.whole:
            sentences.append(f"{opening} empty cells leave a test of {quote(term.name)} only for {term.part}.")
    if failed:
        sentences.append(f"{opening} {listing(failed)} has no test: it takes more people, stimuli or variation.")
    return sentences
