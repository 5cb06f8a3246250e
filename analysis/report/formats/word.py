"""Word, by the Pandoc inside Quarto.

Quarto itself nests each numbered table in another, which loses its alignment and its repeated header. So Pandoc reads
the Quarto document directly, and word.lua numbers the captions and resolves the references.

The page and the styles come from reference.docx. To change them, open that file in Word, modify a style or the page
layout, and save it. Its text is ignored. Table cells have the style Compact, and tables have the style Table.
"""

from importlib.resources import files
from pathlib import Path

PANDOC_OPTIONS = (
    "--from=markdown-smart",
    "--reference-doc=reference.docx",
    "--lua-filter=word.lua",
    "--number-sections",
    "--columns=1",  # so that every table takes its columns' widths from the text
)


def copy_templates(folder: Path) -> None:
    """Put the files that the options name into the folder where Pandoc will run."""
    for name in ("reference.docx", "word.lua"):
        (folder / name).write_bytes(files(__package__).joinpath(name).read_bytes())
