"""Which conditions differ: the mixed model, and the ordinal model and classical tests beside it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.report.document import Block, Figure, Heading, Section, italic
from analysis.report.wording import (
    P_HOLM,
    N,
    P,
    bounded,
    bullets,
    column,
    degrees,
    fitting,
    interval,
    name,
    names,
    number,
    p_is,
    p_value,
    points,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.contrasts import Contrasts, wins
from analysis.stats.analyses.ordinal import Ordinal, agreement
from analysis.stats.estimators.multiplicity import ALPHA

F, DF = italic("F"), italic("df")
FIXED_ORDER = (
    "Some conditions were always, or almost always, shown in the same position, so a difference between them may be "
    "an effect of the order."
)
_MOST_DISAGREEMENTS = 8  # that are listed
_D = f"{italic('d')} is the difference in standard deviations of one rating."
_PAIR = {"Measure": "measure", "A": "a", "B": "b"}
_DIFFERENCE = {
    "A − B": column("estimate"),
    "95% CI": interval,
    DF: column("df", degrees),
    italic("d"): column("d"),
    P: column("p", p_value),
}


def rankings(won: pd.DataFrame) -> list[str]:
    """One measure's significant pairs, leaders first, as in "A and B were rated above C"."""
    below, above = dict[str, list[str]](), dict[tuple[str, ...], list[str]]()
    for higher, lower in zip(won["higher"], won["lower"], strict=True):
        below.setdefault(higher, []).append(lower)
    for higher, lows in sorted(below.items(), key=lambda pair: -len(pair[1])):
        above.setdefault(tuple(lows), []).append(higher)
    return [
        f"{names(top, 5)} {'were' if len(top) > 1 else 'was'} rated above {names(low, 5)}" for low, top in above.items()
    ]


def largest(won: pd.DataFrame, more: Callable[[Any], str] = lambda row: "") -> str:
    """A pair that is not significant may lie further apart, so the sentence says which it means."""
    top = next(won.nlargest(1, "estimate").itertuples())
    which = f"largest such difference, {name(top.higher)} over {name(top.lower)}," if len(won) > 1 else "difference"
    return f"The {which} was {number(top.estimate)} points, 95% CI {interval(top)}{more(top)}."


def _verdict(test: Any, won: pd.DataFrame, several: bool) -> str:
    """One measure's result. `several` says whether its p was corrected for other measures."""
    if np.isnan(test.p):
        return f"On {name(test.measure)}, no difference could be tested."
    shown_p = f"Holm {p_is(test.p_holm)}" if several else p_is(test.p)
    statistic = (
        f"{F}({degrees(test.df1)}, {degrees(test.df2)}) = {number(test.f)}" if np.isfinite(test.f) else "range test"
    )
    opening = f"On {name(test.measure)} ({statistic}, {shown_p})"
    if test.p_holm >= ALPHA:
        return f"{opening}, there was no evidence that the conditions differ."
    if won.empty:
        return f"{opening}, the conditions differed, but no single pair did so clearly."
    order = rankings(won)
    shown = order[: fitting(order, 3, 100)]
    if len(shown) < len(order):
        shown.append(f"in all, {len(won):,} pairs differed")
    size = largest(won, lambda top: f", {stat('d', number(top.d))}, {p_is(top.p)}")
    return f"{opening}, {'; '.join(shown)}. {size}"


def _group_verdicts(groups: pd.DataFrame) -> Iterator[str]:
    won = wins(groups)
    for (higher, lower), rows in won.groupby(["higher", "lower"], sort=False):
        yield f"The group {name(higher)} was rated above the group {name(lower)} on {names(rows['measure'])}."
    tested = groups["measure"][groups["p"].notna()].unique()
    if rest := [measure for measure in tested if measure not in set(won["measure"])]:
        yield f"There was no evidence that the groups differ on {names(rest, link='or')}."


