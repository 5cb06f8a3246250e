"""Word and PDF files, which the Quarto program makes from the Quarto document."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.errors import InputError
from analysis.report.formats import word

_LONGEST_MESSAGE = 600  # characters, from the end of what Quarto printed


def find_quarto(form: str) -> str:
    """Give the program's path. `form` is the format that needs it, for the message if it is absent."""
    program = shutil.which("quarto")
    if not program:
        raise InputError(
            f"A report as {form} needs the Quarto program, which is not on the PATH. Install it from "
            "https://quarto.org/docs/get-started/ or with `conda install -c conda-forge quarto`. "
            "It is not needed if you set `to` to html or qmd."
        )
    return program


def _run(folder: Path, form: str, arguments: Sequence[str]) -> None:
    done = subprocess.run([find_quarto(form), *arguments], cwd=folder, capture_output=True)
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip()
        raise InputError(
            f"Quarto could not make the {form} file. Check it with `quarto check` (version 1.6 or later is "
            f"needed), or set `to` to html. It said:\n{message[-_LONGEST_MESSAGE:]}"
        )


def render(qmd: bytes, form: str, figures: Mapping[str, bytes]) -> bytes:
    """Make the "docx" or "pdf" file in a temporary folder. `figures` has each figure's content under its path."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "figures").mkdir()
        (folder / "report.qmd").write_bytes(qmd)
        for path, content in figures.items():
            (folder / path).write_bytes(content)
        if form == "pdf":
            _run(folder, form, ["render", "report.qmd", "--to", "typst"])
        else:
            word.copy_templates(folder)
            _run(folder, form, ["pandoc", "report.qmd", "--output=report.docx", *word.PANDOC_OPTIONS])
        return (folder / f"report.{form}").read_bytes()
