"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from analysis.errors import InputError

Format = Annotated[str, Option(metavar="html|qmd|docx|pdf", help="Word and PDF need Quarto.")]
Figures = Annotated[str, Option(metavar="pdf,svg", help="Also save the figures as vector files.", show_default=False)]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same input and seed give the same result.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help='A Dask cluster to run on; needs the extra "cluster".')
]
Dates = Annotated[str | None, Option(metavar="day-first|month-first", help="Where the dates do not show it.")]


def file(text: str) -> Any:
    return Option(metavar="FILE", help=text, show_default=False)


def number(text: str, least: int = 1) -> Any:
    return Option(metavar="N", min=least, help=text)


def new_file(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's work. Name another place with --out, or move it.")
    return path
