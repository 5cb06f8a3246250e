"""Whether the opening summary makes a false claim."""

from contextlib import suppress

import analysis
from analysis import Study, Unsupported
from analysis.stats.analyses.findings import Findings, correct_together, has_predictors
from calibration import results
from calibration.truth import Truth

_TABLES = {
    "hypotheses": lambda study: results.hypotheses(study).table,
    "effects": lambda study: results.contrasts(study).effects,
    "contrasts": lambda study: results.contrasts(study).table,
    "choices": lambda study: results.choices(study).table,
    "correlations": lambda study: results.correlations(study).table,
    "quadratic": lambda study: results.quadratic(study).table,
    "paths": lambda study: results.paths(study).table,
    "impact": lambda study: results.impact(study).table,
}


def has_false_claim(summary: Findings, truth: Truth) -> bool:
    claimed = summary.table[summary.table["claimed"].astype(bool)]
    if any(not truth.allows(row.topic, row.test.split(" | ")) for row in claimed.itertuples()):
        return True
    # No design without its effect has a turn, even where it has a curve.
    return "quadratic" in summary.claims and bool(summary.claims["quadratic"]["turning_point"].notna().any())


def summary_of_doubtful_topics(study: Study, truth: Truth) -> Findings:
    """The summary without the topics in which every claim is true."""
    tables = {}
    for topic, table_of in _TABLES.items():
        if topic not in truth.topics and (topic != "impact" or has_predictors(study)):
            with suppress(Unsupported):
                tables[topic] = table_of(study)
    return correct_together(study, tables)


def false_summary(study: Study, truth: Truth) -> bool:
    """Judge `analysis.findings`.

    More topics can only make its correction stricter. So it needs running only if the doubtful topics
    give a false claim on their own, which saves much of the time.
    """
    if not has_false_claim(summary_of_doubtful_topics(study, truth), truth):
        return False
    return has_false_claim(analysis.findings(study, jobs=1), truth)
