"""The lists that a survey will show, and the checks that they are unseen, full and distinct."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.offline.given import open_table, ranked_rows
from analysis.offline.ratings import Ratings
from analysis.offline.tables import Data, required
from analysis.planning.assign import StoredAssignment
from analysis.planning.history import Known, item_numbering, read_history
from analysis.planning.people import NAMED_PEOPLE
from analysis.readers.keys import Matcher, categories, identifiers
from analysis.readers.table import text_column

_LIST = ["participant", "position"]  # the columns that identify a list


@dataclass(frozen=True, eq=False)
class ShownLists:
    """The lists that passed the checks.

    Attributes
    ----------
    table : pandas.DataFrame
        participant, position, condition, user (as the lists spell the participant), rank, item. People come in the
        order of the assignment.
    overlap : pandas.DataFrame
        a, b, people, mean_shared, most_shared, same_items, as `WrittenKit` describes them.
    notes, warnings : tuple of str
        What was checked, and what could not be.
    """

    table: pd.DataFrame
    overlap: pd.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _LogCheck:
    is_seen: np.ndarray  # for each listed item
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def _assigned_lists(assignment: StoredAssignment, lists: Data) -> pd.DataFrame:
    """Join the assignment to the lists: participant, position, condition, user and item, in the order of the ranks."""
    table, _ = open_table(lists)
    ranked = ranked_rows(table)
    user = required(table, "user")
    pages = Matcher([assignment.condition, assignment.person])
    page_of_item = pages.match([ranked.model, user])[ranked.order]
    has_no_list = ~np.isin(pages.groups, page_of_item)
    if has_no_list.any():
        condition = assignment.condition.map(str, object)[has_no_list][0]
        raise assignment.table.error(
            assignment.condition,
            has_no_list,
            f"this person has no list by {quote(condition)}. {table.source} has lists by "
            f"{listing(ranked.model.counts)}. Make it, or assign those names.",
        )
    # The assignment takes "Ann" and "ann" for one person, whereas ratings and lists keep them apart.
    lists_of_page = pd.Series(ranked.list_number).groupby(page_of_item).transform("nunique").to_numpy()
    is_ambiguous = (lists_of_page > 1) & (page_of_item >= 0)
    if is_ambiguous.any():
        problem = "differ only in letter case. Spell each person in one way, and no two people alike."
        raise table.refuse(user, user.take(ranked.order[is_ambiguous]).counts, problem)

    rows = assignment.rows[np.argsort(assignment.rows[:, 0])]
    people, positions = rows.shape
    conditions = categories(assignment.condition)
    assigned = pd.DataFrame(
        {
            "participant": np.repeat(assignment.person.map(str, object)[rows[:, 0]], positions),
            "position": np.tile(np.arange(1, positions + 1), people),
            "condition": np.array(conditions.names, object)[conditions.codes[rows.ravel()]],
            "page": pages.groups[rows.ravel()],
        }
    )
    items = pd.DataFrame(
        {
            "page": page_of_item,
            "user": user.map(str, object)[ranked.order],
            "item": required(table, "item").map(str, object)[ranked.order],
        }
    )
    # A left join keeps the order of the pages, and within each that of the ranks.
    return assigned.merge(items, on="page", how="left").drop(columns="page")


def _check_against_logs(listed: pd.DataFrame, logs: Sequence[Data | Ratings]) -> _LogCheck:
    if not logs:
        warning = "The lists were not checked for items that people have already rated. Give the site's log as `log`."
        return _LogCheck(np.zeros(len(listed), bool), (), (warning,))
    people = Matcher([text_column("", listed["participant"])])
    items = identifiers(text_column("", listed["item"]), keep_case=True)
    our_people = Known(set(listed["participant"]), lambda users: people.match([users]))
    history = read_history(logs, our_people, Known(list(items.names), item_numbering(list(items.names))))
    sources = " and ".join(history.sources)
    warnings = []
    unknown = listed["participant"][~np.isin(people.groups, history.known_people)].unique()
    if len(unknown):
        warnings.append(
            f"The lists of {count(len(unknown), 'person', 'people')} could not be checked, since nothing by them "
            f"is in {sources}: {listing(unknown)}."
        )
    if not history.knows_items:
        warnings.append(f"No listed item occurs in {sources}. Check that the files identify items alike.")
    note = f"No list shows an item that its person has in {sources}."
    return _LogCheck(history.holds(people.groups, items.codes), (note,), tuple(warnings))


def _refuse_short_lists(listed: pd.DataFrame) -> None:
    """`listed` has the further columns `length` (that is wanted) and `is_seen`."""
    lists = listed.groupby(_LIST, sort=False).agg(
        condition=("condition", "first"), length=("length", "first"), items=("item", "size"), seen=("is_seen", "sum")
    )
    lists = lists.reset_index()
    short = lists[lists["items"] < lists["length"]]
    if len(short):
        first = short.iloc[0]
        raise InputError(
            f"{len(short):,} of {count(len(lists), 'list')} would be short. {quote(first['participant'])} has "
            f"{count(first['items'], 'item')} by {quote(first['condition'])}, not {first['length']}. Make longer "
            "lists, show fewer items with `top`, or take these people out of the assignment: "
            f"{listing(short['participant'].unique(), NAMED_PEOPLE)}. If the conditions are meant to differ in "
            "length, set `length_by_condition`."
        )
    spoiled = lists[lists["items"] - lists["seen"] < lists["length"]]
    if len(spoiled):
        first = spoiled.merge(listed[listed["is_seen"]], on=[*_LIST, "condition"]).iloc[0]
        raise InputError(
            f"{len(spoiled):,} of {count(len(lists), 'list')} would show people an item that they have already "
            f"rated. {quote(first['participant'])} has rated {quote(first['item'])}, which is in their list by "
            f"{quote(first['condition'])}. Make the lists with `recommend`. Or make them longer and set `top`, so "
            "that unseen items can move up."
        )


def _shared_items(shown: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of one person's lists: participant, a, b, shared and is_same."""
    item = identifiers(text_column("", shown["item"]), keep_case=True).codes
    lists = shown.assign(item=item).groupby([*_LIST, "condition"], sort=False)["item"].agg(frozenset).reset_index()
    pairs = lists.merge(lists, on="participant", suffixes=("_a", "_b"))
    pairs = pairs[pairs["condition_a"] < pairs["condition_b"]]
    item_sets = list(zip(pairs["item_a"], pairs["item_b"], strict=True))
    return pd.DataFrame(
        {
            "participant": pairs["participant"].to_numpy(),
            "a": pairs["condition_a"].to_numpy(),
            "b": pairs["condition_b"].to_numpy(),
            "shared": np.array([len(a & b) for a, b in item_sets], int),
            "is_same": np.array([a == b for a, b in item_sets], bool),
        }
    )


