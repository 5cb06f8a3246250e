"""An offline evaluation to its report, and to the private folder beside it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import InputError
from analysis.report.document import Document
from analysis.report.drawing import draw_section
from analysis.report.folder import check_inputs, checksum, publish
from analysis.report.output import Report, check_output, save_document
from analysis.report.sections.methods import methods_section
from analysis.report.sections.offline import offline_sections
from analysis.report.sheets import csv_bytes
from analysis.stats.analyses.offline import Offline

FOLDER = Path("reports", "offline")
SIMULATED = "These ratings are simulated. Nobody gave them, and they are no evidence about any recommender."


@dataclass(frozen=True)
class OfflineReport(Report):
    """What `write_offline_report` wrote. It has the `path` and the `notes` of any `Report`.

    Attributes
    ----------
    private : pathlib.Path
        The folder of the files that hold users' identifiers.
    """

    private: Path


def private_folder(out: Path) -> Path:
    """The folder beside the report's, for what must not be shared with it."""
    if out.name in ("", ".."):
        out = out.resolve()
    if not out.name:
        raise InputError(f"No private folder can stand beside {out}. Name another folder with `out`.")
    return out.with_name(f"{out.name}-private")


def check_folders(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse before any work if either folder cannot be written, or if an input would be replaced."""
    private = private_folder(out)
    if private.is_file():
        raise InputError(f"{private} is a file, where the folder for identifiers would go. Move it, or change `out`.")
    inputs = list(inputs)
    check_inputs(out, inputs)
    check_inputs(private, inputs)


def write_offline_report(
    result: Offline, out: str | os.PathLike[str] = FOLDER, *, to: str = "html", figures: str | Sequence[str] = ()
) -> OfflineReport:
    """Write the report of an offline evaluation.

    The report's folder holds no identifiers. `lists.csv` and `user_metrics.csv` do, so they go to a folder beside it,
    whose name ends in "-private".

    Parameters
    ----------
    result : Offline
        From `evaluate`.
    out : path, default "reports/offline"
        The report's folder. An earlier report there is replaced, as are the private files beside it.
    to : {"html", "qmd", "docx", "pdf"}
        The report's format.
    figures : str or sequence of str
        "pdf" or "svg", to save the figures in those formats as well as in PNG.

    Returns
    -------
    OfflineReport
        `path` of the report, the `private` folder, and `notes` for the reader.

    Raises
    ------
    InputError
        If a folder cannot be written, or if the report would replace an input or a file that is not its own.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.write_offline_report(analysis.evaluate(models="popular", jobs=1), "reports/popular")
    >>> result.path.as_posix()
    'reports/popular/report.html'
    >>> result.private.name
    'popular-private'
    """
    folder = Path(out)
    forms = check_output(folder, to, figures)
    check_folders(folder, (source.path for source in result.sources))
    ratings = result.setup.ratings
    sections = [draw_section(section, forms, ratings.simulated) for section in offline_sections(result)]
    methods = methods_section(sections, result.sources, result.seed)
    title = f"Offline evaluation on {ratings.sources[0].name}" if ratings.sources else "Offline evaluation"
    document = Document(title, SIMULATED if ratings.simulated else "", [*sections, methods], ratings.simulated)
    report = save_document(document, folder, to)

    private = private_folder(folder)
    notes = [*report.notes, *_save_private(result, private)]
    # Version 0.1.0 kept these among the report's tables, and a file that was edited is never removed.
    for pattern in ("lists*.csv", "user_metrics*.csv"):
        for path in (folder / "tables").glob(pattern):
            notes.append(f"{path} may hold identifiers. Move it to {private} before you share the report.")
    return OfflineReport(report.path, tuple(notes), private)


def _save_private(result: Offline, folder: Path) -> list[str]:
    """Write the tables that name users, and say which edited ones were set aside."""
    tables = {"user_metrics.csv": result.users}
    if len(result.table):
        tables["lists.csv"] = result.lists
    marks = {"simulated": True} if result.setup.ratings.simulated else {}
    files = {name: csv_bytes(table.assign(**marks)) for name, table in tables.items()}
    return publish(folder, files, checksum(b"".join(files.values())))
