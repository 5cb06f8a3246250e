"""The opening summary: the claims of `analysis.findings`, in words."""

from collections.abc import Iterator

import pandas as pd

from analysis.errors import count
from analysis.figures.measures import goal_rows_first
from analysis.report.citations import cite
from analysis.report.document import Block, Heading, Section, bold
from analysis.report.glossary import Glossary, glossary
from analysis.report.sections.choices import choice_sentences
from analysis.report.sections.correlations import strongest
from analysis.report.sections.differences import FIXED_ORDER, described, leaders_with_size, note_on_extremes
from analysis.report.sections.effects import term_sentences
from analysis.report.sections.generality import generality
from analysis.report.sections.headline import comparison_blocks, description_blocks
from analysis.report.sections.impact import impact_key, predicted_by
from analysis.report.sections.paths import associations, more_of
from analysis.report.sections.quadratic import curve
from analysis.report.wording import bullets, fitting, prose, series
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.findings import Findings, Tables
from analysis.stats.analyses.pair_claims import wins
from analysis.stats.analyses.quadratic import Turning
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.study.building.remarks import sides_as_factors
from analysis.study.model import Study

_MOST_MEASURES = 8  # that get a sentence of their own
_MOST_OUTCOMES = 2
_COMPARISONS = {"effects", "contrasts", "choices"}


def _goal_first(rows: pd.DataFrame, key: str, goal: str) -> list[tuple[str, pd.DataFrame]]:
    return sorted(rows.groupby(key, sort=False), key=lambda pair: pair[0] != goal)


def _differences(rows: pd.DataFrame, goal: str, words: Glossary) -> Iterator[str]:
    (first, won), *others = _goal_first(wins(rows), "measure", goal)
    yield f"{words.on(first)}, {described(won, words, 2)}."
    sentences = [f"{words.on(measure)}, {leaders_with_size(won, words)}." for measure, won in others]
    shown = fitting(sentences, _MOST_MEASURES - 1, 150)
    yield from sentences[:shown]
    if others[shown:]:
        yield f"Conditions also differed on {words.names([measure for measure, _ in others[shown:]])}."


def _effects(rows: pd.DataFrame, compared: Contrasts, words: Glossary) -> Iterator[str]:
    for row in rows[:_MOST_MEASURES].itertuples():
        yield term_sentences(row, compared, words)
    if len(rows) > _MOST_MEASURES:
        yield cite(f"There were {count(len(rows) - _MOST_MEASURES, 'more effect')}.", "table:effects")


def _correlations(rows: pd.DataFrame, study: Study, turning: Turning) -> str:
    adjusted = len(study.conditions) > 1 and (rows["kind"] == "adjusted").all()
    held_equal = ["condition", *(name for name in ("position", "stimulus") if getattr(study, name))]
    opening = f"Adjusted for {series(held_equal)}, the" if adjusted else "The"
    which = "strongest clear correlations were" if len(rows) > 1 else "one clear correlation was"
    return f"{opening} {which} {strongest(rows, turning, 3, glossary(study))}."


def _curves(rows: pd.DataFrame, words: Glossary) -> str:
    curves = series(curve(row, words) for row in rows.sort_values("p_curved")[:2].itertuples())
    if len(rows) == 1:
        return f"One relation was clearly curved: {curves}."
    if len(rows) == 2:
        return f"Two relations were clearly curved: {curves}."
    return f"There were {len(rows):,} clearly curved relations. In the clearest two, {curves}."


def _sentences(tables: Tables, study: Study, turning: Turning, compared: Contrasts | None) -> Iterator[str]:
    """Each claim, with the table that it comes from."""
    words = glossary(study)
    claims = {topic: rows for topic, rows in tables.items() if len(rows)}
    if "effects" in claims and compared:
        yield from _effects(goal_rows_first(claims["effects"], study.goal), compared, words)
    if "contrasts" in claims:
        for sentence in _differences(claims["contrasts"], study.goal, words):
            yield cite(sentence, "table:contrasts")
    if "choices" in claims:
        for sentence in choice_sentences(claims["choices"]):
            yield cite(sentence, "table:choices")
    if "correlations" in claims:
        yield cite(_correlations(claims["correlations"], study, turning), "table:correlations")
    if "quadratic" in claims:
        yield cite(_curves(claims["quadratic"], words), "figure:quadratic")
    if "paths" in claims:
        for outcome, rows in _goal_first(claims["paths"], "lhs", study.goal)[:_MOST_OUTCOMES]:
            causes = associations(rows, 3, turning, words)
            yield cite(f"In the path model, {more_of(outcome, words)} went with {causes}.", "table:paths")
    if "impact" in claims:
        for target, rows in _goal_first(claims["impact"], "target", study.goal)[:_MOST_OUTCOMES]:
            key = impact_key(study, target)
            yield cite(f"For unseen people, {predicted_by(rows, turning, 4, words)}.", f"figure:impact-{key}")


def _claimed(tables: Tables) -> set[str]:
    return {topic for topic, rows in tables.items() if len(rows)}


def _caveats(result: Findings) -> Iterator[str]:
    """Topics overlap, so none is called absent while one of its kind has a claim."""
    claimed = _claimed(result.claims)
    relations = set(result.claims) - _COMPARISONS
    further = "further " if _claimed(result.planned) else ""
    absent = []
    if _COMPARISONS & set(result.claims) and not _COMPARISONS & claimed:
        absent.append(f"a {further}difference between conditions")
    if relations and not relations & claimed:
        absent.append(f"a {further if 'hypotheses' in result.planned else ''}relation between the variables")
    elif "quadratic" in relations - claimed:
        absent.append("a curved relation")
    if absent:
        yield f"That strict standard did not establish {series(absent, link='or')}, and does not rule one out."
    if relations & claimed:
        yield "Relations between measures are associations, not causes."
    yield "Each section below corrects for its own tests only, so it may say more."


