"""Who took part, and whether the groups were alike in who they were and in how many they lost."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.report.citations import cite
from analysis.report.document import Block, Section, italic
from analysis.report.wording import (
    NOTHING,
    P_HOLM,
    N,
    P,
    column,
    degrees,
    name,
    names,
    number,
    p_is,
    p_value,
    percent,
    prose,
    series,
    show_table,
    stat,
    whole,
)
from analysis.stats.analyses.participants import Participants
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.study.model import ALL

_MOST_IN_PROSE = 4  # variables, and categories of one variable
_MOST_GROUPS_IN_PROSE = 6


def _sample(result: Participants) -> str:
    people = count(result.sizes[ALL], "person", "people")
    groups = {group: size for group, size in result.sizes.items() if group != ALL}
    if not groups:
        return f"We analysed the answers of {people}."
    if len(groups) > _MOST_GROUPS_IN_PROSE:
        sizes = f"{min(groups.values()):,} to {max(groups.values()):,}"
        return f"We analysed the answers of {people}, in {len(groups)} groups of {sizes}."
    return f"We analysed the answers of {people}, with {series(f'{n:,} in {name(g)}' for g, n in groups.items())}."


def _description(variable: str, rows: pd.DataFrame, people: int) -> str:
    answered = int(rows["n"].sum())
    among = f", among the {answered:,} with an answer" if answered < people else ""
    first = next(rows.itertuples())
    if np.isfinite(first.mean):
        return f"The mean of {name(variable)} was {number(first.mean)} ({stat('SD', number(first.sd))}){among}."
    commonest = rows.nlargest(_MOST_IN_PROSE, "n")
    shares = series(f"{name(row.level)} ({percent(row.share)})" for row in commonest.itertuples())
    if len(rows) == 1:
        return f"The only category of {name(variable)} was {shares}{among}."
    categories = "commonest categories" if len(commonest) < len(rows) else "categories"
    return f"The {categories} of {name(variable)} were {shares}{among}."


def _descriptions(result: Participants) -> Iterator[str]:
    overall = result.table[result.table["condition"] == ALL]
    for variable, rows in list(overall.groupby("variable", sort=False))[:_MOST_IN_PROSE]:
        yield _description(str(variable), rows, result.sizes[ALL])


def _balance_sentences(balance: pd.DataFrame) -> Iterator[str]:
    several = len(balance) > 1
    differing = balance[balance["p_holm"] < ALPHA]
    if differing.empty:
        which = names(balance["variable"], link="or") if len(balance) < 6 else f"any of the {len(balance):,} variables"
        shown_p = f"smallest Holm {p_is(balance['p_holm'].min())}" if several else p_is(balance["p"].min())
        yield f"There was no evidence that the groups differed in {which} ({shown_p})."
        yield "That does not show that they were alike."
        largest = next(balance.nlargest(1, "std_difference").itertuples())
        if np.isfinite(largest.std_difference):
            size = number(largest.std_difference)
            yield f"The largest standardised difference was {size}, in {name(largest.variable)}."
        return
    holm = "Holm " if several else ""
    listed = series((f"{name(row.variable)} ({holm}{p_is(row.p_holm)})" for row in differing.itertuples()), 4)
    yield f"The groups differed in {listed}."
    yield (
        "That can come from chance, from the way in which people were assigned or lost, or from the conditions "
        "themselves if it was measured after they began. A variable that was fixed beforehand can be held equal as "
        "a covariate."
    )


def _dropout_sentences(result: Participants) -> Iterator[str]:
    retention = result.retention
    started = retention["started"].sum()
    lost = retention["lost"].sum()
    if not lost:
        yield "Everyone who is on record as starting in a group was analysed."
        return
    yield (
        f"Of the {started:,} people on record as starting in a group, {lost:,} ({percent(lost / started)}) dropped out "
        "or were left out."
    )
    if incomplete := retention["incomplete"].sum():
        yield f"That includes {incomplete:,} who lack some of their conditions, and are analysed in the others."
    for test in result.dropout.itertuples():
        lowest = percent(retention["share_lost"].min())
        highest = percent(retention["share_lost"].max())
        shares = f"{lowest} in each" if lowest == highest else f"{lowest} to {highest}"
        evidence = f"{shares}; {test.test} test, {p_is(test.p)}"
        if test.p < ALPHA:
            yield f"That share differed between the groups ({evidence}), so those who remained may not be comparable."
        else:
            yield f"There was no evidence that this share differed between the groups ({evidence})."


def _cell(row: Any) -> str:
    if np.isfinite(row.mean):
        return f"{number(row.mean)} ({number(row.sd)})"
    return f"{whole(row.n)} ({percent(row.share)})"


def _participant_table(result: Participants) -> Block:
    table = result.table
    cells = {(row.variable, row.level, row.condition): _cell(row) for row in table.itertuples()}
    values = {}
    for group, size in result.sizes.items():
        header = f"{'All' if group == ALL else group} ({N} = {size:,})"
        values[header] = column("key", lambda key, group=group: cells.get((*key, group), NOTHING))  # type: ignore[misc]
    rows = table[table["condition"] == ALL]
    rows = rows.assign(key=list(zip(rows["variable"], rows["level"], strict=True)))
    keys = {"Variable": "variable", "Category": "level"} if rows["level"].any() else {"Variable": "variable"}
    note = f"A number has its mean ({italic('SD')}), and a category its count (share of those who answered)."
    if rows["level"].str.endswith("rarer categories").any():
        note += " Categories of under five people are pooled, so that none can be singled out."
    caption = "The participants, overall and by group." if len(values) > 1 else "The participants."
    return show_table("participants", rows, caption, keys, values, note)


def _balance_table(balance: pd.DataFrame) -> Block:
    values = {
        "Statistic": column("statistic"),
        italic("df"): column("df", degrees),
        P: column("p", p_value),
        P_HOLM: column("p_holm", p_value),
        "Std. difference": column("std_difference"),
    }
    note = "The standardised difference is the largest between two groups, in a mean or in a category's share."
    caption = "The check of the randomisation: tests of a difference between the groups."
    return show_table("balance", balance, caption, {"Variable": "variable", "Test": "test"}, values, note)


def _retention_table(retention: pd.DataFrame) -> Block:
    values = {
        "Started": column("started", whole),
        "Analysed": column("analysed", whole),
        **({"Incomplete": column("incomplete", whole)} if retention["incomplete"].any() else {}),
        "Lost": lambda row: f"{whole(row.lost)} ({percent(row.share_lost)})",
    }
    note = "People who left before the responses recorded their group are not counted."
    return show_table("retention", retention, "Drop-out and exclusions by group.", {"Group": "condition"}, values, note)


def participants_section(result: Participants, labels: Mapping[str, str]) -> Section:
    """`labels` has words for the variables that recstudy itself names."""
    shown = replace(
        result, table=result.table.replace({"variable": labels}), balance=result.balance.replace({"variable": labels})
    )
    blocks: list[Block] = [prose(_sample(result), cite(" ".join(_descriptions(shown)), "table:participants"))]
    data = {}
    methods = []
    if len(result.table):
        blocks.append(_participant_table(shown))
        data["participants"] = result.table
    if len(result.balance):
        blocks += [
            prose(cite(" ".join(_balance_sentences(shown.balance)), "table:balance")),
            _balance_table(shown.balance),
        ]
        data["balance"] = result.balance
        tests = series(f"{test} tests" for test in result.balance["test"].unique())
        corrected = ", with Holm's correction (Holm, 1979)" if len(result.balance) > 1 else ""
        methods.append(f"The groups' participants were compared by {tests}{corrected}.")
    if len(result.retention):
        blocks.append(prose(cite(" ".join(_dropout_sentences(result)), "table:retention")))
        data["retention"] = result.retention
    if len(result.dropout):
        blocks.append(_retention_table(result.retention))
        data["dropout"] = result.dropout
        methods.append(f"Drop-out was compared between the groups ({result.dropout['test'].iloc[0]} test).")
    left_out = [f"participants: {reason}" for reason in result.left_out]
    return Section("participants", "Participants", blocks, data, " ".join(methods), left_out)
