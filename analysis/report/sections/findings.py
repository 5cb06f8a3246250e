"""The opening summary. One correction covers everything that it could claim."""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from analysis.errors import count
from analysis.report.document import Block, Section
from analysis.report.sections.contrasts import largest, rankings
from analysis.report.sections.correlations import curve, strongest
from analysis.report.sections.impact import leanings
from analysis.report.sections.paths import associations
from analysis.report.wording import bullets, fitting, name, names, prose, series
from analysis.stats.analyses.contrasts import wins
from analysis.stats.clustered import ALPHA, holm
from analysis.study.model import Study

_MEASURES, _OUTCOMES = 8, 2  # that get a sentence of their own


def _goal_first(rows: pd.DataFrame, key: str, goal: str) -> list[tuple[str, pd.DataFrame]]:
    return sorted(rows.groupby(key, sort=False), key=lambda pair: pair[0] != goal)


def _contrasts(rows: pd.DataFrame, goal: str) -> Iterator[str]:
    measures = _goal_first(wins(rows), "measure", goal)
    for measure, won in measures[:1]:
        order = rankings(won)
        yield f"On {name(measure)}, {'; '.join(order[: fitting(order, 2, 100)])}. {largest(won)}"
    others = [f"On {name(measure)}, {rankings(won)[0]}." for measure, won in measures[1:]]
    shown = fitting(others, _MEASURES - 1, 110)
    yield from others[:shown]
    if rest := measures[1 + shown :]:
        yield f"Conditions also differed on {names(measure for measure, _ in rest)}."


def _correlations(rows: pd.DataFrame, goal: str) -> Iterator[str]:
    given = "Adjusted for condition, the" if "adjusted" in set(rows["kind"]) else "The"
    which = "strongest clear correlations were" if len(rows) > 1 else "one clear correlation was"
    yield f"{given} {which} {strongest(rows)}."


def _quadratic(rows: pd.DataFrame, goal: str) -> Iterator[str]:
    curves = series(map(curve, rows.sort_values("p_b2")[:2].itertuples()))
    lead = "One relation was clearly curved" if len(rows) == 1 else f"There were {len(rows):,} clearly curved relations"
    yield f"{lead}{'. In the clearest two,' if len(rows) > 2 else ':'} {curves}."


def _paths(rows: pd.DataFrame, goal: str) -> Iterator[str]:
    for outcome, own in _goal_first(rows, "lhs", goal)[:_OUTCOMES]:
        yield f"In the path model, higher {name(outcome)} went with {associations(own, 3)}."


def _impact(rows: pd.DataFrame, goal: str) -> Iterator[str]:
    for target, own in _goal_first(rows, "target", goal)[:_OUTCOMES]:
        yield f"For unseen people, higher {name(target)} was predicted by {leanings(own, 4)}."


# Each topic's sentences, its words for what was not found, its raw p and the columns that name a test.
_TOPICS: dict[str, tuple[Callable[[pd.DataFrame, str], Iterator[str]], str, str, list[str]]] = {
    "contrasts": (_contrasts, "a difference between conditions", "p_unadjusted", ["measure", "a", "b"]),
    "correlations": (_correlations, "a correlation between measures", "p", ["x", "y"]),
    "quadratic": (_quadratic, "a curved relation", "p_b2", ["x", "y"]),
    "paths": (_paths, "a path", "p", ["lhs", "rhs"]),
    "impact": (_impact, "a feature that predicts ratings", "p", ["target", "feature"]),
}


def _candidates(data: Mapping[str, pd.DataFrame], compared: bool) -> dict[str, pd.DataFrame]:
    tables = {topic: data[topic] for topic in _TOPICS if topic in data}
    if (rows := tables.get("correlations")) is not None:  # adjusted for condition, wherever that applies
        tables["correlations"] = rows[rows["kind"] != "within"].drop_duplicates(
            ["x", "y"], keep="last" if compared else "first"
        )
    if (rows := tables.get("paths")) is not None:
        tables["paths"] = rows[rows["op"] == "~"]
    tables = {topic: rows.dropna(subset=_TOPICS[topic][2]) for topic, rows in tables.items()}
    return {topic: rows for topic, rows in tables.items() if len(rows)}


def findings_section(study: Study, data: Mapping[str, pd.DataFrame]) -> Section:
    """Each topic gets an equal share of the 5%, and spends it by Holm's method."""
    tables, sentences, absent, tests = _candidates(data, len(study.conditions) > 1), list[str](), [], []
    for topic, rows in tables.items():
        say, words, p, keys = _TOPICS[topic]
        adjusted = (holm(rows[p]) * len(tables)).clip(max=1)
        # The summary never says more than the topic's own section does.
        claimed = (adjusted < ALPHA) & (rows["p_holm" if "p_holm" in rows else "p"] < ALPHA)
        sentences += say(rows[claimed], study.goal) if claimed.any() else ()
        absent += [] if claimed.any() else [words]
        test = rows[keys[0]].str.cat(rows[keys[1:]], sep=" | ")
        tests.append(
            pd.DataFrame({"topic": topic, "test": test, "p": rows[p], "p_summary": adjusted, "claimed": claimed})
        )
    people, ratings = count(len(study.participants), "person", "people"), count(len(study.person), "rating")
    source = f"These {'simulated ' * study.settings.simulated}data have {ratings} by {people}."
    if not tests:
        return Section(
            "findings", "Findings", [prose(source, "None of the analyses that this summary draws on was run.")]
        )
    summary = pd.concat(tests, ignore_index=True)
    correction = f"one correction across all {count(len(summary), 'test')} that this summary could draw on"
    blocks: list[Block] = [
        prose(source, f"What follows survives {correction}." if sentences else f"No finding survives {correction}."),
        *bullets(sentences),
        prose(
            f"By that standard there was no evidence of {series(absent, link='or')}; that does not rule one out."
            * bool(absent),
            "Relations between ratings are associations, not causes."
            * bool(set(summary["topic"][summary["claimed"]]) - {"contrasts"}),
            "Each section below corrects for its own tests only, so it may say more.",
        ),
    ]
    method = (
        f"The summary of findings holds the family-wise error at 5% over its {count(len(summary), 'test')}, which it "
        "splits equally between the analyses, with Holm's correction (Holm, 1979) within each."
    )
    return Section("findings", "Findings", blocks, {"findings": summary}, method)