def _refuse_same_items(pairs: pd.DataFrame) -> None:
    same = pairs[pairs["is_same"]]
    if same.empty:
        return
    first = same.iloc[0]
    people = same["participant"].unique()
    raise InputError(
        f"{count(len(people), 'person', 'people')} would see the same items in two lists, as "
        f"{quote(first['participant'])} would by {quote(first['a'])} and {quote(first['b'])}. Compare recommenders "
        f"that differ more, or take these people out of the assignment: {listing(people, NAMED_PEOPLE)}. "
        "If the conditions are meant to differ only in order or presentation, set `allow_same_items`."
    )


def _overlap(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.groupby(["a", "b"], as_index=False).agg(
        people=("shared", "size"),
        mean_shared=("shared", "mean"),
        most_shared=("shared", "max"),
        same_items=("is_same", "sum"),
    )


def shown_lists(
    assignment: StoredAssignment,
    lists: Data,
    logs: Sequence[Data | Ratings],
    *,
    top: int | None,
    length_by_condition: bool,
    allow_same_items: bool,
) -> ShownLists:
    """Take the first unseen items of each assigned list, and refuse lists that are short or alike.

    `analysis.write_kit` describes the options.
    """
    if top is not None and top < 1:
        raise InputError("`top` must be 1 or more.")
    listed = _assigned_lists(assignment, lists)
    check = _check_against_logs(listed, logs)
    listed["is_seen"] = check.is_seen

    own_length = listed.groupby(_LIST)["item"].transform("size")
    if length_by_condition:
        listed["length"] = own_length.groupby(listed["condition"]).transform("max").clip(upper=top)
    else:
        listed["length"] = top or own_length.max()
    _refuse_short_lists(listed)

    unseen = listed[~listed["is_seen"]]
    ranked = unseen.assign(rank=unseen.groupby(_LIST).cumcount() + 1)
    shown = ranked.loc[ranked["rank"] <= ranked["length"], [*_LIST, "condition", "user", "rank", "item"]]
    pairs = _shared_items(shown)
    if not allow_same_items:
        _refuse_same_items(pairs)

    notes = list(check.notes)
    would_have_shown = listed["is_seen"] & (listed.groupby(_LIST).cumcount() < listed["length"])
    if would_have_shown.any():
        notes.append(f"In {count(would_have_shown.sum(), 'place')}, a rated item gave way to the next unseen one.")
    return ShownLists(shown.reset_index(drop=True), _overlap(pairs), tuple(notes), check.warnings)
