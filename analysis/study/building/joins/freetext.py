"""Free-text answers, from the columns that the study file names for it, and the codes that people gave them."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers.files import read_table
from analysis.readers.keys import Matcher, categories, identifiers
from analysis.readers.numbers import NO_QUANTITY
from analysis.readers.table import Column, Table, fold, text_column
from analysis.study import spec
from analysis.study.building.people import refuse_bare_identifiers
from analysis.study.building.shape.entries import Entries
from analysis.study.model import FreeText
from analysis.study.privacy import identifies_people

MODEL_LABELLED = "model-labelled"  # the coder of a suggested code


def read_free_text(
    settings: spec.Settings, entries: Entries, kept: np.ndarray, rows: np.ndarray, whole: Table, folder: Path
) -> tuple[FreeText, Table | None]:
    """Read the free text of the `kept` entries. The table that is also returned is the coding sheet, if there is one.

    `whole` is the table of responses that still has the people who were left out, and `rows` places the entries' rows
    in it.
    """
    given = settings.themes
    assert given
    everyone = _participants(whole, entries.participant)
    author = everyone.take(rows[entries.row])
    answers = _answers(given, entries, author, kept, settings.responses.missing or ())
    private = _identifying_texts(given, entries, whole)
    if not given.codes:
        return FreeText(answers, None, private), None

    sheet = read_table(folder / given.codes.file, ["code"], **given.codes.options)
    questions = [entries.layout.plain_name(name) for name in given.text]
    codes = _codes(sheet, _participant_column(sheet, entries.participant), everyone, questions)
    is_analysed = codes["participant"].isin(author.take(kept).counts)
    return FreeText(answers, codes[is_analysed], private), sheet


def _participants(whole: Table, participant: str | None) -> Column:
    """Give each row's participant, in one spelling. Without a column for them, a response is known by its number."""
    row_numbers = map(str, range(1, len(whole) + 1))
    column = whole[participant] if participant else text_column("", row_numbers)
    people = identifiers(column)
    return replace(column, codes=people.codes + 1, texts=["", *people.names])


def _answers(
    given: spec.Themes, entries: Entries, author: Column, kept: np.ndarray, missing: Collection[str]
) -> pd.DataFrame:
    """Make a row for each participant, question and distinct answer."""
    no_answers = NO_QUANTITY | set(map(fold, missing))
    by_question = []
    for name in given.text:
        if fold(name) == fold(entries.participant or ""):
            raise InputError(f"The participant column {quote(name)} is no free text. Remove it from [themes].")
        cells = entries.cells(name)
        columns = {
            "participant": author.map(str, object),
            "question": entries.layout.plain_name(name),
            "answer": cells.map(str, object),
        }
        is_answer = cells.map(lambda text: fold(text) not in no_answers, bool)
        answers = pd.DataFrame(columns)[kept & is_answer].drop_duplicates()
        by_question.append(answers.sort_values(["participant", "answer"]))
    return pd.concat(by_question, ignore_index=True)


def _identifying_texts(given: spec.Themes, entries: Entries, whole: Table) -> frozenset[str]:
    """Collect the participants, and the values of any other column that identifies people, such as their names."""
    free_text = {column for name in given.text for column in whole.find(name)}
    columns = [column for column in whole.columns if column not in free_text and identifies_people(column)]
    if entries.participant:
        columns.append(whole[entries.participant])
    return frozenset(text for column in columns for text in column.counts)


# The coding sheet.


def _participant_column(sheet: Table, participant: str | None) -> Column:
    """The sheet calls it "participant", or else as the responses do."""
    if participant and sheet.find(participant) and not sheet.find("participant"):
        return sheet[participant]
    return sheet["participant"]


def _column_or_blanks(sheet: Table, name: str) -> Column:
    if sheet.find(name):
        return sheet[name]
    return Column(name, np.zeros(len(sheet), np.intp), [""])


def _questions(sheet: Table, questions: list[str]) -> np.ndarray:
    """Give each row's question. It may be left out if there is only one, and otherwise a blank stays blank."""
    if len(questions) > 1 and not sheet.find("question"):
        raise InputError(f'{sheet.source} needs a column "question", since [themes] names {listing(questions)}.')
    column = _column_or_blanks(sheet, "question")
    spelling = {fold(name): name for name in questions}
    unknown = [text for text in column.counts if fold(text) not in spelling]
    if unknown:
        raise sheet.refuse(column, unknown, f"is not in [themes]. {nearest(unknown[0], questions)}")
    for_blanks = questions[0] if len(questions) == 1 else ""
    return column.map(lambda text: spelling.get(fold(text), for_blanks), object)


def _in_one_spelling(column: Column) -> np.ndarray:
    """Give each cell the commonest spelling of its category. A blank stays blank."""
    codes, names = categories(column)
    return np.array([*names, ""], object)[codes]


def _split_codes(cell: str) -> list[str]:
    return re.split(" ?; ?", cell.strip("; "))


def _codes(sheet: Table, person: Column, everyone: Column, questions: list[str]) -> pd.DataFrame:
    """Make a row for each code given. A row without a code says that its coder read the answer and found none."""
    refuse_bare_identifiers(everyone, person, sheet.source)
    people = Matcher([everyone])
    group = people.match([person])
    has_code = sheet["code"].filled
    of_nobody = has_code & (group < 0)
    if of_nobody.any():
        raise sheet.error(person, of_nobody, "no response has this participant. Correct the identifier.")
    question = _questions(sheet, questions)
    of_no_question = has_code & (question == "")
    if of_no_question.any():
        raise sheet.error(sheet["question"], of_no_question, "there is a code but no question. Fill in every row.")

    name_of_group = np.empty(len(people) + 1, object)  # the last one serves rows without a participant
    name_of_group[people.groups] = everyone.map(str, object)
    coder = _column_or_blanks(sheet, "coder")
    columns = {
        "participant": name_of_group[group],
        "question": question,
        "answer": _column_or_blanks(sheet, "answer").map(str, object),
        "coder": [fold(name) for name in _in_one_spelling(coder)],
        "code": sheet["code"].map(_split_codes, object),
    }
    was_read = (group >= 0) & (has_code | coder.filled)
    codes = pd.DataFrame(columns)[was_read].explode("code", ignore_index=True)
    return codes.assign(code=_in_one_spelling(text_column("code", codes["code"])))
