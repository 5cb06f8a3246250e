"""What people wrote."""

from collections.abc import Iterator

from analysis.errors import count
from analysis.report.document import Block, Figure, Heading, Section, bold
from analysis.report.wording import bounded, bullets, column, interval, name, percent, prose, series, show_table, whole
from analysis.stats.analyses.themes import Themes

_QUOTED_CODES = 12
_MARK = " (model-labelled)"


def _sentences(result: Themes) -> Iterator[str]:
    for question, rows in result.table.groupby("question"):
        top = series(f"{name(row.code)} ({percent(row.share)})" for row in rows[:3].itertuples())
        people = count(rows["coded"].iloc[0], "person", "people")
        which = "commonest codes were" if len(rows) > 1 else "only code was"
        yield f"Among the {people} whose answer to {name(question)} was coded, the {which} {top}."
        for pair in result.cooccurrence[result.cooccurrence["question"] == question][:1].itertuples():
            both = count(pair.people, "person", "people")
            yield f"The commonest pair was {name(pair.a)} with {name(pair.b)} ({both})."
    if (kappa := result.agreement["kappa"].astype(float)).notna().any():
        low, high = bounded(kappa.min()), bounded(kappa.max())
        span = f"was {low}" if low == high else f"ran from {low} to {high} over the codes"
        yield f"Between coders, Cohen's κ {span}."


def themes_section(result: Themes) -> Section:
    table, modelled = result.table, result.table["model_labelled"].any()
    question = {"Question": "question"} if table["question"].nunique() > 1 else {}
    values = {
        "People": column("people", whole),
        "Share": column("share", percent),
        "95% CI": lambda row: interval(row, percent),
        **({"Model-labelled": column("model_labelled", whole)} if modelled else {}),
    }
    note = "An answer may have several codes. With several coders, a code counts if at least half of them gave it."
    alt = "A dot plot of the share of people with each code. The table above has the shares."
    blocks: list[Block] = [
        prose(*result.notes, *_sentences(result)),
        show_table("themes", table, "Codes in the free-text answers.", {**question, "Code": "code"}, values, note),
        Figure("themes", "The commonest codes in the free-text answers.", alt, result.plot),
    ]
    data = {"themes": table, "quotes": result.quotes}
    if len(pairs := result.cooccurrence):
        data["cooccurrence"] = pairs
        caption = f"Codes that the same people's answers had together{_MARK * int(modelled)}."
        counts = {"People": column("people", whole), "Jaccard": column("jaccard", bounded)}
        top = pairs.groupby("question").head(10)
        blocks.append(show_table("cooccurrence", top, caption, {**question, "Code": "a", "With": "b"}, counts))
    method = "Free-text answers were coded" + (
        ", in part or whole by a sentence-embedding model (model-labelled)." if modelled else "."
    )
    if len(agreement := result.agreement):
        data["agreement"] = agreement
        scores = {
            "κ": column("kappa", bounded),
            "Agreement": column("agreement", percent),
            "Answers": column("answers", whole),
        }
        note = "Each pair of coders is compared on the answers that both coded; with more than two, pairs are averaged."
        blocks.append(
            show_table("agreement", agreement, "Agreement between coders.", {**question, "Code": "code"}, scores, note)
        )
        method += " Agreement between coders is given as kappa (Cohen, 1960)."
    for asked, rows in result.quotes.groupby("question"):
        shown = rows[rows["code"].isin(rows["code"].unique()[:_QUOTED_CODES])]
        blocks.append(Heading(f"Examples: {asked}" if question else "Examples"))
        blocks += bullets(f"{bold(row.code)}{_MARK * row.model_labelled}: “{row.quote}”" for row in shown.itertuples())
    return Section("themes", "What people wrote", blocks, data, method)
