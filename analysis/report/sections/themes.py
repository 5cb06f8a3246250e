"""What people wrote. No code is tested against another, so the sentences speak only of the coded answers."""

from collections.abc import Iterator, Mapping

import pandas as pd

from analysis.errors import count
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Heading, Section, bold
from analysis.report.wording import bounded, bullets, column, interval, name, percent, prose, series, show_table, whole
from analysis.stats.analyses.themes import Themes

_NAMED_CODES = 3  # in the sentence on each question
_SHOWN_PAIRS = 10
_QUOTED_CODES = 12
_MARK = " (model-labelled)"


def themes_section(result: Themes) -> Section:
    """Report the shares of the codes, their pairs, the coders' agreement and some quotations."""
    by_model = bool(result.table["model_labelled"].any())
    several_questions = result.table["question"].nunique() > 1
    keys = {"Question": "question"} if several_questions else {}

    blocks: list[Block] = [
        prose(*result.notes, *_sentences(result)),
        _shares_table(result.table, keys, by_model),
        Figure("themes", "The commonest codes in the free-text answers.", "", result.plot),
    ]
    data = {"themes": result.table, "quotes": result.quotes}
    method = "Free-text answers were coded."
    if by_model:
        method = "Free-text answers were coded, in part or whole by a sentence-embedding model (model-labelled)."

    if len(result.cooccurrence):
        data["cooccurrence"] = result.cooccurrence
        blocks.append(_pairs_table(result.cooccurrence, keys, by_model))
    if len(result.agreement):
        data["agreement"] = result.agreement
        blocks.append(_agreement_table(result.agreement, keys))
        method += " Agreement between coders is given as kappa (Cohen, 1960)."
    for question, quotes in result.quotes.groupby("question"):
        blocks.append(Heading(f"Examples: {question}" if several_questions else "Examples"))
        blocks += bullets(_quotations(quotes))

    left_out = [f"themes: {reason}" for reason in result.left_out]
    return Section("themes", "What people wrote", blocks, data, method, left_out)


def _sentences(result: Themes) -> Iterator[str]:
    for question, codes in result.table.groupby("question"):
        yield cite(" ".join(_commonest_codes(question, codes)), "table:themes", "figure:themes")
        pairs = result.cooccurrence[result.cooccurrence["question"] == question]
        yield cite(_commonest_pair(pairs), "table:cooccurrence")
    kappa = result.agreement["kappa"].dropna()
    if len(kappa):
        lowest = bounded(kappa.min())
        highest = bounded(kappa.max())
        span = f"was {lowest}" if lowest == highest else f"ran from {lowest} to {highest} over the codes"
        yield cite(f"Between coders, Cohen's κ {span}.", "table:agreement")


def _commonest_codes(question: str, codes: pd.DataFrame) -> Iterator[str]:
    """`codes` are in falling order. A tie at the end of the list is stated."""
    named = codes[:_NAMED_CODES]
    shares = series(f"{name(row.code)} ({percent(row.share)})" for row in named.itertuples())
    people = count(codes["coded"].iloc[0], "person", "people")
    which = "commonest codes were" if len(codes) > 1 else "only code was"
    yield f"Among the {people} whose answer to {name(question)} was coded, the {which} {shares}."

    last = named.iloc[-1]
    tied = int((codes[_NAMED_CODES:]["people"] == last["people"]).sum())
    if tied:
        yield f"{count(tied, 'other code was', 'other codes were')} as common as {name(last['code'])}."


def _commonest_pair(pairs: pd.DataFrame) -> str:
    """`pairs` are in falling order. Where several tie, none of them is called the commonest."""
    if pairs.empty:
        return ""
    first = pairs.iloc[0]
    described = f"{name(first['a'])} with {name(first['b'])} ({count(first['people'], 'person', 'people')})"
    tied = int((pairs["people"] == first["people"]).sum())
    if tied == 1:
        return f"The commonest pair was {described}."
    return f"{tied:,} pairs tied for the commonest, among them {described}."


def _shares_table(table: pd.DataFrame, keys: Mapping[str, str], by_model: bool) -> Block:
    values = {
        "People": column("people", whole),
        "Share": column("share", percent),
        "95% CI": lambda row: interval(row, percent),
    }
    if by_model:
        values["Model-labelled"] = column("model_labelled", whole)
    note = "An answer may have several codes. With several coders, a code counts if at least half of them gave it."
    return show_table("themes", table, "Codes in the free-text answers.", {**keys, "Code": "code"}, values, note)


def _pairs_table(pairs: pd.DataFrame, keys: Mapping[str, str], by_model: bool) -> Block:
    mark = _MARK if by_model else ""
    caption = f"Codes that the same people's answers had together{mark}."
    values = {"People": column("people", whole), "Jaccard": column("jaccard", bounded)}
    commonest = pairs.groupby("question").head(_SHOWN_PAIRS)
    return show_table("cooccurrence", commonest, caption, {**keys, "Code": "a", "With": "b"}, values)


def _agreement_table(agreement: pd.DataFrame, keys: Mapping[str, str]) -> Block:
    values = {
        "κ": column("kappa", bounded),
        "Agreement": column("agreement", percent),
        "Answers": column("answers", whole),
    }
    note = "Each pair of coders is compared on the answers that both coded; with more than two, pairs are averaged."
    if agreement["kappa"].isna().any():
        note += " There is no κ where both gave a code to all of those answers, or to none."
    return show_table("agreement", agreement, "Agreement between coders.", {**keys, "Code": "code"}, values, note)


def _quotations(quotes: pd.DataFrame) -> Iterator[str]:
    commonest_codes = quotes["code"].unique()[:_QUOTED_CODES]
    for row in quotes[quotes["code"].isin(commonest_codes)].itertuples():
        mark = _MARK if row.model_labelled else ""
        yield f"{bold(row.code)}{mark}: “{row.quote}”"
