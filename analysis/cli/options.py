"""The options that several commands share."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option
from typer.models import OptionInfo

from analysis.errors import InputError, Unsupported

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


def with_flags(message: str, command: Callable[..., None]) -> str:
    """The library's messages name arguments, as in `slope_sd`. Here they are named as they are typed."""
    typed = {}
    for name, parameter in inspect.signature(command).parameters.items():
        is_option = isinstance(parameter.annotation.__metadata__[0], OptionInfo)
        typed[name] = "--" + name.replace("_", "-") if is_option else name.upper()
    # The first alternative passes over users' own text, which stands in quotation marks.
    return re.sub(r'"[^"]*"|`(\w+)`', lambda quoted: typed.get(quoted[1], quoted[0]), message)


def errors_name_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command, so that its errors name its flags. Every command is registered through this."""

    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        try:
            command(*arguments, **options)
        except (InputError, Unsupported) as error:
            raise type(error)(with_flags(str(error), command)) from None

    return run
