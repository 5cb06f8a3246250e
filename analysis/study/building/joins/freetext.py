"""Free-text answers, from the columns that the study file names for it, and the codes that people gave them."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers.files import read_table
from analysis.readers.keys import Matcher, categories, identifiers
from analysis.readers.numbers import NO_QUANTITY
from analysis.readers.table import Column, Table, fold, text_column
from analysis.study import spec
from analysis.study.building.shape.entries import Entries
from analysis.study.model import FreeText
from analysis.study.privacy import identifies_people

MODEL_LABELLED = "model-labelled"  # the coder of a suggested code


def _answers(
    given: spec.Themes, entries: Entries, who: Column, kept: np.ndarray, missing: Collection[str]
) -> pd.DataFrame:
    blanks = NO_QUANTITY | set(map(fold, missing))
    parts = []
    for name in given.text:
        if fold(name) == fold(entries.participant or ""):
            raise InputError(f"The participant column {quote(name)} is no free text. Remove it from [themes].")
        text = entries.cells(name).map(lambda text: "" if fold(text) in blanks else text, object)
        frame = pd.DataFrame(
            {"participant": who.map(str, object), "question": entries.layout.plain_name(name), "answer": text}
        )
        parts.append(frame[kept & (text != "")].drop_duplicates().sort_values(["participant", "answer"]))
    return pd.concat(parts, ignore_index=True)


def _questions(table: Table, questions: list[str]) -> np.ndarray:
    if not table.find("question"):
        if len(questions) > 1:
            raise InputError(f'{table.source} needs a column "question", since [themes] names {listing(questions)}.')
        return np.full(len(table), questions[0], object)
    known = {fold(name): name for name in questions}
    unknown = [text for text in table["question"].counts if fold(text) not in known]
    if unknown:
        raise table.refuse(table["question"], unknown, f"is not in [themes]. {nearest(unknown[0], questions)}")
    return table["question"].map(lambda text: known.get(fold(text), questions[0] * (len(questions) == 1)), object)


def _optional(table: Table, name: str) -> Column:
    return table[name] if table.find(name) else Column(name, np.zeros(len(table), np.intp), [""])


def _codes(table: Table, person: Column, everyone: Column, questions: list[str]) -> pd.DataFrame:
    """A row per code given. A row without a code says that its coder read the answer and found none."""
    known = Matcher([everyone])
    group = known.match([person])
    stray = (group < 0) & table["code"].filled
    if stray.any():
        raise table.error(person, stray, "no response has this participant. Correct the identifier.")
    spelled = np.empty(len(known) + 1, object)
    spelled[known.groups] = everyone.map(str, object)
    coder, coders = categories(_optional(table, "coder"))
    codes = pd.DataFrame(
        {
            "participant": spelled[group],
            "question": _questions(table, questions),
            "answer": _optional(table, "answer").map(str, object),
            "coder": np.array([*map(fold, coders), ""], object)[coder],
            "code": table["code"].map(lambda text: re.split(" ?; ?", text.strip("; ")), object),
        }
    )
    unplaced = (codes["question"] == "").to_numpy() & table["code"].filled
    if unplaced.any():
        raise table.error(table["question"], unplaced, "there is a code but no question. Fill in every row.")
    codes = codes[(group >= 0) & (table["code"].filled | (coder >= 0))].explode("code", ignore_index=True)
    number, names = categories(text_column("code", codes["code"]))
    return codes.assign(code=np.array([*names, ""], object)[number])


def _identifiers(given: spec.Themes, entries: Entries, whole: Table) -> frozenset[str]:
    """The participants, and the values of any other column that identifies people, such as their names."""
    texts = {column for name in given.text for column in whole.find(name)}
    columns = [column for column in whole.columns if column not in texts and identifies_people(column)]
    if entries.participant:
        columns.append(whole[entries.participant])
    return frozenset(text for column in columns for text in column.counts)


def read_free_text(
    settings: spec.Settings, entries: Entries, kept: np.ndarray, rows: np.ndarray, whole: Table, folder: Path
) -> tuple[FreeText, Table | None]:
    """`rows` places the entries' rows in the `whole` table, which still has the people who were left out."""
    given = settings.themes
    assert given
    # Without a participant column, a response is known by its number in the file.
    everyone = (
        whole[entries.participant] if entries.participant else text_column("", map(str, range(1, len(whole) + 1)))
    )
    number, names = identifiers(everyone)
    everyone = Column(everyone.name, number + 1, ["", *names])
    answers = _answers(given, entries, everyone.take(rows[entries.row]), kept, settings.responses.missing or ())
    private = _identifiers(given, entries, whole)
    if not given.codes:
        return FreeText(answers, None, private), None
    table = read_table(folder / given.codes.file, ["code"], **given.codes.options)
    own = entries.participant and not table.find("participant") and table.find(entries.participant)
    person = table[entries.participant if own and entries.participant else "participant"]
    codes = _codes(table, person, everyone, list(map(entries.layout.plain_name, given.text)))
    analysed = everyone.take(rows[entries.row[kept]]).counts
    return FreeText(answers, codes[codes["participant"].isin(analysed)], private), table
