"""Which options people preferred."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.report.document import Block, Figure, Section, italic
from analysis.report.glossary import Glossary
from analysis.report.sections.differences import rankings, ratio
from analysis.report.wording import (
    N,
    P,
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
    percent,
    prose,
    series,
    show_table,
    whole,
)
from analysis.stats.analyses.choices import Choices
from analysis.stats.estimators.multiplicity import ALPHA

_FIXED_SIDES = "The sides were fixed, or nearly so, and this may be a preference for one side."
_ANSWERS = {"two-way": "side-by-side answer", "scale": "side-by-side answer", "pick": "pick", "ranks": "ranking"}


class _Preferring(Glossary):
    def exceeded(self, measure: str, higher: str, lower: str, plural: bool = False) -> str:
        return f"{higher} {'were' if plural else 'was'} preferred to {lower}"


def _winners_first(rows: pd.DataFrame) -> pd.DataFrame:
    """The pairs with `higher` and `lower` for a and b, turned so that their log odds are positive."""
    a_won = rows["log_odds"] > 0
    return rows.assign(
        higher=rows["a"].where(a_won, rows["b"]),
        lower=rows["b"].where(a_won, rows["a"]),
        log_odds=rows["log_odds"].abs(),
        ci_low=rows["ci_low"].where(a_won, -rows["ci_high"]),
        ci_high=rows["ci_high"].where(a_won, -rows["ci_low"]),
    )


def _preferences(claimed: pd.DataFrame, most: int) -> str:
    """One choice's claimed pairs, from the middle of a sentence on."""
    won = _winners_first(claimed)
    order = rankings(won, _Preferring({}))
    shown = order[: fitting(order, most, 100)]
    if len(shown) < len(order):
        shown.append(f"in all, {len(won):,} pairs differed")
    top = next(won.nlargest(1, "log_odds").itertuples())
    odds = f"{ratio(top.log_odds)} to 1, 95% CI {interval(top, ratio)}"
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
    statistic = "range test"
    if np.isfinite(test.f):
        statistic = f"{italic('F')}({degrees(test.df1)}, {degrees(test.df2)}) = {number(test.f)}"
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
    table = result.table
    values = {
        "A won": column("wins", whole),
        "Tied": column("ties", whole),
        "B won": column("losses", whole),
        "Log odds": column("log_odds"),
        italic("SE"): column("se"),
        "95% CI": interval,
        P: column("p", p_value),
    }
    if not table["ties"].any():
        del values["Tied"]
    note = (
        "The counts are of the answers that put the two in order. Positive log odds favour A, and draw on the other "
        f"pairs too. Intervals and {P} have Tukey's adjustment within each choice."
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
    if many := [word for form, word in (("pick", "picks"), ("ranks", "rankings")) if form in forms]:
        sentences.append(f"{series(many).capitalize()} were analysed by the Plackett-Luce model (Plackett, 1975).")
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
    blocks: list[Block] = [
        prose(
            _models(result),
            f"One option is said to be preferred to another if the test of any preference is significant{corrected} "
            "and so is the pair's own test with Tukey's adjustment.",
            _generality(omnibus),
        ),
        *bullets([*verdicts, *_side_sentences(result)], see=["table:choices", "figure:choices"]),
        *([prose(*result.notes)] if result.notes else []),
        _worth_table(result.worths),
        *_pair_blocks(result),
    ]
    data = {"choices": result.table, "choice_omnibus": omnibus, "choice_worths": result.worths}
    if len(result.sides):
        data["choice_sides"] = result.sides
    stimuli = ", and by stimulus where there was one (Cameron et al., 2011)" if omnibus["stimuli"].any() else ""
    method = (
        f"{_models(result)} The errors of choices were clustered by person (CR2; Bell & McCaffrey, 2002){stimuli}, and "
        "pairs of options were tested with Tukey's adjustment."
    )
    return Section("choices", "Choices", blocks, data, method, [f"choices: {reason}" for reason in result.left_out])
