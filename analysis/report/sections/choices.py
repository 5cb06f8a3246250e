"""Which options people preferred."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, italic
from analysis.report.glossary import Glossary
from analysis.report.sections.differences import higher_over_lower, higher_over_lower_interval, rankings, ratio
from analysis.report.sections.effects import DF, F, both_df, f_test
from analysis.report.wording import (
    P_HOLM,
    N,
    P,
    bullets,
    column,
    fitting,
    interval,
    name,
    names,
    p_is,
    p_value,
    percent,
    prose,
    series,
    show_table,
    whole,
)
from analysis.stats.analyses.choices import Choices
from analysis.stats.analyses.pair_claims import turned
from analysis.stats.estimators.multiplicity import ALPHA

_FIXED_SIDES = "The sides were fixed, or nearly so, and this may be a preference for one side."
_ANSWERS = {"two-way": "side-by-side answer", "scale": "side-by-side answer", "pick": "pick", "ranks": "ranking"}


class _Preferring(Glossary):
    def exceeded(self, measure: str, higher: str, lower: str, plural: bool = False) -> str:
        return f"{higher} {'were' if plural else 'was'} preferred to {lower}"


def _preferences(claimed: pd.DataFrame, most: int) -> str:
    """One choice's claimed pairs, from the middle of a sentence on."""
    won = turned(claimed.assign(estimate=claimed["log_odds"]))
    order = rankings(won, _Preferring({}))
    shown = order[: fitting(order, most, 100)]
    if len(shown) < len(order):
        shown.append(f"in all, {len(won):,} pairs differed")
    top = next(won.nlargest(1, "estimate").itertuples())
    odds = f"{ratio(top.estimate)} to 1, 95% CI {interval(top, ratio)}"
    if top.separated:  # the estimate depends on how it was kept finite
        odds = f"at least {ratio(top.ci_low)} to 1 (the lower limit of the 95% CI)"
    if len(won) == 1:
        text = f"{shown[0]}, with odds of {odds}."
    else:
        pair = f"{name(top.higher)} over {name(top.lower)}"
        text = f"{'; '.join(shown)}. The largest of these odds, for {pair}, were {odds}."
    return f"{text} {_FIXED_SIDES}" if won["fixed_sides"].any() else text


def choice_sentences(rows: pd.DataFrame) -> Iterator[str]:
    """A sentence or two for each choice, from the rows of `Choices.table` that may be claimed."""
    for measure, claimed in rows.groupby("measure", sort=False):
        yield f"In the choice {name(str(measure))}, {_preferences(claimed, 2)}"


def _verdict(test: Any, pairs: pd.DataFrame, several: bool) -> str:
    """One choice's result. `several` says whether its p was corrected for other choices."""
    answers = f"{count(test.n, _ANSWERS[test.form])} by {count(test.people, 'person', 'people')}"
    if test.stimuli:
        answers += f" on {test.stimuli:,} stimuli"
    if np.isnan(test.p):
        return f"In the choice {name(test.measure)} ({answers}), no preference could be tested."
    statistic = f_test(test) if np.isfinite(test.f) else "range test"
    shown_p = f"Holm {p_is(test.p_holm)}" if several else p_is(test.p)
    opening = f"In the choice {name(test.measure)} ({answers}; {statistic}, {shown_p})"
    if test.p_holm >= ALPHA:
        return f"{opening}, there was no evidence that any option is preferred to another."
    if not pairs["claimed"].any():
        return f"{opening}, the options differed, but no single pair did so clearly."
    return f"{opening}, {_preferences(pairs[pairs['claimed']], 3)}"


def _side_sentences(result: Choices) -> Iterator[str]:
    several = result.sides["p"].count() > 1
    for side in result.sides.dropna(subset="p").itertuples():
        shown_p = f"Holm {p_is(side.p_holm)}" if several else p_is(side.p)
        size = f"(odds of left over right {ratio(side.log_odds)}, 95% CI {interval(side, ratio)}, {shown_p})"
        opening = f"In the choice {name(side.measure)}"
        if side.p_holm < ALPHA:
            favoured = "left" if side.log_odds > 0 else "right"
            yield f"{opening}, people favoured the {favoured} side {size}. The model allows for that."
        else:
            yield f"{opening}, there was no evidence of a bias to one side {size}."


def _fixed_side_sentences(result: Choices) -> Iterator[str]:
    for measure, pairs in result.table[result.table["fixed_sides"]].groupby("measure", sort=False):
        which = series((f"{name(row.a)} against {name(row.b)}" for row in pairs.itertuples()), 4)
        yield (
            f"In the choice {name(str(measure))}, the sides were fixed, or nearly so. A bias to one side "
            f"cannot be estimated, and would be part of the odds for {which}."
        )


def _generality(omnibus: pd.DataFrame) -> str:
    with_stimuli = omnibus["measure"][omnibus["stimuli"] > 0]
    if len(with_stimuli) == len(omnibus):
        return "The claims generalise over people and over stimuli."
    if len(with_stimuli):
        return f"The claims generalise over people, and for {names(with_stimuli)} over stimuli too."
    return "The claims generalise over people, for the very things that they were shown."


