"""A study to its report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from analysis.aliases import Progress
from analysis.errors import InputError
from analysis.parallel import cores, using_cores
from analysis.report.analyses import ANALYSES, Run, check_analyses
from analysis.report.document import Document, Section
from analysis.report.drawing import draw_section
from analysis.report.folder import check_inputs, check_same_study, study_marks
from analysis.report.making import make_sections
from analysis.report.output import Report, check_output, choose, save_document
from analysis.report.sections.data import data_section
from analysis.report.sections.findings import findings_section
from analysis.report.sections.methods import methods_section
from analysis.stats.analyses.findings import correct_together
from analysis.study.model import Study

SIMULATED = "These data are simulated. Nobody gave these answers, and they are no evidence about any recommender."
_TITLES = {
    "ordinal": "the ordinal model",
    "quadratic": "curves",
    "perception": "computed against perceived",
    "paths": "the path model",
    "impact": "impact factors",
    "themes": "free text",
    "contrasts": "comparisons",
}


def summarise(run: Run, sections: Sequence[Section]) -> Section:
    """The opening summary of these sections."""
    tables = {name: table for section in sections for name, table in section.data.items()}
    return findings_section(
        correct_together(run.study, tables), run.study, run.turning(), run.contrasts, tables.get("descriptives")
    )


def _left_out(made: list[Section | str], titles: Mapping[str, str]) -> list[str]:
    """Each line is "analysis: reason". Analyses that share a reason share a line."""
    analyses: dict[str, list[str]] = {}
    for section in made:
        for line in [section] if isinstance(section, str) else section.left_out:
            name, reason = line.split(": ", 1)
            analyses.setdefault(reason, []).append(titles.get(name, name))
    return [f"{', '.join(dict.fromkeys(names))}: {reason}" for reason, names in analyses.items()]


def _document(run: Run, made: list[Section | str]) -> Document:
    study = run.study
    simulated = study.settings.simulated
    sections = [section for section in made if isinstance(section, Section)]
    data = draw_section(data_section(study, _left_out(made, _TITLES), run.contrasts), run.forms, simulated)
    data = replace(data, left_out=_left_out(made, {}))  # the terminal has the names that --only takes
    findings = draw_section(summarise(run, sections), run.forms, simulated)
    methods = methods_section([data, *sections, findings], study.audit.sources, run.seed)
    notice = " ".join(filter(None, [SIMULATED if simulated else "", study.settings.note]))
    opening = [section for section in sections if section.name == "hypotheses"]
    body = [section for section in sections if section.name != "hypotheses"]
    return Document(study.title, notice, [*opening, findings, data, *body, methods], simulated)


def _marks(study: Study, folder: Path) -> list[str]:
    responses = study.audit.sources[: len(study.settings.responses.file)]
    files = [*filter(None, [study.audit.study_file]), *(source.path for source in responses)]
    return study_marks(folder, files, [source.sha256 for source in responses])


def write_report(
    study: Study,
    out: str | os.PathLike[str] | None = None,
    *,
    to: str = "html",
    only: str | Sequence[str] = (),
    figures: str | Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = lambda step, done, total: None,
) -> Report:
    """Analyse a study, and write its report, tables and figures to a folder.

    An analysis that the data cannot support is left out, and the report says why. An earlier report in the folder is
    replaced, but any of its files that you edited is set aside first.

    Parameters
    ----------
    study : Study
        The scored responses.
    out : str or pathlib.Path, optional
        The folder. By default it is reports/NAME, for the study's name.
    to : {"html", "qmd", "docx", "pdf"}, default "html"
        The report's format. Word and PDF need the program Quarto.
    only : list of str, optional
        The analyses to run, by the names of their functions, such as "contrasts". By default, all of them.
    figures : list of str, optional
        "pdf", "svg" or both, to save the figures in those formats beside PNG.
    seed : int, default 0
        The same study and seed give the same report.
    jobs : int, optional
        The number of cores to use. By default, all of them.
    progress : callable, optional
        It is called as each step begins, with the step's name, the number of steps before it and the number of all
        steps.

    Returns
    -------
    Report
        Where the report is, and notes on what it leaves out.

    Raises
    ------
    InputError
        If an argument or the study file has a mistake, or the folder cannot be written without harm to other files.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.write_report(analysis.example_study(), "reports/themes", only=["themes"], jobs=1)
    >>> result.path.as_posix()
    'reports/themes/report.html'
    """
    folder = Path("reports", study.name) if out is None else Path(out)
    forms = check_output(folder, to, figures)
    chosen = choose(only, list(ANALYSES), "an analysis")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    check_analyses(study)
    check_inputs(folder, (source.path for source in study.audit.sources))
    marks = _marks(study, folder)
    if out is None:
        check_same_study(folder, marks)
    names = tuple(name for name in ANALYSES if name in chosen or not chosen)
    if not study.settings.hypotheses and "hypotheses" not in chosen:  # the summary says that there are none
        names = tuple(name for name in names if name != "hypotheses")
    run = Run(study, names, seed, cores(jobs), forms)
    steps = count()

    def begin(step: str) -> None:
        progress(step, next(steps), len(names) + 1)

    with using_cores(run.jobs):
        made = make_sections(run, begin)
        begin(f"report.{to}")
        document = _document(run, list(made.values()))
    return save_document(document, folder, to, marks)
