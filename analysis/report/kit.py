"""Write a survey kit: the contact table, the questionnaire and the study file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from markupsafe import Markup, escape

from analysis.aliases import File
from analysis.errors import InputError
from analysis.offline.given import open_table, read_lists
from analysis.offline.ratings import Ratings
from analysis.offline.reading import read_together
from analysis.offline.tables import Data
from analysis.offline.vectors import load_vectors
from analysis.planning import qualtrics
from analysis.planning.assign import read_assignment
from analysis.planning.contacts import contact_table
from analysis.planning.history import further_logs
from analysis.planning.markup import list_html
from analysis.planning.questions import Entry, Page, survey_pages
from analysis.planning.shown import shown_lists
from analysis.planning.study_file import study_file
from analysis.planning.titles import read_appearance
from analysis.readers.paths import relative
from analysis.report.formats.html import render_page
from analysis.report.saving import save_folder
from analysis.report.sheets import csv_bytes

_SHOWN_LISTS = "shown-lists.csv"
_LONGEST_NOUN = 59  # characters


@dataclass(frozen=True, eq=False)
class WrittenKit:
    """A survey kit that has been saved.

    Attributes
    ----------
    folder : pathlib.Path
        Where it is.
    overlap : pandas.DataFrame
        A row for each pair of conditions that someone sees.

        - `a`, `b`, `people`: the two conditions, and the people who see both.
        - `mean_shared`, `most_shared`: the mean and the largest number of items that a person's two lists share.
        - `same_items`: the people whose two lists hold the same items.
    notes : tuple of str
        What was checked and changed.
    warnings : tuple of str
        What to settle before the survey is sent.
    """

    folder: Path
    overlap: pd.DataFrame
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def _preview(pages: Sequence[Page], contact: pd.Series) -> bytes:
    """The questionnaire as this contact would see it."""

    def example_list(entries: Sequence[Entry]) -> Markup:
        return Markup(list_html(entries, lambda field: escape(contact[field])))

    return render_page("questionnaire.html", pages=pages, example_list=example_list)


def _read_as_the_report_will(lists: File, ratings: File, genome: File | None) -> Ratings:
    """Read the ratings. If the lists or the genome do not fit them, that must show before people have answered."""
    rated, _ = read_together([ratings], {})
    table, _ = open_table(lists)
    read_lists(table, rated, None)
    load_vectors(genome, rated)
    return rated


def _lists_keys(folder: Path, ratings: File | None, genome: File | None) -> dict[str, str]:
    """The study file's [lists] table."""
    if ratings is None:
        return {}
    keys = {"file": _SHOWN_LISTS, "ratings": relative(Path(ratings), folder)}
    if genome is not None:
        keys["genome"] = relative(Path(genome), folder)
    return keys


def write_kit(
    assignment: File,
    lists: File,
    out: File,
    *,
    titles: File | None = None,
    contacts: File | None = None,
    ratings: File | None = None,
    log: File | None = None,
    genome: File | None = None,
    items: str = "films",
    top: int | None = None,
    length_by_condition: bool = False,
    allow_same_items: bool = False,
) -> WrittenKit:
    """Check the lists, and write a new folder with the contact table, the questionnaire and the study file.

    Parameters
    ----------
    assignment : path
        The result of `assign`: participant, position, condition and perhaps batch.
    lists : path
        The result of `recommend`, or anyone's lists: model, user, rank, item. Models are named as the conditions.
    out : path
        The kit's folder. No file in it is overwritten.
    titles : path, optional
        Each item's title, and perhaps the http or https addresses of a link and a picture.
    contacts : path, optional
        Further columns for each participant, such as `Email`.
    ratings : path, optional
        The ratings behind the lists. No list may show a person an item that they have in this file, or in an
        already-rated.csv beside it. The report will compare the lists' computed metrics with the perceived ones.
    log : path, optional
        A further table of users and items that must not be shown to them, such as the site's whole log.
    genome : path, optional
        With `ratings`, the Tag Genome, genres or tags, for computed diversity and serendipity.
    items : str, default "films"
        What the questions call the items, in the plural.
    top : int, optional
        Show the first so many unseen items of each list. The default is the length of the longest list.
    length_by_condition : bool, default False
        Let each condition have the length of its own longest list, for a study of list length.
    allow_same_items : bool, default False
        Let two of a person's lists hold the same items, for a study of order or presentation.

    Returns
    -------
    WrittenKit
        The folder, the overlap between conditions, and notes and warnings. Read the warnings.

    Raises
    ------
    InputError
        If a list is missing or short, would show an item that its person has rated, or holds the same items as
        another list of theirs. Nothing is written then.

    Notes
    -----
    The questionnaire has one instructed-response item (Meade & Craig, 2012), and the study file leaves out whoever
    answers it wrongly.

    References
    ----------
    Meade, A. W., & Craig, S. B. (2012). Identifying careless responses in survey data. Psychological
    Methods, 17(3), 437-455.

    Examples
    --------
    >>> import analysis
    >>> import pandas as pd
    >>> analysis.assign(["ann"], "2:A,B").to_csv("assignment.csv", index=False)
    >>> lists = {"model": ["A", "A", "B", "B"], "user": "ann", "rank": [1, 2, 1, 2]}
    >>> pd.DataFrame({**lists, "item": ["Up", "Jaws", "Up", "Alien"]}).to_csv("lists.csv", index=False)
    >>> result = analysis.write_kit("assignment.csv", "lists.csv", "kit")
    >>> result.overlap[["a", "b", "most_shared"]]
       a  b  most_shared
    0  A  B            1
    """
    folder = Path(out)
    if not 0 < len(items) <= _LONGEST_NOUN or not items.isprintable():
        raise InputError('`items` names what is recommended in a word or two, in the plural, as in "songs".')
    if genome is not None and ratings is None:
        raise InputError("`genome` serves only to compute the lists' metrics. Give `ratings` too, or leave it out.")
    assigned = read_assignment(assignment)
    logs: list[Data | Ratings] = []
    if ratings is not None:
        logs.append(_read_as_the_report_will(lists, ratings, genome))
    logs += further_logs(ratings, log)
    shown = shown_lists(
        assigned, lists, logs, top=top, length_by_condition=length_by_condition, allow_same_items=allow_same_items
    )
    appearance = read_appearance(list(shown.table["item"].unique()), Path(titles) if titles else None)
    described = shown.table.join(appearance.table, on="item")
    people = contact_table(assigned, described, Path(contacts) if contacts else None)
    pages = survey_pages(people.lists, items)

    study = study_file(relative(Path(assignment), folder), _lists_keys(folder, ratings, genome))
    files = {
        "contacts.csv": csv_bytes(people.table),
        "questionnaire.html": _preview(pages, people.table.iloc[0]),
        "questionnaire-qualtrics.txt": qualtrics.qualtrics_text(pages).encode(),
        "study.toml": study.encode(),
    }
    if ratings is not None or top is not None:
        # The report needs the lists as people saw them. Their own file may hold more, or be replaced.
        as_lists = shown.table.rename(columns={"condition": "model"})
        files[_SHOWN_LISTS] = csv_bytes(as_lists[["model", "user", "rank", "item"]])
    warnings = [*shown.warnings, *appearance.warnings, *people.warnings]
    if len(files["contacts.csv"]) > qualtrics.LARGEST_FILE:
        warnings.append("contacts.csv is larger than the 100 MB that Qualtrics takes. Upload it a batch at a time.")
    save_folder(files, folder)
    return WrittenKit(folder, shown.overlap, shown.notes, tuple(warnings))
