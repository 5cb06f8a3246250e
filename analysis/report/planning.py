"""The report of a power analysis."""

from collections.abc import Sequence
from pathlib import Path

from analysis.aliases import File
from analysis.errors import count
from analysis.planning.power import Power
from analysis.report.document import Block, Document, Figure, Section
from analysis.report.drawing import draw_section
from analysis.report.output import Report, check_output, save_document
from analysis.report.sections.methods import methods_section
from analysis.report.wording import column, number, percent, prose, series, show_table, whole

_TABLE_NOTE = (
    "Power has the correction for the test's family: the declared hypotheses, the goal's comparisons, or a model's "
    "paths. Unadjusted is for the only declared hypothesis. Any finding is any significant test in that family. "
    "A fit that failed counts as no finding."
)


def _percent_to_a_tenth(share: float) -> str:
    return f"{number(100 * share, 1)}%"


def _percent_as_given(share: float) -> str:
    return f"{100 * share:g}%"


def _curve_in_words(result: Power) -> str:
    ends = result.table.iloc[[0, -1]]
    points = [f"{percent(row.power)} with {whole(row.people)} people" for row in ends.itertuples()]
    return f"The power is {series(points)}."


def _size_in_words(result: Power) -> str:
    target = _percent_as_given(result.target)
    if result.needed:
        return (
            f"A power of {target} takes {result.needed:,} people (Monte Carlo error {whole(result.needed_error)}). "
            f"At a response rate of {_percent_as_given(result.response_rate)}, that means inviting {result.invite:,}."
        )
    lowest = percent(result.table["power"].min())
    highest = percent(result.table["power"].max())
    reached = lowest if lowest == highest else f"from {lowest} to {highest}"
    return f"The power was {reached}. These sizes do not show where it crosses {target}."


def _method(result: Power) -> str:
    runs = count(int(result.table["runs"][0]), "simulated study", "simulated studies")
    sentences = [
        f"We estimated the power to find {result.question}, from {runs} at each size, with tests at 5%.",
        *result.notes,
        _size_in_words(result),
    ]
    if result.needed_observed:
        sentences.append(f"If the pilot's effect were exactly right, {result.needed_observed:,} people would do.")
    return " ".join(sentences)


def _power_table(result: Power) -> Block:
    shares = {"Power": "power", "Monte Carlo error": "mc_error", "Unadjusted": "unadjusted", "Any finding": "any"}
    if "power_observed" in result.table:
        shares["At the observed effect"] = "power_observed"
    keys = {"People": column("people", whole)}
    values = {title: column(name, _percent_to_a_tenth) for title, name in shares.items()}
    values["Failed fits"] = column("failed", whole)
    return show_table("power", result.table, "Power at each size.", keys, values, _TABLE_NOTE)


def power_section(result: Power) -> Section:
    """The result in a paragraph, a table and a figure."""
    method = _method(result)
    curve = Figure("power", "The power curve.", _curve_in_words(result), result.plot)
    blocks = [prose(method), _power_table(result), curve]
    return Section("power", "Power", blocks, {"power": result.table}, method)


def write_power_report(result: Power, out: File, *, to: str = "html", figures: str | Sequence[str] = ()) -> Report:
    """Write the report of a power analysis.

    Parameters
    ----------
    result : Power
        The result of `power`.
    out : path
        The report's folder.
    to : str, default "html"
        The format: html, qmd, docx or pdf.
    figures : str or sequence of str, optional
        Further formats in which to save the figure: pdf, svg or both.

    Returns
    -------
    Report
    """
    folder = Path(out)
    figure_formats = check_output(folder, to, figures)
    section = draw_section(power_section(result), figure_formats, simulated=True)
    sections = [section, methods_section([section], (), result.seed)]
    document = Document("Power analysis", "These figures come from simulated studies.", sections, simulated=True)
    return save_document(document, folder, to)
