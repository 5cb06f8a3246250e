"""The options that several commands share."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option
from typer.models import OptionInfo

from analysis.errors import InputError, Unsupported

# The first alternative passes over users' own text, which stands in quotation marks.
_TEXT_OR_ARGUMENT = re.compile(r'"[^"]*"|`(?P<argument>\w+)`')

StudyFile = Annotated[Path, Argument(metavar="STUDY.toml", help="The study file.", show_default=False)]
Format = Annotated[str, Option(metavar="html|qmd|docx|pdf", help="Word and PDF need Quarto.")]
Figures = Annotated[str, Option(metavar="pdf,svg", help="Also save the figures as vector files.", show_default=False)]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same input and seed give the same result.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help='A Dask cluster to run on; needs the extra "cluster".')
]
Dates = Annotated[str | None, Option(metavar="day-first|month-first", help="Where the dates do not show it.")]


def file(text: str) -> Any:
    """Declare an option that names a file, with this help text."""
    return Option(metavar="FILE", help=text, show_default=False)


def number(text: str, least: int = 1) -> Any:
    """Declare an option that takes a whole number, with this help text."""
    return Option(metavar="N", min=least, help=text)


def new_file(path: Path) -> Path:
    """Give the path back if nothing is there yet."""
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's work. Name another place with --out, or move it.")
    return path


def with_flags(message: str, command: Callable[..., None]) -> str:
    """Rewrite the arguments that a message names, such as `slope_sd`, as they are typed for this command."""
    as_typed = {}
    for name, parameter in inspect.signature(command).parameters.items():
        _, declaration = get_args(parameter.annotation)
        if isinstance(declaration, OptionInfo):
            as_typed[name] = "--" + name.replace("_", "-")
        else:
            as_typed[name] = name.upper()
    return _TEXT_OR_ARGUMENT.sub(lambda match: as_typed.get(match["argument"], match[0]), message)


def errors_name_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command, so that its errors name its flags. Every command is registered through this."""

    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            command(*arguments, **options)
        except (InputError, Unsupported) as error:
            raise type(error)(with_flags(str(error), command)) from None

    return run
