"""An offline evaluation to its report."""

import os
from collections.abc import Sequence
from pathlib import Path

from analysis.report.document import Document
from analysis.report.drawing import draw_section
from analysis.report.folder import check_inputs
from analysis.report.output import Report, check_output, save_document
from analysis.report.sections.methods import methods_section
from analysis.report.sections.offline import offline_sections
from analysis.stats.analyses.offline import Offline

FOLDER = Path("reports", "offline")
SIMULATED = "These ratings are simulated. Nobody gave them, and they are no evidence about any recommender."


def write_offline_report(
    result: Offline, out: str | os.PathLike[str] = FOLDER, *, to: str = "html", figures: str | Sequence[str] = ()
) -> Report:
    forms = check_output(Path(out), to, figures)
    ratings = result.setup.ratings
    check_inputs(Path(out), (source.path for source in result.sources))
    sections = [draw_section(section, forms, ratings.simulated) for section in offline_sections(result)]
    methods = methods_section(sections, result.sources, result.seed)
    title = f"Offline evaluation on {ratings.sources[0].name}" if ratings.sources else "Offline evaluation"
    document = Document(title, SIMULATED if ratings.simulated else "", [*sections, methods], ratings.simulated)
    return save_document(document, Path(out), to)
