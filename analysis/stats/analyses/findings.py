"""What the opening summary may claim.

It has two families of tests. The planned one holds the declared hypotheses, or without any the
comparison of the conditions on the goal. Everything else is exploratory, and shares one correction.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import Unsupported
from analysis.parallel import using_cores
from analysis.stats.analyses.choices import choices
from analysis.stats.analyses.contrasts import contrasts
from analysis.stats.analyses.correlations import correlations, may_claim
from analysis.stats.analyses.hypotheses import find_path, hypotheses
from analysis.stats.analyses.impact import impact_on_targets
from analysis.stats.analyses.paths import paths
from analysis.stats.analyses.quadratic import quadratic
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.model.declared import declares_pair, declares_term
from analysis.stats.model.planned import is_planned
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

# Beside a planned family at 5%, this keeps the chance of any false claim in the summary within 6%.
EXPLORATORY_ALPHA = 0.01
_COLUMNS = ["topic", "test", "p", "p_summary", "claimed", "planned"]

Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings(Result):
    """The tests behind the report's opening summary.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per test.

        - `topic`, `test`: the analysis, and the names of what it tested, joined by " | ".
        - `p`: the p value before any correction.
        - `p_summary`: the p value after the summary's correction. A claim needs one below .05, so that of an
          exploratory test is multiplied by .05 / `exploratory_alpha`.
        - `claimed`: whether the test passes both this correction and that of its own analysis.
        - `planned`: whether it belongs to the planned family.
    planned : dict of str to pandas.DataFrame
        For each topic that has planned tests, the claimed rows of its own table.
    claims : dict of str to pandas.DataFrame
        The same for each topic that has exploratory tests.
    exploratory_alpha : float
        The chance of any false exploratory claim.
    """

    planned: Tables
    claims: Tables
    exploratory_alpha: float

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw how many tests each topic has, and how many of them are claimed.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw in. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.findings import counts

        return counts(self.table, ax)


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The rows of one analysis that the summary could claim."""

    rows: pd.DataFrame
    keys: list[str]  # the columns that name a test
    p: pd.Series  # before any correction
    claimed: pd.Series  # by the analysis itself
    p_planned: pd.Series | None = None  # corrected within the planned family; NaN outside it


def _undeclared(study: Study, rows: pd.DataFrame, keys: list[str], declares: Callable[..., bool]) -> pd.DataFrame:
    if not study.settings.hypotheses:
        return rows
    return rows[np.array([not declares(study, *test) for test in rows[keys].itertuples(index=False)], bool)]


def _hypothesis_candidates(study: Study, tables: Tables) -> _Candidates:
    rows = tables["hypotheses"]
    return _Candidates(rows, ["name"], rows["p"], rows["supported"], rows["p_holm"])


def _contrast_candidates(study: Study, tables: Tables) -> _Candidates:
    rows = tables["contrasts"]
    rows = _undeclared(study, rows[~rows["by_terms"]], ["measure", "a", "b"], declares_pair)
    return _Candidates(rows, ["measure", "a", "b"], rows["p_unadjusted"], rows["claimed"], rows["p_planned"])


def _effect_candidates(study: Study, tables: Tables) -> _Candidates:
    """With one factor, the pairs speak for it."""
    rows = _undeclared(study, tables["effects"], ["measure", "term"], declares_term)
    if len(study.factors) == 1:
        rows = rows[rows["moderator"] != ""]
    return _Candidates(rows, ["measure", "term"], rows["p"], rows["claimed"], rows["p_planned"])


def _choice_candidates(study: Study, tables: Tables) -> _Candidates:
    rows = _undeclared(study, tables["choices"], ["measure", "a", "b"], declares_pair)
    planned = np.array([is_planned(study, name) for name in rows["measure"]], bool)
    p_planned = np.maximum(holm(rows["p_unadjusted"].where(planned)), rows["p"])
    return _Candidates(rows, ["measure", "a", "b"], rows["p_unadjusted"], rows["claimed"], p_planned)


def _correlation_candidates(study: Study, tables: Tables) -> _Candidates:
    table = tables["correlations"]
    rows = table[may_claim(table) & (table["kind"] != "within")]
    return _Candidates(rows, ["x", "y"], rows["p"], rows["claimed"])


def _curve_candidates(study: Study, tables: Tables) -> _Candidates:
    rows = tables["quadratic"]
    return _Candidates(rows, ["x", "y"], rows["p_curved"], rows["shape"] != "")


def _path_candidates(study: Study, tables: Tables) -> _Candidates:
    """The contrasts alone speak for the conditions, so paths from those are no candidates."""
    table = tables["paths"]
    if len(table):
        declared = [find_path(table, own.path) for own in study.settings.hypotheses.values() if own.path]
        table = table.drop(index=table.index[declared])
    rows = table[(table["op"] == "~") & ~table["from_design"].astype(bool)]
    return _Candidates(rows, ["lhs", "rhs"], rows["p_claim"], rows["claimed"])


def _impact_candidates(study: Study, tables: Tables) -> _Candidates:
    """A feature that did not lower the held-out error has no test of its trend, and counts with p = 1."""
    table = tables["impact"]
    rows = table[~table["feature"].isin([f"condition = {name}" for name in study.conditions])]
    return _Candidates(rows, ["target", "feature"], rows["p_trend"].fillna(1), rows["above_noise"])


