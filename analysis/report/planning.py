"""The documents of planning: the power report, and the survey kit."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.errors import InputError, count
from analysis.offline.experiment import load_vectors
from analysis.offline.given import open_table, read_lists
from analysis.offline.ratings import read_ratings
from analysis.planning import kit
from analysis.planning.power import Power
from analysis.readers.paths import relative
from analysis.report.document import Block, Bullets, Document, Figure, Heading, Section, italic
from analysis.report.drawing import draw_section
from analysis.report.formats.html import to_html
from analysis.report.output import Report, check_output, save_document
from analysis.report.saving import save_folder
from analysis.report.sections.methods import methods_section
from analysis.report.sheets import csv_bytes
from analysis.report.wording import column, number, percent, prose, series, show_table, whole

File = str | os.PathLike[str]


def _share(value: float) -> str:
    return f"{number(100 * value, 1)}%"


def _curve_in_words(result: Power) -> str:
    ends = result.table.iloc[[0, -1]]
    return (
        f"The power is {series(f'{percent(row.power)} with {whole(row.people)} people' for row in ends.itertuples())}."
    )


def power_section(result: Power) -> Section:
    runs = count(int(result.table["runs"][0]), "simulated study", "simulated studies")
    target, rate = (f"{100 * share:g}%" for share in (result.target, result.response_rate))
    method = f"We estimated the power to find {result.question}, from {runs} at each size, with tests at 5%."
    method = " ".join([method, *result.notes])
    if result.needed:
        method += (
            f" A power of {target} takes {result.needed:,} people (Monte Carlo error {whole(result.needed_error)}). "
            f"At a response rate of {rate}, that means inviting {result.invite:,}."
        )
    else:
        low, high = (percent(value) for value in result.table["power"].agg(["min", "max"]))
        reached = f"from {low} to {high}" if low != high else low
        method += f" The power was {reached}. These sizes do not show where it crosses {target}."
    if result.needed_observed:
        method += f" If the pilot's effect were exactly right, {result.needed_observed:,} people would do."
    values = {"Power": "power", "Monte Carlo error": "mc_error", "Unadjusted": "unadjusted", "Any finding": "any"}
    if "power_observed" in result.table:
        values["At the observed effect"] = "power_observed"
    cells = {title: column(key, _share) for title, key in values.items()} | {"Failed fits": column("failed", whole)}
    note = (
        "Power has the correction for the test's family: the declared hypotheses, the goal's comparisons, or a model's "
        "paths. Unadjusted is for the only declared hypothesis. Any finding is any significant test in that family. "
        "A fit that failed counts as no finding."
    )
    blocks: list[Block] = [
        prose(method),
        show_table("power", result.table, "Power at each size.", {"People": column("people", whole)}, cells, note),
        Figure("power", "The power curve.", _curve_in_words(result), result.plot),
    ]
    return Section("power", "Power", blocks, {"power": result.table}, method)


def write_power_report(result: Power, out: File, *, to: str = "html", figures: str | Sequence[str] = ()) -> Report:
    section = draw_section(power_section(result), check_output(Path(out), to, figures), simulated=True)
    sections = [section, methods_section([section], (), result.seed)]
    return save_document(
        Document("Power analysis", "These figures come from simulated studies.", sections, True), Path(out), to
    )


def _page(page: kit.Page) -> Iterator[Block]:
    yield prose(page.text)
    if page.field:
        yield prose(italic(f"Here stands the column {page.field} of the contact table."))
    for choices in dict.fromkeys(question.choices for question in page.questions):
        yield Heading(" · ".join(choices) or "In your own words")
        yield Bullets([f"{q.text} {italic(f'({q.tag})')}" for q in page.questions if q.choices == choices])


def write_kit(
    assignment: File,
    lists: File,
    out: File,
    *,
    titles: File | None = None,
    contacts: File | None = None,
    ratings: File | None = None,
    genome: File | None = None,
    items: str = "films",
) -> Path:
    """Write a new folder with the contact table, the questionnaire and the study file.

    With the `ratings` behind the lists, the report will set their computed metrics beside the perceived ones.
    """
    folder, (described, addresses) = Path(out), (Path(path) if path else None for path in (titles, contacts))
    if not 0 < len(items) < 60 or not items.isprintable():
        raise InputError('Name what is recommended in a word or two, in the plural, as in "songs".')
    if genome and not ratings:
        raise InputError("A genome serves only to compute the lists' metrics. Give --ratings too, or leave it out.")
    table = kit.contact_table(Path(assignment), Path(lists), described, addresses)
    survey = kit.pages(int(table.columns.str.fullmatch(r"list_\d+").sum()), items)
    sections = [Section(f"page-{n}", page.title, list(_page(page))) for n, page in enumerate(survey)]
    notice = "Add your own text on consent and privacy. The names in italics are the columns of the export."
    linked, copies = {}, {}
    if ratings:
        rated = read_ratings(ratings)  # files that do not fit should fail now, not once people have answered
        read_lists(open_table(lists)[0], rated, None)
        load_vectors(genome or None, rated)
        # The next offline evaluation may replace the lists' own file, and the report needs those that people saw.
        copies = {(copy := f"shown-lists{Path(lists).suffix}"): Path(lists).read_bytes()}
        behind = {"ratings": ratings, "genome": genome}
        linked = {"file": copy} | {key: relative(Path(path), folder) for key, path in behind.items() if path}
    files = copies | {
        "contacts.csv": csv_bytes(table),
        "questionnaire.html": to_html(Document("Questionnaire", notice, sections, False), {}),
        "questionnaire-qualtrics.txt": kit.qualtrics_text(survey).encode(),
        "study.toml": kit.study_file(relative(Path(assignment), folder), linked).encode(),
    }
    save_folder(files, folder)
    return folder
