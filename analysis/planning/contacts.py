"""The contact table: a row for each person, with their address and their lists.

It names no condition, so neither participants nor whoever sends the mail can tell which list is which.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.offline.given import open_table
from analysis.offline.tables import required
from analysis.planning.assign import StoredAssignment
from analysis.planning.qualtrics import EMAIL, LONGEST_NAME, LONGEST_VALUE, RESERVED_NAMES
from analysis.planning.questions import Entry
from analysis.readers.keys import Matcher
from analysis.readers.table import fold, plain, text_column

_OWN_NAME = re.compile(r"participant|batch|list_\d+(_(title|link|picture)_\d+)?")
_EMAIL_NAME = re.compile(r"(recipient|user|contact)?e?mail(address)?")
_EMAIL_ADDRESS = r"[^@\s]+@[^@\s]+\.[^@\s]+"


@dataclass(frozen=True, eq=False)
class Contacts:
    table: pd.DataFrame
    lists: list[list[Entry]]  # for each position, the columns that fill its page
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _ListFields:
    columns: dict[str, pd.Series]  # each is indexed by participant
    entries: list[Entry]


def _list_fields(position: int, items: pd.DataFrame) -> _ListFields:
    """Give each title, link and picture a field of its own, so that no value is long and none holds markup."""
    columns = {}
    entries = []
    for rank, same_rank in items.set_index("participant").groupby("rank"):
        names = {}
        for kind in ("title", "link", "picture"):
            if (same_rank[kind] != "").any():
                names[kind] = f"list_{position}_{kind}_{rank}"
                columns[names[kind]] = same_rank[kind]
        entries.append(Entry(**names))
    return _ListFields(columns, entries)


def _read_details(people: pd.Index, path: Path) -> dict[str, pd.Series]:
    """The columns of the user's own table, in the order of these people."""
    table, _ = open_table(path)
    key = required(table, "user")
    wanted = Matcher([text_column("", people)])
    person = wanted.match([key])
    is_participant = person >= 0
    is_repeat = pd.Index(person).duplicated() & is_participant
    if is_repeat.any():
        raise table.error(key, is_repeat, "this person came before. Keep one row for each.")
    row_of_person = np.full(len(wanted), -1)
    row_of_person[person[is_participant]] = np.flatnonzero(is_participant)
    rows = row_of_person[wanted.groups]
    if (rows < 0).any():
        raise InputError(f"{table.source} lacks the participant {listing(people[rows < 0])}. Add them.")
    return {
        column.name: pd.Series(column.map(str, object)[rows], index=people)
        for column in table.columns
        if column.name and column is not key and not _OWN_NAME.fullmatch(fold(column.name))
    }


def _with_email(details: dict[str, pd.Series], people: pd.Index) -> dict[str, pd.Series]:
    """Put the addresses first, under the name that Qualtrics asks for. The identifiers may be addresses too."""
    others = {name: values for name, values in details.items() if fold(name) != fold(EMAIL)}
    candidates = [name for name in details if name not in others]
    candidates += [name for name in others if _EMAIL_NAME.fullmatch(plain(name))]
    if candidates:
        return {EMAIL: details[candidates[0]], **others}
    if people.str.fullmatch(_EMAIL_ADDRESS).all():
        return {EMAIL: people.to_series(), **others}
    return others


def _why_refused(name: str, values: pd.Series) -> str:
    """The reason for which Qualtrics would not take this column, if there is one."""
    if (values == "").all():
        return "it is empty"
    if fold(name) in RESERVED_NAMES:
        return "its name is reserved"
    if len(name) > LONGEST_NAME:
        return f"its name has over {LONGEST_NAME} characters"
    if values.str.len().max() > LONGEST_VALUE:
        return f"it has values of over {LONGEST_VALUE:,} characters"
    return ""


def _email_warnings(table: pd.DataFrame) -> Iterator[str]:
    if EMAIL not in table:
        yield (
            f"contacts.csv has no column {EMAIL}, which Qualtrics needs. Give a table with the columns participant "
            f"and {EMAIL} as `contacts`."
        )
        return
    is_address = table[EMAIL].str.fullmatch(_EMAIL_ADDRESS)
    if not is_address.all():
        people = table.index[~is_address]
        yield f"{EMAIL} is blank or no address for {count(len(people), 'person', 'people')}: {listing(people)}."
    is_shared = table[EMAIL].str.lower().duplicated(keep=False) & is_address
    if is_shared.any():
        yield f"These people share an address, so Qualtrics may merge them: {listing(table.index[is_shared])}."


def contact_table(assignment: StoredAssignment, shown: pd.DataFrame, details: Path | None) -> Contacts:
    """Lay out the lists as a row for each person, within the limits of a Qualtrics contact list.

    Parameters
    ----------
    assignment : StoredAssignment
        It gives the batches.
    shown : pandas.DataFrame
        participant, position, rank, title, link, picture.
    details : path, optional
        A table with further columns for each participant, such as their address.
    """
    first_rows = np.sort(assignment.rows[:, 0])
    people = pd.Index(assignment.person.map(str, object)[first_rows])
    columns = {"participant": people.to_series()}

    # The survey does not need these columns, so one that Qualtrics would refuse can be left out.
    optional = {}
    if assignment.table.find("batch"):
        optional["batch"] = pd.Series(assignment.table["batch"].map(str, object)[first_rows], index=people)
    optional |= _with_email(_read_details(people, details) if details else {}, people)
    for position, items in shown.groupby("position"):
        optional[f"list_{position}"] = items.groupby("participant")["title"].agg(" • ".join)  # for a mail merge
    warnings = []
    for name, values in optional.items():
        reason = _why_refused(name, values)
        if reason:
            warnings.append(
                f"contacts.csv leaves out the column {quote(name)}, which the survey does not use. Qualtrics would "
                f"refuse it, since {reason}."
            )
        else:
            columns[name] = values

    lists = []
    for position, items in shown.groupby("position"):
        fields = _list_fields(position, items)
        columns |= fields.columns
        lists.append(fields.entries)
    table = pd.DataFrame(columns, index=people).fillna("")
    warnings += _email_warnings(table)
    return Contacts(table.reset_index(drop=True), lists, tuple(warnings))