def _equivalence(result: Contrasts) -> Iterator[Block]:
    table = pd.concat([result.table, result.groups], ignore_index=True)
    same = table[table["p_equivalent_holm"] < ALPHA]
    pairs = [f"{name(row.a)} with {name(row.b)} on {name(row.measure)}" for row in same.itertuples()]
    margin = points(result.margin or 0)
    yield Heading("No worse than")
    yield prose(
        f"After Holm's correction, {count(len(pairs), 'pair was', 'pairs were')} equivalent within {margin}: "
        f"{series(pairs, fitting(pairs, 8, 45))}."
        if pairs
        else f"No pair was shown to be equivalent within {margin}.",
        "An equivalent pair that also differs does so by less than the margin." if same["claimed"].any() else "",
    )
    tests = {"A no worse": "p_a_no_worse", "B no worse": "p_b_no_worse", "Equivalent (Holm)": "p_equivalent_holm"}
    yield show_table(
        "equivalence",
        table,
        f"One-sided tests against a margin of {margin}, as {P} values.",
        _PAIR,
        {"A − B": column("estimate"), **{title: column(key, p_value) for title, key in tests.items()}},
        "The one-sided tests are not adjusted, so they serve for a pair that was chosen in advance.",
        smallest="p_equivalent",
    )


def _classical(tests: pd.DataFrame) -> Block:
    corrected = bool(tests["p_corrected"].notna().any())
    values = {
        "Statistic": column("statistic"),
        DF: lambda row: ", ".join(degrees(df) for df in (row.df1, row.df2) if np.isfinite(df)),
        P: column("p", p_value),
        **({f"Corrected {P}": column("p_corrected", p_value)} if corrected else {}),
        "Effect": column("effect_size", bounded),
    }
    effects = series(
        f"{effect} ({test})" for test, effect in dict(zip(tests["test"], tests["effect"], strict=True)).items()
    )
    note = f"The effect is {effects}."
    if corrected:
        note += " The correction is Greenhouse and Geisser's."
    note += " These tests are not adjusted for position, for covariates or for the number of measures."
    caption = "The classical tests of any difference between the conditions."
    return show_table("classical", tests, caption, {"Measure": "measure", "Test": "test"}, values, note)


def _omnibus_table(omnibus: pd.DataFrame, mixed: bool) -> Block:
    values = {
        F: column("f"),
        DF: lambda row: f"{degrees(row.df1)}, {degrees(row.df2)}",
        P: column("p", p_value),
        P_HOLM: column("p_holm", p_value),
    }
    note = "The tests are cluster-robust. omnibus.csv also has them under the model's own assumptions."
    if mixed:
        values["ICC"] = column("icc", bounded)
        note += " ICC is the share of the variance that lies between people."
    values[N] = column("n", whole)
    caption = "Tests of any difference between the conditions."
    return show_table("omnibus", omnibus, caption, {"Measure": "measure"}, values, note)


def _pair_blocks(result: Contrasts) -> list[Block]:
    caption = "Differences between conditions, with Tukey's intervals. A filled dot marks a pair that differs."
    if result.margin:
        caption += " The grey band is the margin of equivalence."
    differing = int(result.table["claimed"].sum())
    alt = f"A dot plot of differences with intervals. Of {count(len(result.table), 'pair')}, {differing:,} differed."
    note = f"Intervals and {P} have Tukey's adjustment within each measure. {_D}"
    table_caption = "Differences between pairs of conditions."
    return [
        Figure("contrasts", caption, alt, result.plot),
        show_table("contrasts", result.table, table_caption, _PAIR, _DIFFERENCE, note, smallest="p"),
    ]


def _group_blocks(groups: pd.DataFrame) -> list[Block]:
    note = (
        f"Each group is the mean of its conditions. {P} has Holm's correction within each measure, and the "
        f"sentences above also correct over the measures. {_D}"
    )
    return [
        prose(*_group_verdicts(groups)),
        show_table("groups", groups, "Differences between groups of conditions.", _PAIR, _DIFFERENCE, note),
    ]


