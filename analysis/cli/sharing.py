"""The command that prepares a study for publication."""

from pathlib import Path
from typing import Annotated

from typer import Option

from analysis.cli.options import StudyFile, with_flags


def share(
    study: StudyFile,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.", show_default=False)],
    keep: Annotated[
        list[str] | None, Option(metavar="FEATURE", help="Share it as it is. May be repeated.", show_default=False)
    ] = None,
    coarsen: Annotated[
        list[str] | None,
        Option(
            metavar="FEATURE", help="Coarsen it although an analysis needs it. May be repeated.", show_default=False
        ),
    ] = None,
) -> None:
    """Write a folder to publish: data under new identifiers, a codebook, a study file and a check in R."""
    from analysis.sharing.folder import share as write_folder

    shared = write_folder(study, out, keep=keep or (), coarsen=coarsen or ())
    parts = {"Changed": shared.changes, "Results": shared.results, "Before you publish": shared.risks}
    for heading, lines in parts.items():
        if lines:
            print(f"{heading}:")
        for line in lines:
            print(f"  {with_flags(line, share)}")
    print(f"Wrote {out}. Read codebook.csv, and run `Rscript check.R` there.")