def _planned_blocks(result: Findings, study: Study, compared: Contrasts | None) -> list[Block]:
    """The comparison on the goal. Declared hypotheses have a section of their own."""
    if not result.planned or "hypotheses" in result.planned:
        return []
    goal = glossary(study).name(study.goal)
    opening = f"No hypotheses were declared, so the comparison on the goal, {goal}, is the planned test."
    sentences = list(_sentences(result.planned, study, frozenset(), compared))
    if not sentences:
        verdict = "It did not establish a difference between the conditions, and does not rule one out."
        if compared and (compared.omnibus["p"][compared.omnibus["measure"] == study.goal] < ALPHA).any():
            verdict = (
                "The conditions differed overall, but the planned test, which has Holm's correction, did not "
                "establish where."
            )
        return [prose(opening, cite(verdict, "table:omnibus", "table:effects", "table:contrasts"))]
    return [prose(opening), *bullets(sentences)]


def _notes_on_extremes(claims: Tables, study: Study, compared: Contrasts | None) -> list[str]:
    """For each measure with a claimed difference, why its ratios are only a rough guide, if they are."""
    if compared is None:
        return []
    measures = [
        measure for topic in ("effects", "contrasts") if topic in claims for measure in claims[topic]["measure"]
    ]
    return [note_on_extremes(measure, compared, glossary(study)) for measure in dict.fromkeys(measures)]


def _exploratory_blocks(result: Findings, study: Study, turning: Turning, compared: Contrasts | None) -> list[Block]:
    if not result.claims:
        return []
    sentences = list(_sentences(result.claims, study, turning, compared))
    tests = count(int((~result.table["planned"]).sum()), "test")
    correction = (
        f"one correction, at {result.exploratory_alpha:.0%}, across the {tests} that this summary could draw on"
    )
    opening = "Everything else is exploratory." if result.planned else "These findings are exploratory."
    if "hypotheses" in result.planned:
        opening += " The declared comparisons are not repeated here."
    verdict = f"What follows survives {correction}." if sentences else f"Nothing survives {correction}."
    heading = [Heading("Exploratory findings")] if result.planned and "hypotheses" not in result.planned else []
    closing = prose(*_notes_on_extremes(result.claims, study, compared), *_caveats(result))
    return [*heading, prose(opening, verdict), *bullets(sentences), closing]


def _method(result: Findings, study: Study) -> str:
    sentences = []
    if result.planned and "hypotheses" not in result.planned:
        goal = glossary(study).name(study.goal)
        sentences.append(f"The comparison on {goal} was the planned family of tests, with a family-wise error of 5%.")
    if result.claims:
        tests = count(int((~result.table["planned"]).sum()), "exploratory test")
        sentences.append(
            f"The summary holds the family-wise error of its {tests} at {result.exploratory_alpha:.0%}, which it "
            "splits equally between the analyses, with Holm's correction (Holm, 1979) within each."
        )
    return " ".join(sentences)


def _headline(
    result: Findings, study: Study, compared: Contrasts | None, described: pd.DataFrame | None
) -> list[Block]:
    """The answer on the goal. Declared hypotheses take its place."""
    if study.settings.hypotheses or study.goal not in study.measures or any(sides_as_factors(study)):
        return []
    goal = study.measures[study.goal]
    if compared and study.goal in compared.models:
        pairs = compared.table[compared.table["measure"] == study.goal]
        # Among several factors the planned tests are of terms, and a pair is claimed only where one was found.
        claimed = result.planned.get("contrasts", pairs[pairs["claimed"]])
        return comparison_blocks(goal, compared, pairs, claimed, study)
    if described is None:
        return []
    return description_blocks(goal, described[described["measure"] == study.goal], glossary(study))


def _source(study: Study) -> str:
    data = "simulated data" if study.settings.simulated else "data"
    source = f"These {data} come from {count(len(study.participants), 'person', 'people')}"
    answered = study.rows([study.measures[study.goal]]).people if study.goal in study.measures else 0
    if 0 < answered < len(study.participants):
        source += f", of whom {answered:,} gave an answer on {glossary(study).name(study.goal)}"
    return f"{source}."


def findings_section(
    result: Findings, study: Study, turning: Turning, compared: Contrasts | None, described: pd.DataFrame | None = None
) -> Section:
    """`described` is the table of descriptives, if the report has it."""
    source = _source(study)
    headline = _headline(result, study, compared, described)
    if result.table.empty:
        blocks = [*headline, prose(source, "There is no test that this summary could draw on.")]
        return Section("findings", "Findings", blocks)
    differed = bool(_COMPARISONS & (_claimed(result.planned) | _claimed(result.claims)))
    blocks = [
        *headline,
        prose(
            source,
            "" if "hypotheses" in result.planned else generality(study),
            "" if "hypotheses" in result.planned else glossary(study).note_on_reversed,
            FIXED_ORDER if differed and compared and compared.fixed_order else "",
        ),
        *(prose(bold(question)) for question in sides_as_factors(study)),
        *_planned_blocks(result, study, compared),
        *_exploratory_blocks(result, study, turning, compared),
    ]
    title = "Exploratory findings" if "hypotheses" in result.planned else "Findings"
    return Section("findings", title, blocks, {"findings": result.table}, _method(result, study))