def contrasts_section(result: Contrasts, classical: pd.DataFrame | None, no_classical: Sequence[str]) -> Section:
    """`no_classical` says which measures have no classical test, and why."""
    won = wins(result.table)
    mixed = bool(result.omnibus["icc"].notna().any())
    several = result.omnibus["p"].count() > 1
    model = "a linear mixed model with a random intercept per person" if mixed else "a linear model"
    if result.covariates:
        model += f", adjusted for {names(result.covariates)}"
    corrected = ", after Holm's correction for the number of measures," if several else ""
    blocks: list[Block] = [
        prose(
            f"Each measure was compared by {model}, with errors that are robust to unequal variances and to a "
            "person's answers being alike.",
            f"A pair is said to differ if the test of any difference is significant{corrected} and so is the pair's "
            "own test with Tukey's adjustment.",
            FIXED_ORDER if result.fixed_order else "",
        ),
        *bullets(_verdict(test, won[won["measure"] == test.measure], several) for test in result.omnibus.itertuples()),
        *map(prose, result.notes),
        _omnibus_table(result.omnibus, mixed),
        *_pair_blocks(result),
    ]
    data = {"omnibus": result.omnibus, "contrasts": result.table, "adjusted_means": result.means}
    method = (
        f"Conditions were compared on each measure by {model}. Errors were cluster-robust by person (CR2), with the "
        "degrees of freedom of Bell and McCaffrey (2002) and the approximate Hotelling test (Pustejovsky & Tipton, "
        "2018). All pairs were tested with Tukey's adjustment (Games & Howell, 1976)."
    )
    if len(result.groups):
        data["groups"] = result.groups
        blocks += _group_blocks(result.groups)
    if result.margin:
        tests = ["p_a_no_worse", "p_b_no_worse", "p_equivalent", "p_equivalent_holm"]
        data["equivalence"] = pd.concat([result.table, result.groups])[["measure", "a", "b", "estimate", *tests]]
        blocks += _equivalence(result)
        method += f" Equivalence within {points(result.margin)} was tested by two one-sided tests (Schuirmann, 1987)."
    if classical is not None:
        data["classical"] = classical
        blocks.append(_classical(classical))
    left_out = [f"contrasts: {reason}" for reason in (*result.left_out, *no_classical)]
    return Section("contrasts", "Differences between conditions", blocks, data, method, left_out)


def _disagreement(row: Any) -> str:
    if row.claimed_linear and row.claimed_ordinal:
        verdict = "the two find opposite differences"
    else:
        verdict = f"only the {'linear' if row.claimed_linear else 'ordinal'} model finds a difference"
    return f"{name(row.a)} against {name(row.b)} on {name(row.measure)}: {verdict}."


def _agreement_blocks(result: Ordinal, linear: Contrasts) -> list[Block]:
    both = agreement(linear.table, result.table)
    if both.empty:
        return []
    opening = "This model and the linear one"
    if len(both) < len(linear.table):
        opening = f"Both models could test {len(both):,} of the {len(linear.table):,} pairs. Among those, the two"
    disagreeing = both[~both["agree"]]
    if disagreeing.empty:
        return [prose(f"{opening} agree{' on every pair' if len(both) == len(linear.table) else ''}.")]
    sentence = f"{opening} disagree on {count(len(disagreeing), 'pair')}, which should be read with care"
    sentence += f". The first {_MOST_DISAGREEMENTS} are:" if len(disagreeing) > _MOST_DISAGREEMENTS else ":"
    return [prose(sentence), *bullets(map(_disagreement, disagreeing[:_MOST_DISAGREEMENTS].itertuples()))]


def ordinal_section(result: Ordinal, linear: Contrasts | None) -> Section:
    table = result.table
    mixed = table["participant_sd"].notna().any()
    model = "a cumulative-logit mixed model" if mixed else "a cumulative-logit model"
    verdict = f"Of {count(int(table['p'].count()), 'tested pair')}, {table['claimed'].sum():,} differed."
    values = {"Log odds": column("log_odds"), italic("SE"): column("se"), "95% CI": interval, P: column("p", p_value)}
    note = f"Positive log odds mean higher answers for A than for B. Intervals and {P} have Tukey's adjustment."
    blocks: list[Block] = [
        prose(
            f"A scale's points need not be evenly spaced, so single items were also compared by {model}, with robust "
            "errors. A pair must pass Tukey's test, and its measure the test of any difference with Holm's correction.",
            verdict,
        ),
        *(_agreement_blocks(result, linear) if linear else []),
        *map(prose, result.notes),
        Figure(
            "ordinal",
            "Differences between conditions in the ordinal model. A filled dot marks a pair that differs.",
            f"A dot plot of log odds with intervals. {verdict}",
            result.plot,
        ),
        show_table("ordinal", table, "Pairs of conditions in the ordinal model.", _PAIR, values, note, smallest="p"),
    ]
    fitted = ", fitted by adaptive Gauss-Hermite quadrature" if mixed else ""
    method = f"Single items were also compared by {model} (McCullagh, 1980){fitted}, with a sandwich by person."
    # What the linear model leaves out too is listed once, under its name.
    listed = linear.left_out if linear else ()
    left_out = [f"ordinal: {reason}" for reason in result.left_out if reason not in listed]
    data = {"ordinal": table, "ordinal_omnibus": result.omnibus}
    return Section("ordinal", "The ordinal model", blocks, data, method, left_out)
