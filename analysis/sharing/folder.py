"""Write a study as a folder for OSF or an artifact review."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.errors import InputError, count, quote
from analysis.report.analyses import check_analyses
from analysis.report.saving import save_folder
from analysis.report.sheets import csv_bytes
from analysis.sharing.agreement import differences, main_results
from analysis.sharing.disclosure import Disclosure, decide
from analysis.sharing.needs import find_needs
from analysis.sharing.pseudonyms import masked_stimuli, new_identifiers, without_clock
from analysis.sharing.readme import codebook, readme
from analysis.sharing.rscript.script import check_files
from analysis.sharing.study_file import DATA, shared_model, shared_title, study_file
from analysis.sharing.table import SharedTable, tabulate
from analysis.study.load import load_study
from analysis.study.model import Study

_STUDY_FILE = "study.toml"


@dataclass(frozen=True)
class Shared:
    """What `share` wrote.

    Attributes
    ----------
    folder : pathlib.Path
        The folder that may be published.
    changes : tuple of str
        What was left out, coarsened or renamed.
    results : tuple of str
        How the shared study's results compare with the original's.
    risks : tuple of str
        What could still single someone out, because an analysis needs it or it was kept on request.
    same_main_results : bool
        Whether the means, contrasts, effects, hypotheses, choices and paths are those of the original.
    """

    folder: Path
    changes: tuple[str, ...]
    results: tuple[str, ...]
    risks: tuple[str, ...]
    same_main_results: bool


def _check_folder(study: Study, folder: Path) -> None:
    inputs = [*(source.path for source in study.audit.sources), *filter(None, [study.audit.study_file])]
    for path in inputs:
        if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
            raise InputError(
                f"{folder} holds {path.name}, which is an input and must not be published with it. Name another "
                "folder with `out`."
            )


def _publishable(study: Study, disclosure: Disclosure) -> Study:
    paths = study.settings.paths.model_copy(update={"model": shared_model(study)})
    return replace(
        study,
        participants=new_identifiers(study),
        settings=study.settings.model_copy(update={"title": shared_title(study), "paths": paths}),
        features=disclosure.features,
        stimulus=study.stimulus and masked_stimuli(study, study.stimulus),
        position=study.position and without_clock(study.position),
        free_text=None,
    )


def _read_back(files: Mapping[str, bytes]) -> Study:
    """The study as a reader of the folder will get it."""
    with TemporaryDirectory(prefix="recstudy-") as scratch:
        for name, content in files.items():
            Path(scratch, name).write_bytes(content)
        try:
            study = load_study(Path(scratch, _STUDY_FILE))
            check_analyses(study)
        except InputError as problem:
            raise InputError(f"Nothing was written, because the shared study would not run. {problem}") from None
    return study


def _column_changes(study: Study, public: Study, table: SharedTable, disclosure: Disclosure) -> dict[str, str]:
    changes = {table.participant: "Replaced by random identifiers, to which no key was kept."}
    if table.stimulus and study.stimulus and public.stimulus:
        hidden = len(set(public.stimulus.levels) - set(study.stimulus.levels))
        if hidden:
            stimuli = count(hidden, "stimulus", "stimuli")
            changes[table.stimulus] = (
                f"Numbers stand for {stimuli} that under five people met, or that look like identifiers."
            )
    if table.position and public.position is not study.position:
        changes[table.position] = "It was a time, and now counts from the study's first."
    if study.settings.themes:
        changes |= dict.fromkeys(study.settings.themes.text, "Left out: it is free text.")
    return changes | dict(disclosure.changes)


def _other_results(study: Study, public: Study) -> list[str]:
    """Sentences on the results that are not among the main ones."""
    sentences = ["The impact factors' folds follow the identifiers, so their values vary as with another seed."]
    if any(public.features.get(name) is not feature for name, feature in study.features.items()):
        sentences.append("The table of participants and the impact factors change, since they use the features.")
    if study.settings.lists:
        sentences.append("Computed and perceived qualities are not compared, since the lists are not shared.")
    if study.settings.themes:
        sentences.append("There are no themes, since they rest on free text.")
    return sentences


def _share(study: Study, folder: Path, keep: Collection[str], coarsen: Collection[str]) -> Shared:
    _check_folder(study, folder)
    check_analyses(study)
    needs = find_needs(study)
    disclosure = decide(study, needs, keep, coarsen)
    public = _publishable(study, disclosure)
    described = study.settings.participants.variables if study.settings.participants else ()
    table = tabulate(public, {*needs.names, *described})
    files = {DATA: csv_bytes(table.frame), _STUDY_FILE: study_file(public, table).encode()}

    shared = _read_back(files)
    results = main_results(shared)
    differing = differences(main_results(study), results)
    same = "The means, contrasts, effects, hypotheses, choices and paths are the original's, as far as it has them."
    on_results = [*(differing or [same]), *_other_results(study, public)]
    changed = _column_changes(study, public, table, disclosure)
    changes = [f"{quote(name)}: {change}" for name, change in changed.items()]
    changes.append("Excluded people and rows, unused columns, and the study file's note and comments are left out.")

    for_r = check_files(shared, table, results)
    text = readme(public.title, study.settings.simulated, changes, on_results, "terms.csv" in for_r)
    files |= {"codebook.csv": csv_bytes(codebook(table, changed)), "README.txt": text.encode(), **for_r}
    save_folder(files, folder)
    return Shared(folder, tuple(changes), tuple(on_results), disclosure.risks, not differing)


def share(
    study: Study | str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    keep: Collection[str] = (),
    coarsen: Collection[str] = (),
) -> Shared:
    """Write the analysed data, a codebook, a study file and an R script that checks the main results.

    Parameters
    ----------
    study : Study, str or pathlib.Path
        A study, or its study file.
    out : str or pathlib.Path
        A folder that has none of the files yet.
    keep : list of str, optional
        Features to share as they are.
    coarsen : list of str, optional
        Features to coarsen although an analysis needs them. Its results then change.

    Returns
    -------
    Shared
        What was changed, and how the results compare with the original's. Read its `risks` before you publish.

    Raises
    ------
    InputError
        If the folder holds an input or cannot be written, or an analysis needs a feature that could single people out
        and neither `keep` nor `coarsen` names it.

    Notes
    -----
    People get new random identifiers, and free text is left out. Features are coarsened or left out until five people
    hold each combination of them (k-anonymity; Sweeney, 2002), except those that a declared analysis needs.

    References
    ----------
    Sweeney, L. (2002). k-anonymity: A model for protecting privacy. International Journal of Uncertainty, Fuzziness
    and Knowledge-Based Systems, 10(5), 557-570.

    Examples
    --------
    >>> import analysis
    >>> study = analysis.Study.from_frame(
    ...     analysis.example_study().table,
    ...     participant="participant",
    ...     condition="condition",
    ...     scale=(1, 5),
    ...     measures=["satisfaction"],
    ...     simulated=True,
    ... )
    >>> result = analysis.share(study, "to-publish")
    >>> sorted(path.name for path in result.folder.iterdir())
    ['README.txt', 'check.R', 'codebook.csv', 'data.csv', 'results.csv', 'study.toml']
    >>> result.same_main_results
    True
    """
    loaded = study if isinstance(study, Study) else load_study(study)
    keep = [keep] if isinstance(keep, str) else keep
    coarsen = [coarsen] if isinstance(coarsen, str) else coarsen
    try:
        return _share(loaded, Path(out), keep, coarsen)
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}. Make room, or name another folder.") from None
