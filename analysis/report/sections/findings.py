"""The opening summary: the claims of `analysis.findings`, in words."""

from collections.abc import Iterator

import pandas as pd

from analysis.errors import count
from analysis.report.document import Block, Section
from analysis.report.glossary import Glossary, glossary
from analysis.report.sections.contrasts import FIXED_ORDER, largest, rankings
from analysis.report.sections.correlations import strongest
from analysis.report.sections.impact import leanings
from analysis.report.sections.paths import associations, more_of
from analysis.report.sections.quadratic import curve
from analysis.report.wording import bullets, fitting, name, names, prose, series
from analysis.stats.analyses.contrasts import wins
from analysis.stats.analyses.findings import Findings
from analysis.stats.analyses.quadratic import Turning
from analysis.study.model import Study

_MOST_MEASURES = 8  # that get a sentence of their own
_MOST_OUTCOMES = 2


def _goal_first(rows: pd.DataFrame, key: str, goal: str) -> list[tuple[str, pd.DataFrame]]:
    return sorted(rows.groupby(key, sort=False), key=lambda pair: pair[0] != goal)


def _differences(rows: pd.DataFrame, goal: str) -> Iterator[str]:
    (first, won), *others = _goal_first(wins(rows), "measure", goal)
    order = rankings(won)
    yield f"On {name(first)}, {'; '.join(order[: fitting(order, 2, 100)])}. {largest(won)}"
    sentences = [f"On {name(measure)}, {rankings(won)[0]}." for measure, won in others]
    shown = fitting(sentences, _MOST_MEASURES - 1, 110)
    yield from sentences[:shown]
    if others[shown:]:
        yield f"Conditions also differed on {names(measure for measure, _ in others[shown:])}."


def _correlations(rows: pd.DataFrame, study: Study, turning: Turning) -> str:
    adjusted = len(study.conditions) > 1 and (rows["kind"] == "adjusted").all()
    opening = "Adjusted for condition, the" if adjusted else "The"
    which = "strongest clear correlations were" if len(rows) > 1 else "one clear correlation was"
    return f"{opening} {which} {strongest(rows, turning, 3, glossary(study))}."


def _curves(rows: pd.DataFrame, words: Glossary) -> str:
    curves = series(curve(row, words) for row in rows.sort_values("p_curved")[:2].itertuples())
    if len(rows) == 1:
        return f"One relation was clearly curved: {curves}."
    if len(rows) == 2:
        return f"Two relations were clearly curved: {curves}."
    return f"There were {len(rows):,} clearly curved relations. In the clearest two, {curves}."


def _sentences(result: Findings, study: Study, turning: Turning) -> Iterator[str]:
    claims = {topic: rows for topic, rows in result.claims.items() if len(rows)}
    if "contrasts" in claims:
        yield from _differences(claims["contrasts"], study.goal)
    if "correlations" in claims:
        yield _correlations(claims["correlations"], study, turning)
    if "quadratic" in claims:
        yield _curves(claims["quadratic"], glossary(study))
    if "paths" in claims:
        for outcome, rows in _goal_first(claims["paths"], "lhs", study.goal)[:_MOST_OUTCOMES]:
            causes = associations(rows, 3, turning, glossary(study))
            yield f"In the path model, {more_of(outcome, glossary(study))} went with {causes}."
    if "impact" in claims:
        for target, rows in _goal_first(claims["impact"], "target", study.goal)[:_MOST_OUTCOMES]:
            words = glossary(study)
            features = leanings(rows, turning, 4, words)
            yield f"For unseen people, higher {words.name(target)} was predicted by {features}."


def _caveats(result: Findings, fixed_order: bool) -> Iterator[str]:
    """The topics on relations overlap, so none of them is called absent while another has a claim."""
    claimed = {topic for topic, rows in result.claims.items() if len(rows)}
    relations = set(result.claims) - {"contrasts"}
    absent = []
    if "contrasts" in result.claims and "contrasts" not in claimed:
        absent.append("a difference between conditions")
    if relations and not relations & claimed:
        absent.append("a relation between the variables")
    elif "quadratic" in relations - claimed:
        absent.append("a curved relation")
    if absent:
        yield f"That strict standard did not establish {series(absent, link='or')}, and does not rule one out."
    if fixed_order and "contrasts" in claimed:
        yield FIXED_ORDER
    if relations & claimed:
        yield "Relations between ratings are associations, not causes."
    yield "Each section below corrects for its own tests only, so it may say more."


def findings_section(result: Findings, study: Study, turning: Turning, fixed_order: bool) -> Section:
    data = "simulated data" if study.settings.simulated else "data"
    people = count(len(study.participants), "person", "people")
    source = f"These {data} have {count(len(study.person), 'rating')} by {people}."
    if result.table.empty:
        return Section("findings", "Findings", [prose(source, "There is no test that this summary could draw on.")])
    sentences = list(_sentences(result, study, turning))
    tests = count(len(result.table), "test")
    correction = f"one correction across the {tests} that this summary could draw on"
    blocks: list[Block] = [
        prose(source, f"What follows survives {correction}." if sentences else f"No finding survives {correction}."),
        *bullets(sentences),
        prose(*_caveats(result, fixed_order)),
    ]
    method = (
        f"The summary of findings holds the family-wise error at 5% over its {tests}, which it "
        "splits equally between the analyses, with Holm's correction (Holm, 1979) within each."
    )
    return Section("findings", "Findings", blocks, {"findings": result.table}, method)
