"""What the opening summary may claim. One correction covers every test that it could draw on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import Unsupported
from analysis.stats.analyses.contrasts import contrasts
from analysis.stats.analyses.correlations import correlations, may_claim
from analysis.stats.analyses.impact import impact_on_targets
from analysis.stats.analyses.paths import paths
from analysis.stats.analyses.quadratic import quadratic
from analysis.stats.estimators.multiplicity import ALPHA, holm
from analysis.stats.result import Result
from analysis.study.model import Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

_COLUMNS = ["topic", "test", "p", "p_summary", "claimed"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Findings(Result):
    """The tests behind the summary.

    Attributes
    ----------
    table : DataFrame
        A row per test: topic, test, p (before any correction), p_summary and claimed.
    claims : dict of str to DataFrame
        For each topic that has tests, the claimed rows of its own table.
    """

    claims: Mapping[str, pd.DataFrame]

    def plot(self) -> Figure:
        from analysis.figures.findings import counts

        return counts(self.table)


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The rows of one analysis that the summary could claim."""

    rows: pd.DataFrame
    keys: list[str]  # the columns that name a test
    p: pd.Series  # before any correction
    claimed: pd.Series  # by the analysis itself


def _contrast_candidates(study: Study, table: pd.DataFrame) -> _Candidates:
    return _Candidates(table, ["measure", "a", "b"], table["p_unadjusted"], table["claimed"])


def _correlation_candidates(study: Study, table: pd.DataFrame) -> _Candidates:
    rows = table[may_claim(table) & (table["kind"] != "within")]
    return _Candidates(rows, ["x", "y"], rows["p"], rows["claimed"])


def _curve_candidates(study: Study, table: pd.DataFrame) -> _Candidates:
    return _Candidates(table, ["x", "y"], table["p_curved"], table["shape"] != "")


def _path_candidates(study: Study, table: pd.DataFrame) -> _Candidates:
    """The contrasts alone speak for the conditions, so paths from those are no candidates."""
    dummies = {f"condition[{name}]" for name in study.conditions} | (set(study.conditions) - set(study.variables))
    rows = table[(table["op"] == "~") & ~table["rhs"].isin(dummies)]
    return _Candidates(rows, ["lhs", "rhs"], rows["p_claim"], rows["claimed"])


def _impact_candidates(study: Study, table: pd.DataFrame) -> _Candidates:
    """A feature that did not lower the held-out error has no test of its trend, and counts with p = 1."""
    rows = table[~table["feature"].isin([f"condition = {name}" for name in study.conditions])]
    return _Candidates(rows, ["target", "feature"], rows["p_trend"].fillna(1), rows["above_noise"])


_TOPICS: dict[str, Callable[[Study, pd.DataFrame], _Candidates]] = {
    "contrasts": _contrast_candidates,
    "correlations": _correlation_candidates,
    "quadratic": _curve_candidates,
    "paths": _path_candidates,
    "impact": _impact_candidates,
}


def correct_together(study: Study, tables: Mapping[str, pd.DataFrame]) -> Findings:
    """Decide the claims, from the main tables of the analyses that were made, by their names.

    Each topic gets an equal share of the 5% (Bonferroni), and spends it by Holm's method. A claim must
    also pass its own analysis, so the summary never says more than a section does.
    """
    candidates = {topic: select(study, tables[topic]) for topic, select in _TOPICS.items() if topic in tables}
    candidates = {topic: own for topic, own in candidates.items() if own.p.notna().any()}
    tests = []
    claims = {}
    for topic, own in candidates.items():
        p_summary = (holm(own.p) * len(candidates)).clip(max=1)
        claimed = own.claimed.astype(bool) & (p_summary < ALPHA)
        names = own.rows[own.keys[0]].str.cat(own.rows[own.keys[1:]], sep=" | ")
        columns = {"topic": topic, "test": names, "p": own.p, "p_summary": p_summary, "claimed": claimed}
        tests.append(pd.DataFrame(columns).dropna(subset="p"))
        claims[topic] = own.rows[claimed]
    table = pd.concat(tests, ignore_index=True) if tests else pd.DataFrame(columns=_COLUMNS)
    return Findings(table=table, claims=claims)


def findings(study: Study, *, seed: int = 0, jobs: int | None = None) -> Findings:
    """Find what the report's opening summary claims, with one correction for all the tests behind it.

    It draws on `contrasts`, `correlations`, `quadratic`, `paths` and `impact`, wherever the data support them.

    Parameters
    ----------
    study : Study
    seed : int
        As for `paths` and `impact`.
    jobs : int, optional
        As for `impact`.

    Returns
    -------
    Findings
    """
    tables = {}
    with suppress(Unsupported):
        tables["contrasts"] = contrasts(study).table
    with suppress(Unsupported):
        tables["correlations"] = correlations(study).table
    with suppress(Unsupported):
        tables["quadratic"] = quadratic(study).table
    with suppress(Unsupported):
        tables["paths"] = paths(study, seed=seed).table
    with suppress(Unsupported):
        explained, _ = impact_on_targets(study, seed, jobs)
        tables["impact"] = pd.concat([result.table for result in explained], ignore_index=True)
    return correct_together(study, tables)
