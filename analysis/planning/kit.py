"""What a survey needs: each person's lists under blind labels, the questionnaire, and its study file."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from analysis.errors import InputError, listing, quote
from analysis.offline.given import open_table, ranked_rows
from analysis.offline.ratings import required
from analysis.planning.assign import read_assignment
from analysis.planning.questions import QUALITIES, Question, closing_questions, list_questions
from analysis.readers.datasets import item_columns, read_dataset
from analysis.readers.keys import Matcher
from analysis.readers.roles import column_for
from analysis.readers.table import Column, Table, stack

# A survey tool puts a contact's fields into its pages as they are, so none may hold a tag or piped text.
_AS_TEXT = str.maketrans("<>{}", "‹›()")


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    field: str  # the column of the contact table that the page shows, if any
    questions: Sequence[Question]


def pages(lists: int, items: str) -> list[Page]:
    task = f"{lists} lists of {items}, each picked for you in a different way, and say what you think of each"
    if lists == 1:
        task = f"a list of {items} picked for you, and say what you think of it"
    welcome = f"You will see {task}. Taking part is voluntary, and you may stop at any time."
    ask = "Look through this list, then say how far you agree with each statement."
    rated = [Page(f"List {n}", ask, f"list_{n}", list_questions(n, items)) for n in range(1, lists + 1)]
    closing = Page(
        "About you", "These last questions are about recommendations in general.", "", closing_questions(items)
    )
    return [Page("Welcome", welcome, "", ()), *rated, closing]


def _titles(items: Column, path: Path | None) -> np.ndarray:
    if not path:
        return items.map(str, object)
    parts = list(read_dataset(path, item_columns))
    known, titles = (stack([column_for(part, role) for part in parts]) for role in ("item", "title"))
    matcher = Matcher([known])
    by_group = np.full(len(matcher) + 1, "", object)
    by_group[matcher.groups[matcher.groups >= 0]] = titles.map(str, object)[matcher.groups >= 0]
    if ((found := by_group[matcher.match([items])]) == "").any():
        raise InputError(f"{path.name} has no title for the item {listing(items.take(found == '').counts)}. Add it.")
    return found


def _contact_columns(people: Column, table: Table) -> dict[str, np.ndarray]:
    key, matcher = required(table, "user"), Matcher([people])
    group, row = matcher.match([key]), np.full(len(matcher), -1)
    if (twice := pd.Index(group).duplicated() & (group >= 0)).any():
        raise table.error(key, twice, "this person came before. Keep one row for each.")
    row[group[group >= 0]] = np.flatnonzero(group >= 0)
    if (absent := row[matcher.groups] < 0).any():
        raise InputError(f"{table.source} lacks the participant {listing(people.take(absent).counts)}. Add them.")
    return {c.name: c.map(str, object)[row[matcher.groups]] for c in table.columns if c.name and c is not key}


def contact_table(assignment: Path, lists: Path, titles: Path | None, contacts: Path | None) -> pd.DataFrame:
    """A row per person. It names no condition, so neither they nor whoever sends the mail can tell the lists apart."""
    assigned, listed = open_table(assignment)[0], open_table(lists)[0]
    person, rows, condition = read_assignment(assigned)
    model, order = ranked_rows(listed)[:2]
    wanted = Matcher([condition, person])
    group = wanted.match([model, required(listed, "user")])
    if (absent := ~np.isin(wanted.groups, group)).any():
        name = next(iter(condition.take(absent).counts))
        remedy = f"{listed.source} has lists by {listing(model.counts)}. Make it, or assign those names."
        raise assigned.error(condition, absent, f"this person has no list by {quote(name)}. {remedy}")
    order = order[group[order] >= 0]
    shown = pd.Series(_titles(required(listed, "item").take(order), titles)).str.translate(_AS_TEXT)
    joined = shown.groupby(group[order]).agg(" • ".join)
    rows = rows[np.argsort(rows[:, 0])]
    people = person.take(rows[:, 0])
    columns = {"participant": people.map(str, object)}
    if assigned.find("batch"):
        columns["batch"] = assigned["batch"].map(str, object)[rows[:, 0]]
    columns |= {f"list_{n + 1}": joined[wanted.groups[own]].to_numpy() for n, own in enumerate(rows.T)}
    more = _contact_columns(people, open_table(contacts)[0]) if contacts else {}
    others = (name for name in more if name not in columns and not re.fullmatch(r"list_\d+", name))  # each is a page
    return pd.DataFrame(columns | {name: more[name] for name in others})


def _plain(text: str) -> str:
    return html.escape(text, quote=False).replace("[", "&#91;").replace("$", "&#36;").replace("\n", " ")


def _qualtrics(survey: Sequence[Page]) -> Iterator[str]:
    yield "[[AdvancedFormat]]"
    yield "\n".join(f"[[ED:{field}]]" for field in ["participant", *(page.field for page in survey if page.field)])
    for n, page in enumerate(survey):
        shown = f"<br><br><b>${{e://Field/{page.field}}}</b>" if page.field else ""
        yield f"[[Block:{page.title}]]\n\n[[Question:DB]]\n[[ID:page_{n}]]\n{_plain(page.text)}{shown}"
        for question in page.questions:
            kind = "MC:SingleAnswer:Horizontal" if question.choices else "TextEntry:Essay"
            choices = ["[[Choices]]", *question.choices] if question.choices else []
            yield "\n".join([f"[[Question:{kind}]]", f"[[ID:{question.tag}]]", _plain(question.text), *choices])


def qualtrics_text(survey: Sequence[Page]) -> str:
    """In Qualtrics' advanced text format."""
    return "\n\n".join(_qualtrics(survey)) + "\n"


def study_file(assignment: str, lists: Mapping[str, str]) -> str:
    """It reads the Qualtrics export of the questionnaire, in words or in numbers."""
    measures = {name: {"items": f"{q.tag}_{{position}}", "reverse": q.reversed} for name, q in QUALITIES.items()}
    preferences = {
        name: {"importance": f"imp_{q.tag}", **({"level": f"lev_{q.tag}", "reverse": []} if q.level else {})}
        for name, q in QUALITIES.items()
        if q.importance
    }
    keys = {
        "title": "A study of recommenders",
        "responses": {"file": "responses.csv", "participant": "participant", "scale": [1, 5]},
        "assignment": {"file": assignment},
        "measures": measures,
        "preferences": preferences,
        "themes": {"text": "wishes"},
        **({"lists": lists} if lists else {}),
    }
    return f"# Save the survey tool's export beside this file, as responses.csv.\n{tomli_w.dumps(keys)}"
