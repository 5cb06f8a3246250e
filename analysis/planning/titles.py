"""How an item appears on a survey's page: its title, and perhaps a link and a picture."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib import parse

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.planning.history import item_numbering
from analysis.planning.qualtrics import LONGEST_VALUE
from analysis.readers.datasets import item_columns, read_dataset
from analysis.readers.roles import column_for
from analysis.readers.table import Table, plain, stack, text_column

# A survey tool puts a contact's fields into its pages as they are, so none may hold a tag or piped text.
_AS_TEXT = str.maketrans("<>{}", "‹›()")
_KEPT_IN_ADDRESS = "%/:?#[]@!$&()*+,;="  # quotes, angle brackets, braces and spaces are percent-encoded
_WEB_ADDRESS = re.compile(r"https?://[^\s/?#\\]", re.IGNORECASE)
_WORD_JOINER = "\u2060"

_PICTURE_NAME = re.compile(r"(picture|image|img|photo|poster|cover|thumbnail)(url|link|path|src)?[sml]?")
_LINK_NAME = re.compile(r".*(url|link)|href|website|address")


@dataclass(frozen=True, eq=False)
class Appearance:
    """`table` has a row for each item, which is its index, and the columns title, link and picture."""

    table: pd.DataFrame
    warnings: tuple[str, ...] = ()


def safe_title(title: str) -> str:
    """A title that a web page and a spreadsheet both take as text, and that fits in a contact's field."""
    title = title.translate(_AS_TEXT)
    if title.startswith(("=", "+", "-", "@")):
        # The usual guard against formulas is an apostrophe, which participants would see. This one is invisible.
        title = _WORD_JOINER + title
    if len(title) > LONGEST_VALUE:
        return title[: LONGEST_VALUE - 1] + "…"
    return title


def safe_address(address: str) -> str:
    """An http or https address that can stand in a quoted HTML attribute. Anything else gives ""."""
    if not _WEB_ADDRESS.match(address):
        return ""
    encoded = parse.quote(address, safe=_KEPT_IN_ADDRESS)
    return encoded if len(encoded) <= LONGEST_VALUE else ""


def _names_a_picture(name: str) -> bool:
    return bool(_PICTURE_NAME.fullmatch(plain(name)))


def _names_a_link(name: str) -> bool:
    return bool(_LINK_NAME.fullmatch(plain(name))) and not _names_a_picture(name)


def _row_of_each_item(items: Sequence[str], parts: Sequence[Table]) -> np.ndarray:
    """Find the items in the table of titles, which must give each of them one title."""
    described = stack([column_for(part, "item") for part in parts])
    titles = stack([column_for(part, "title") for part in parts])
    numbering = item_numbering(items)
    rows = pd.DataFrame({"item": numbering(described), "title": titles.map(str, object)})
    rows = rows[(rows["item"] >= 0) & (rows["title"] != "")].drop_duplicates()
    source = parts[0].source
    ambiguous = rows.index[rows["item"].duplicated()]
    if len(ambiguous):
        names = described.take(ambiguous.to_numpy()).counts
        raise InputError(f"{source} has several titles for the item {listing(names)}. Keep one row for each item.")
    row_of_item = np.full(len(items), -1)
    row_of_item[rows["item"]] = rows.index
    row = row_of_item[numbering(text_column("", items))]
    if (row < 0).any():
        raise InputError(f"{source} has no title for the item {listing(np.array(items)[row < 0])}. Add it.")
    return row


def _addresses(parts: Sequence[Table], rows: np.ndarray, is_named: Callable[[str], bool]) -> pd.Series | None:
    """The safe addresses in these rows, from the column with such a name that has the most of them."""
    candidates = []
    for place, column in enumerate(parts[0].columns):
        if is_named(column.name):
            cells = stack([part.columns[place] for part in parts]).take(rows)
            candidates.append(pd.Series(cells.map(safe_address, object), name=column.name))
    return max(candidates, key=lambda addresses: (addresses != "").sum(), default=None)


def read_appearance(items: Sequence[str], path: Path | None) -> Appearance:
    """Look up these distinct items in a table of titles. Without one, an item's identifier is its title."""
    table = pd.DataFrame({"title": [safe_title(item) for item in items], "link": "", "picture": ""}, index=items)
    if path is None:
        return Appearance(table, ("The pages show the items' identifiers. Give their titles as `titles`.",))
    parts = list(read_dataset(path, item_columns))
    rows = _row_of_each_item(items, parts)
    table["title"] = stack([column_for(part, "title") for part in parts]).take(rows).map(safe_title, object)
    warnings = []
    for kind, is_named in (("link", _names_a_link), ("picture", _names_a_picture)):
        addresses = _addresses(parts, rows, is_named)
        if addresses is None:
            continue
        table[kind] = addresses.to_numpy()
        lacking = table.index[table[kind] == ""]
        if len(lacking):
            warnings.append(
                f"No {kind} is shown for {len(lacking):,} of {count(len(table), 'item')}: {listing(lacking, 4)}. The "
                f"column {quote(addresses.name)} needs an http or https address of up to {LONGEST_VALUE:,} characters."
            )
    return Appearance(table, tuple(warnings))