_TOPICS: dict[str, Callable[[Study, Tables], _Candidates]] = {
    "hypotheses": _hypothesis_candidates,
    "effects": _effect_candidates,
    "contrasts": _contrast_candidates,
    "choices": _choice_candidates,
    "correlations": _correlation_candidates,
    "quadratic": _curve_candidates,
    "paths": _path_candidates,
    "impact": _impact_candidates,
}


@dataclass(frozen=True, eq=False)
class _Tests:
    """Those of a topic's candidates that have a test."""

    rows: pd.DataFrame
    names: list[str]
    p: np.ndarray
    p_planned: np.ndarray
    claimed_by_analysis: np.ndarray

    @property
    def planned(self) -> np.ndarray:
        return ~np.isnan(self.p_planned)


def _tests(own: _Candidates) -> _Tests:
    p = np.asarray(own.p, float)
    tested = ~np.isnan(p)
    rows = own.rows[tested]
    names = [" | ".join(parts) for parts in zip(*(rows[key] for key in own.keys), strict=True)]
    p_planned = np.full(len(p), np.nan) if own.p_planned is None else np.asarray(own.p_planned, float)
    return _Tests(rows, names, p[tested], p_planned[tested], np.asarray(own.claimed, bool)[tested])


def correct_together(study: Study, tables: Tables) -> Findings:
    """Decide the claims, from the main tables of the analyses that were made, by their names.

    Each exploratory topic gets an equal share of the error rate (Bonferroni), and spends it by Holm's
    method. A claim must also pass its own analysis, so the summary never says more than a section does.
    """
    tests = {topic: _tests(select(study, tables)) for topic, select in _TOPICS.items() if topic in tables}
    alpha = EXPLORATORY_ALPHA if any(own.planned.any() for own in tests.values()) else ALPHA
    exploratory_topics = sum(not own.planned.all() for own in tests.values())

    planned = {}
    claims = {}
    records = []
    for topic, own in tests.items():
        exploratory = ~own.planned
        corrected = holm(np.where(exploratory, own.p, np.nan)) * exploratory_topics * ALPHA / alpha
        p_summary = np.where(own.planned, own.p_planned, corrected.clip(max=1))
        claimed = own.claimed_by_analysis & (p_summary < ALPHA)
        if own.planned.any():
            planned[topic] = own.rows[claimed & own.planned]
        if exploratory.any():
            claims[topic] = own.rows[claimed & exploratory]
        records += [(topic, *test) for test in zip(own.names, own.p, p_summary, claimed, own.planned, strict=True)]
    table = pd.DataFrame(records, columns=_COLUMNS)
    return Findings(table=table, planned=planned, claims=claims, exploratory_alpha=alpha)


def has_predictors(study: Study) -> bool:
    """Whether anything but the conditions could predict a measure."""
    return len(study.measures) > 1 or bool(study.features or study.preferences)


def findings(study: Study, *, seed: int = 0, jobs: int | None = None) -> Findings:
    """Find what the report's opening summary claims, with its correction for all the tests behind it.

    Parameters
    ----------
    study : Study
        The scored responses.
    seed : int, default 0
        The seed of `paths` and `impact`.
    jobs : int, optional
        The most threads to use, which does not change the result. By default, one for each core, up to four.

    Returns
    -------
    Findings
        Every test, and the claimed rows of each analysis.

    Notes
    -----
    The tests are those of `hypotheses`, `contrasts`, `choices`, `correlations`, `quadratic`, `paths` and `impact`,
    wherever the data support them. The planned family is the declared hypotheses, or without any the comparison of
    the conditions on the goal. It has Holm's correction at 5%. All other tests are exploratory. Each of their topics
    gets an equal share of 1%, or of 5% if nothing is planned, and spends it by Holm's method.

    References
    ----------
    Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics,
    6(2), 65-70.

    Examples
    --------
    >>> import analysis
    >>> study = analysis.Study.from_frame(
    ...     analysis.example_study().table,
    ...     participant="participant",
    ...     condition="condition",
    ...     scale=(1, 5),
    ...     measures=["accuracy", "satisfaction"],
    ...     goal="satisfaction",
    ... )
    >>> result = analysis.findings(study, jobs=1)
    >>> result.claims["correlations"][["x", "y", "estimate"]].round(2)
              x             y  estimate
    1  accuracy  satisfaction      0.53
    >>> result.exploratory_alpha
    0.01
    >>> figure = result.plot()
    """
    with using_cores(jobs):
        return correct_together(study, _tables_with_claims(study, seed))


def _tables_with_claims(study: Study, seed: int) -> dict[str, pd.DataFrame]:
    """The table of each analysis that makes claims and that the study supports."""
    tables = {}
    compared = None
    with suppress(Unsupported):
        tables["hypotheses"] = hypotheses(study, seed=seed).table
    with suppress(Unsupported):
        compared = contrasts(study)
        tables |= {"contrasts": compared.table, "effects": compared.effects}
    with suppress(Unsupported):
        tables["choices"] = choices(study).table
    with suppress(Unsupported):
        tables["correlations"] = correlations(study).table
    with suppress(Unsupported):
        tables["quadratic"] = quadratic(study).table
    with suppress(Unsupported):
        tables["paths"] = paths(study, seed=seed).table
    if has_predictors(study):
        with suppress(Unsupported):
            explained, _ = impact_on_targets(study, seed, compared)
            tables["impact"] = pd.concat([result.table for result in explained], ignore_index=True)
    return tables
