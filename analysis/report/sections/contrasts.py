"""Which conditions differ: the mixed model, and the ordinal model and classical tests beside it."""

from collections.abc import Callable, Iterator
from typing import Any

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
from analysis.stats.analyses.ordinal import Ordinal, disagreements
from analysis.stats.clustered import ALPHA

F, DF = italic("F"), italic("df")
_TORN = 8  # disagreements that are listed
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


def _verdict(test: Any, won: pd.DataFrame) -> str:
    omnibus = f"{F}({degrees(test.df1)}, {degrees(test.df2)}) = {number(test.f)}, {p_is(test.p)}"
    if won.empty:
        return f"On {name(test.measure)} ({omnibus}), there was no evidence that any pair of conditions differs."
    size = largest(won, lambda top: f", {stat('d', number(top.d))}, {p_is(top.p)}")
    order = rankings(won)
    shown = fitting(order, 3, 100)
    rest = f"; in all, {len(won):,} pairs differed" * (len(order) > shown)
    return f"On {name(test.measure)} ({omnibus}), {'; '.join(order[:shown])}{rest}. {size}"


def _group_verdicts(groups: pd.DataFrame) -> Iterator[str]:
    won = wins(groups)
    for (higher, lower), rows in won.groupby(["higher", "lower"], sort=False):
        yield f"The group {name(higher)} was rated above the group {name(lower)} on {names(rows['measure'])}."
    if rest := [measure for measure in groups["measure"].unique() if measure not in set(won["measure"])]:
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
        else f"No pair was shown to be equivalent within {margin}."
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
        DF: lambda row: ", ".join(degrees(df) for df in (row.df1, row.df2) if df == df),
        P: column("p", p_value),
        **({f"Corrected {P}": column("p_corrected", p_value)} if corrected else {}),
        "Effect": column("effect_size", bounded),
    }
    effects = series(
        f"{effect} ({test})" for test, effect in dict(zip(tests["test"], tests["effect"], strict=True)).items()
    )
    note = f"The effect is {effects}." + " The correction is Greenhouse and Geisser's." * corrected
    caption = "The classical tests of any difference between the conditions."
    return show_table("classical", tests, caption, {"Measure": "measure", "Test": "test"}, values, note)


def contrasts_section(result: Contrasts, classical: pd.DataFrame | None) -> Section:
    won, mixed = wins(result.table), result.omnibus["icc"].notna().any()
    model = "a linear mixed model with a random intercept per person" if mixed else "a linear model"
    adjusted = f", adjusted for {names(result.covariates)}" if result.covariates else ""
    omnibus = {
        F: column("f"),
        DF: lambda row: f"{degrees(row.df1)}, {degrees(row.df2)}",
        P: column("p", p_value),
        P_HOLM: column("p_holm", p_value),
        **({"ICC": column("icc", bounded)} if mixed else {}),
        N: column("n", whole),
    }
    scaled = f"{italic('d')} is the difference in standard deviations of one rating."
    blocks: list[Block] = [
        prose(f"Each measure was compared by {model}{adjusted}. Tests of pairs have Tukey's adjustment."),
        *bullets(_verdict(test, won[won["measure"] == test.measure]) for test in result.omnibus.itertuples()),
        *map(prose, result.notes),
        show_table(
            "omnibus",
            result.omnibus,
            "Tests of any difference between the conditions.",
            {"Measure": "measure"},
            omnibus,
            "ICC is the share of the variance that lies between people." if mixed else "",
        ),
        Figure(
            "contrasts",
            "Differences between conditions. A filled dot marks a pair whose interval, after Tukey's adjustment, "
            "excludes zero." + " The grey band is the margin of equivalence." * bool(result.margin),
            f"A dot plot of differences with intervals. Of {count(len(result.table), 'pair')}, {len(won):,} differed.",
            result.plot,
        ),
        show_table(
            "contrasts",
            result.table,
            "Differences between pairs of conditions.",
            _PAIR,
            _DIFFERENCE,
            f"Intervals and {P} have Tukey's adjustment within each measure. {scaled}",
            smallest="p",
        ),
    ]
    data = {"omnibus": result.omnibus, "contrasts": result.table, "adjusted_means": result.means}
    method = f"Conditions were compared on each measure by {model}{adjusted}"
    method += ", fitted by REML, with Satterthwaite's degrees of freedom (Kuznetsova et al., 2017)" if mixed else ""
    method += "; all pairs were tested with Tukey's adjustment (Kramer, 1956)."
    if len(result.groups):
        data["groups"] = result.groups
        blocks.append(prose(*_group_verdicts(result.groups)))
        note = f"Each group is the mean of its conditions. {P} has Holm's correction within each measure. {scaled}"
        blocks.append(
            show_table("groups", result.groups, "Differences between groups of conditions.", _PAIR, _DIFFERENCE, note)
        )
    if result.margin:
        data["equivalence"] = pd.concat([result.table, result.groups]).filter(
            regex="^(measure|a|b|estimate|p_[abe].*)$"
        )
        blocks += _equivalence(result)
        method += f" Equivalence within {points(result.margin)} was tested by two one-sided tests (Schuirmann, 1987)."
    if classical is not None:
        data["classical"] = classical
        blocks.append(_classical(classical))
    return Section("contrasts", "Differences between conditions", blocks, data, method)


def ordinal_section(result: Ordinal, linear: Contrasts | None) -> Section:
    table, mixed = result.table, result.table["participant_sd"].notna().any()
    model = f"a cumulative-logit {'mixed ' if mixed else ''}model"
    found = f"Of {count(len(table), 'pair')}, {(table['p'] < ALPHA).sum():,} differed after Tukey's adjustment."
    blocks: list[Block] = [
        prose(f"A scale's points need not be evenly spaced, so single items were also compared by {model}.", found)
    ]
    if linear:
        torn = disagreements(linear.table, table)
        which = f"disagree on {count(len(torn), 'pair')}, which should be read with care"
        which += f". The first {_TORN} are:" if len(torn) > _TORN else ":"
        blocks.append(prose(f"This model and the linear one {which if len(torn) else 'agree on every pair.'}"))
        blocks += bullets(
            f"{name(row.a)} against {name(row.b)} on {name(row.measure)}: linear {p_is(row.p_linear)}, "
            f"ordinal {p_is(row.p_ordinal)}."
            for row in torn[:_TORN].itertuples()
        )
    values = {"Log odds": column("log_odds"), italic("SE"): column("se"), "95% CI": interval, P: column("p", p_value)}
    note = f"Positive log odds mean higher answers for A than for B. Intervals and {P} have Tukey's adjustment."
    blocks += [
        *map(prose, result.notes),
        Figure(
            "ordinal",
            "Differences between conditions in the ordinal model. A filled dot marks a pair that differs.",
            f"A dot plot of log odds with intervals. {found}",
            result.plot,
        ),
        show_table("ordinal", table, "Pairs of conditions in the ordinal model.", _PAIR, values, note, smallest="p"),
    ]
    fitted = ", fitted by adaptive Gauss-Hermite quadrature" if mixed else ""
    method = f"Single items were also compared by {model} (McCullagh, 1980){fitted}."
    return Section("ordinal", "The ordinal model", blocks, {"ordinal": table}, method)