def _omnibus_table(omnibus: pd.DataFrame) -> Block:
    values = {"Answers": column("n", whole), "People": column("people", whole)}
    if omnibus["stimuli"].any():
        values["Stimuli"] = column("stimuli", whole)
    values |= {F: column("f"), DF: both_df, P: column("p", p_value), P_HOLM: column("p_holm", p_value)}
    caption = "Tests of any preference between the options."
    return show_table("choice_omnibus", omnibus, caption, {"Choice": "measure"}, values)


def _side_table(sides: pd.DataFrame) -> Block:
    values = {
        "Odds of left over right": column("log_odds", ratio),
        "95% CI": lambda row: interval(row, ratio),
        P: column("p", p_value),
        P_HOLM: column("p_holm", p_value),
    }
    return show_table("choice_sides", sides, "The bias to one side.", {"Choice": "measure"}, values)


def _worth_table(worths: pd.DataFrame) -> Block:
    values = {N: column("n", whole), "Share won": column("share", percent)}
    note = f"{N} counts the answers that offered the option, and the share is its mean share of the win in those."
    if worths["mean_rank"].notna().any():
        values["Mean rank"] = column("mean_rank")
        note += " In a ranking the win is the first place, and the mean is of the ranks that were given."
    values |= {"Log worth": column("log_worth"), "95% CI": interval}
    note += " Log worths are against the average option, and their intervals are not adjusted."
    keys = {"Choice": "measure", "Option": "option"}
    return show_table("choice_worths", worths, "How often each option won.", keys, values, note)


def _pair_blocks(result: Choices) -> list[Block]:
    table = result.table.assign(estimate=result.table["log_odds"])
    values = {
        "A won": column("wins", whole),
        "Tied": column("ties", whole),
        "B won": column("losses", whole),
        "Log odds": column("log_odds"),
        italic("SE"): column("se"),
        "Odds": higher_over_lower,
        "95% CI of odds": higher_over_lower_interval,
        P: column("p", p_value),
    }
    if not table["ties"].any():
        del values["Tied"]
    note = (
        "The counts are of the answers that put the two in order. Positive log odds favour A, and draw on the other "
        f"pairs too. The odds have the preferred option on top. Intervals and {P} have Tukey's adjustment within each "
        "choice."
    )
    keys = {"Choice": "measure", "A": "a", "B": "b"}
    caption = "Preferences between options. A filled dot marks a pair that differs, and a pair's interval is Tukey's."
    return [
        Figure("choices", caption, "", result.plot),
        show_table("choices", table, "Preferences between pairs of options.", keys, values, note),
    ]


def _models(result: Choices) -> str:
    forms = set(result.omnibus["form"])
    sentences = []
    if forms & {"two-way", "scale"}:
        side = ", with a term for the side" if len(result.sides) else ""
        sentences.append(f"Side-by-side answers were analysed by the model of Bradley and Terry (1952){side}.")
    if "scale" in forms:
        sentences.append(
            "A point on a scale counted as a share of the win, from all for one side to all for the other, so those "
            "odds are ratios of mean shares."
        )
    elif result.table["ties"].any():
        sentences.append("A tie counted equally for both options.")
    among_several = [word for form, word in {"pick": "picks", "ranks": "rankings"}.items() if form in forms]
    if among_several:
        sentences.append(
            f"{series(among_several).capitalize()} were analysed by the Plackett-Luce model (Plackett, 1975)."
        )
    if "ranks" in forms:
        sentences.append("A preference in rankings also had to hold when they were broken into pairs.")
    return " ".join(sentences)


def choices_section(result: Choices) -> Section:
    omnibus = result.omnibus
    several = omnibus["p"].count() > 1
    corrected = ", after Holm's correction for the number of choices," if several else ""
    verdicts = [
        _verdict(test, result.table[result.table["measure"] == test.measure], several) for test in omnibus.itertuples()
    ]
    sentences = [
        *(cite(verdict, "table:choice_omnibus", "table:choices", "figure:choices") for verdict in verdicts),
        *(cite(sentence, "table:choice_sides") for sentence in _side_sentences(result)),
        *(cite(sentence, "table:choices") for sentence in _fixed_side_sentences(result)),
    ]
    blocks: list[Block] = [
        prose(
            _models(result),
            f"One option is said to be preferred to another if the test of any preference is significant{corrected} "
            "and so is the pair's own test with Tukey's adjustment.",
            _generality(omnibus),
        ),
        *bullets(sentences),
        *([prose(*result.notes)] if result.notes else []),
        _omnibus_table(omnibus),
        _worth_table(result.worths),
        *_pair_blocks(result),
    ]
    data = {"choices": result.table, "choice_omnibus": omnibus, "choice_worths": result.worths}
    if len(result.sides):
        data["choice_sides"] = result.sides
        blocks.append(_side_table(result.sides))
    stimuli = ", and by stimulus where there was one (Cameron et al., 2011)" if omnibus["stimuli"].any() else ""
    method = (
        f"{_models(result)} The errors of choices were clustered by person (CR2; Bell & McCaffrey, 2002){stimuli}, and "
        "pairs of options were tested with Tukey's adjustment."
    )
    return Section("choices", "Choices", blocks, data, method, [f"choices: {reason}" for reason in result.left_out])
