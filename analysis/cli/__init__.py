"""The command line: arguments, progress and exit status. Libraries load inside the commands, so --help is quick."""

import gc
import io
import os
import sys
import warnings

import typer

from analysis.cli import offline, planning, sharing, study
from analysis.cli.options import errors_name_flags
from analysis.errors import InputError, Unsupported
from analysis.parallel import collect_garbage_rarely

# Our matrices are small, so a second BLAS thread only spins; and pools of freed memory would double the peak.
_LEAN_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1"}
_COMMANDS = (
    study.report,
    study.init,
    study.check,
    study.codes,
    sharing.share,
    offline.offline,
    planning.select,
    planning.recommend,
    planning.assign,
    planning.kit,
    planning.power,
)


def application(only: str | None = None) -> typer.Typer:
    """Build the program with all its commands, or with `only` one, which then needs no name on the command line."""
    app = typer.Typer(
        help="Take a user study of recommenders from the survey tool's export to a report.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in _COMMANDS:
        if only in (None, command.__name__):
            app.command()(errors_name_flags(command))
    return app


def run_application(app: typer.Typer) -> None:
    """Run the program. Bad input ends it with a message and status 2, and without a traceback."""
    try:
        app()
    except (InputError, Unsupported) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def _prepare_process() -> None:
    """Change the settings of the whole process, which a library must leave alone but a program may choose."""
    for name, value in _LEAN_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if not sys.warnoptions:  # libraries' warnings are for developers, who ask for them with -W or PYTHONWARNINGS
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"  # for the processes that this one starts
    collect_garbage_rarely()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console may lack the characters of users' names
            stream.reconfigure(errors="replace")


def main(only: str | None = None) -> None:
    _prepare_process()
    try:
        run_application(application(only))
    finally:
        gc.freeze()  # so that the collector does not visit every object on the way out
