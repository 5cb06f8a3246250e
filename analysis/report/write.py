"""A study to its report."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from analysis.errors import InputError
from analysis.report.analyses import ANALYSES, Run, check_analyses, make_section
from analysis.report.document import Document, Section
from analysis.report.output import Report, check_output, choose, save_document
from analysis.report.sections.data import data_section
from analysis.report.sections.findings import findings_section
from analysis.report.sections.methods import methods_section
from analysis.report.worker import worker
from analysis.study.model import Study

Progress = Callable[[str, int, int], None]  # the step that begins, the steps done, and all steps

SIMULATED = "These data are simulated. Nobody gave these answers, and they are no evidence about any recommender."


def _sections(run: Run, progress: Progress) -> list[Section | str]:
    # The trees, their libraries and their figures take as long as all the rest, so they get a process of their own.
    apart = worker().submit(make_section, run, "impact") if run.jobs > 1 and {"impact"} < set(run.names) else None
    made: dict[str, Section | str] = {}
    for name in sorted(run.names, key="impact".__eq__):
        progress(name, len(made), len(run.names) + 1)
        made[name] = apart.result() if apart and name == "impact" else make_section(run, name)
    return [made[name] for name in run.names]


def build_document(run: Run, progress: Progress) -> Document:
    study, made = run.study, _sections(run, progress)
    sections = [section for section in made if isinstance(section, Section)]
    simulated = study.settings.simulated
    data = data_section(study, [reason for reason in made if isinstance(reason, str)]).drawn(run.forms, simulated)
    findings = findings_section(study, {name: table for section in sections for name, table in section.data.items()})
    methods = methods_section([s.method for s in (data, *sections, findings)], study.audit.sources, run.seed)
    notice = " ".join(filter(None, [SIMULATED * simulated, study.settings.note]))
    return Document(study.title, notice, [findings, data, *sections, methods], simulated)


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
    """Write the report, its tables and its figures to a folder, by default reports/<study name>.

    `to` is html, qmd, docx or pdf. `only` names the analyses to run. `figures` adds pdf or svg files to the PNG ones.
    """
    folder = Path("reports", study.name) if out is None else Path(out)
    forms, chosen = check_output(folder, to, figures), choose(only, list(ANALYSES), "an analysis")
    if seed < 0 or (jobs is not None and jobs < 1):
        raise InputError("The seed must be 0 or more, and the jobs 1 or more.")
    check_analyses(study)
    names = tuple(name for name in ANALYSES if name in chosen or not chosen)
    document = build_document(Run(study, names, seed, jobs or os.cpu_count() or 1, forms), progress)
    progress(f"report.{to}", len(names), len(names) + 1)
    return save_document(document, folder, to)
