"""The commands for a study's responses."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from analysis.cli.options import Figures, Format, Jobs, Seed, StudyFile, file, new_file
from analysis.cli.progress import showing_progress
from analysis.errors import InputError, count, listing, quote
from analysis.parallel import cores
from analysis.report.second_process import second_process

if TYPE_CHECKING:
    from analysis.study.model import Study

_ONLY = "Run only these, such as contrasts,paths. --only list names them all."
_MOST_STRAYS_NAMED = 20


def _name_strays(study: "Study") -> None:
    """Only the terminal gets their identifiers. The report counts them."""
    strays = [study.participants[person] for person in study.strays]
    if strays:
        print(f"In more than one condition: {listing(strays, _MOST_STRAYS_NAMED)}.")


def _print_audit(study: "Study") -> None:
    for guess in study.audit.guesses:
        print(f"Guessed: {guess}")
    for note in study.audit.notes:
        print(note)
    _name_strays(study)


def report(
    study: Annotated[
        Path | None, Argument(metavar="[STUDY.toml | RESPONSES]", help="By default, the simulated example.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The report's folder.  [default: reports/NAME]")] = None,
    to: Format = "html",
    only: Annotated[str, Option(metavar="ANALYSIS,...", help=_ONLY, show_default=False)] = "",
    figures: Figures = "",
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Analyse a study and write its report, tables and figures."""
    if only == "list":
        from analysis.report.analyses import ANALYSES

        print("\n".join(ANALYSES))
        return
    # The second process starts before the imports below, so that both load their libraries at once.
    will_share_work = not only and cores(jobs) > 1
    other_process = second_process() if will_share_work else nullcontext()
    with other_process, showing_progress() as progress:
        from analysis.report.write import write_report
        from analysis.study.load import example_study, load_study

        loaded = load_study(study) if study else example_study()
        _print_audit(loaded)
        written = write_report(loaded, out, to=to, only=only, figures=figures, seed=seed, jobs=jobs, progress=progress)
    for note in written.notes:
        print(note)
    origin = " from simulated data" if loaded.settings.simulated else ""
    print(f"Wrote {written.path}{origin}")


def init(
    responses: Annotated[Path, Argument(help="The survey tool's export.", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE", help="The study file to write.")] = Path("study.toml"),
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")] = None,
    language: Annotated[Path | None, file("The answer words of a language that is not built in.")] = None,
    ask: Annotated[
        bool | None,
        Option("--ask/--no-ask", help="Put the open questions to you.  [default: on a terminal]", show_default=False),
    ] = None,
) -> None:
    """Draft a study file from an export, asking what the export does not settle."""
    from analysis.cli.dialogue import ask_on_terminal
    from analysis.readers.files import read_table
    from analysis.report.saving import save_bytes
    from analysis.study.building.answers.words import with_language
    from analysis.study.guessing.draft import draft, has_measures
    from analysis.study.guessing.guess import guess
    from analysis.study.guessing.uses import unused
    from analysis.study.load import load_study

    new_file(out)
    if out.suffix.lower() != ".toml":
        raise InputError(f"{out.name} would not be taken for a study file. End its name in .toml.")
    table = read_table(responses, sheet=sheet, encoding=encoding)
    lexicon = with_language(language) if language else None
    if ask is None:
        ask = sys.stdin.isatty() and sys.stdout.isatty()
    try:
        guessed = guess(table, ask_on_terminal if ask else None, lexicon)
    except EOFError:
        print("\nThe answers ended early, so the draft marks each question instead.")
        guessed = guess(table, None, lexicon)
    text = draft(guessed, responses, out.parent, sheet=sheet, encoding=encoding)
    save_bytes(text.encode(), out)

    print()
    for statement in (*guessed.statements, *unused(guessed.columns)):
        print(statement)
    for question in guessed.questions:
        print(f"To decide: {question.text}")
    check_it = f"then run: recstudy check {quote(out, 500)}"
    if guessed.questions:
        print(f"Wrote {out}. Make the {count(len(guessed.questions), 'decision')} that it marks, {check_it}")
    elif not has_measures(guessed):
        print(f"Wrote {out}. No column is a measure yet. Name one in it, {check_it}")
    else:
        print(f"Wrote {out}. Read it, {check_it}")
        try:
            load_study(out)
        except InputError as problem:
            print(f"Before it runs, this needs mending. {problem}")


def check(
    study: StudyFile,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the tidy table: .csv, .xlsx or .parquet.")] = None,
) -> None:
    """Show what is read, what is left out and why."""
    from analysis.report.analyses import check_analyses
    from analysis.report.document import Section
    from analysis.report.formats.text import print_section
    from analysis.report.saving import save_over_own
    from analysis.report.sections.data import data_section
    from analysis.report.sheets import table_bytes
    from analysis.report.wording import bullets
    from analysis.study.guessing.uses import grouped_uses
    from analysis.study.load import load_study

    loaded = load_study(study)
    check_analyses(loaded)
    if save:
        if save.exists() and any(save.samefile(source.path) for source in loaded.audit.sources):
            raise InputError(f"{save} is one of the study's inputs, which are never written to. Name another file.")
        save_over_own(table_bytes(loaded.table, save), save)
    print(loaded.title)
    if loaded.settings.simulated:
        print("These data are simulated.")
    print_section(data_section(loaded))
    uses = bullets(grouped_uses(loaded.audit.columns), "What became of each column")
    print_section(Section("columns", "", uses))
    for choice in loaded.choices.values():
        for line in (*choice.notes, *choice.left_out):
            print(line)
    _name_strays(loaded)
    if save:
        print(f"\nSaved the tidy table, with the participants' identifiers, to {save}")


def codes(
    study: StudyFile,
    out: Annotated[
        Path | None, Option(metavar="FILE", help=".xlsx or .csv.  [default: `codes` in the study file, or coding.xlsx]")
    ] = None,
    suggest: Annotated[
        bool, Option("--suggest", help='Group the answers by a model; needs the extra "themes".')
    ] = False,
    model: Annotated[
        str | None, Option(metavar="NAME", help="Another sentence-embedding model, or its folder.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write the sheet in which to code the free-text answers."""
    from analysis.report.saving import save_bytes
    from analysis.report.sheets import table_bytes
    from analysis.stats.analyses.coding import EMBEDDING_MODEL, coding_sheet
    from analysis.study.load import study_from_settings
    from analysis.study.spec.reading import read_settings

    settings = read_settings(study)
    themes = settings.themes
    if not themes:
        raise InputError(f'{study.name} names no free text. Add [themes], with text = "the column".')
    usual_name = themes.codes.file if themes.codes else "coding.xlsx"
    out = new_file(out or study.parent / usual_name)
    # The study file may already name the sheet that is about to be written.
    without_codes = themes.model_copy(update={"codes": None})
    loaded = study_from_settings(settings.model_copy(update={"themes": without_codes}), study)
    sheet = coding_sheet(loaded, suggest=suggest or bool(model), model=model or EMBEDDING_MODEL, seed=seed)
    save_bytes(table_bytes(sheet, out), out)
    print(f"Wrote {count(len(sheet), 'answer')} to {out}. Fill in `code`, with ; between several, and `coder`.")
    print("Then name it under [themes] as `codes`. It holds identifiers, so keep it out of the report's folder.")
