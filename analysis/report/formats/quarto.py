"""An editable Quarto document, and Word or PDF made from it by the Quarto program."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.errors import InputError
from analysis.report.document import Block, Bullets, Document, Figure, Heading, Paragraph, Table, Verbatim, spans
from analysis.report.formats import word

_MARKS = {"italic": "*", "bold": "**", "raised": "^"}
_SIGNS = re.compile(r"[\\`*_{}\[\]<>#|$@~^&!\"]|:(?=\S)|^[-+:=%(/]")
_NUMBERED = re.compile(r"^(\w+)([.)])(?= |$)")  # would open a list
_TEXT_WIDTH, _TEXT_HEIGHT = 6.5, 8.7  # inches
_FORMATS = r"""
from: markdown-smart
engine: markdown
toc: true
toc-depth: 1
number-sections: true
number-depth: 1
format:
  html:
    embed-resources: true
  docx:
    toc: false
  typst:
    papersize: a4
    fontsize: 10pt
    margin: {x: 2.2cm, y: 2.2cm}
    include-before-body:
      text: |
        #show table: set text(size: 8pt, hyphenate: true)
        #show table: set par(justify: false)
        #set table(inset: (x: 3pt, y: 3pt))
        #set table.cell(breakable: false)
        #show table: block.with(stroke: (y: 0.7pt))
        #show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
        #show figure.where(kind: "quarto-float-tbl"): it => context block(
          breakable: measure(it, width: 16.6cm).height > 8cm, above: 1.6em, it)
        #show figure.caption: set text(size: 9pt)
        #show figure.caption: set align(left)
        #show figure.caption.where(position: top): it => block(sticky: true, it)
"""


def _escape(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _SIGNS.sub(r"\\\g<0>", text.replace("\n", " ")))


def _text(text: str) -> str:
    runs = ((_MARKS.get(style, ""), _escape(run)) for style, run in spans(text))
    return "".join(mark + (run.replace(" ", "\\ ") if mark == "^" else run) + mark for mark, run in runs)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _table(table: Table) -> Iterator[str]:
    for i, part in enumerate(table.parts()):
        widths, keys = part.printed_widths, part.keys
        rules = [f":{'-' * (w - 1)}" if j < keys or table.marked else f"{'-' * (w - 1)}:" for j, w in enumerate(widths)]
        rows = ([*row[:keys], *(cell.replace(" ", "\xa0") for cell in row[keys:])] for row in part.rows)
        yield "\n".join(map(_row, [list(map(_text, part.header)), rules, *(list(map(_text, row)) for row in rows)]))
        shares = f'tbl-colwidths="{[1000 * width // sum(widths) / 10 for width in widths]}"'
        yield f": Continued {{{shares}}}" if i else f": {_text(table.caption)} {{#tbl-{table.name} {shares}}}"
    if table.note:
        yield f"*Note.* {_text(table.note)}"


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield f"## {_text(text)}"
        case Paragraph(text):
            yield _text(text)
        case Bullets(items):
            yield "\n".join(f"- {_text(item)}" for item in items)
        case Verbatim(text):  # not a code block, inside which Quarto would still act on shortcodes
            yield "\n".join(f"> | {_text(line)}" for line in text.splitlines())
        case Figure():
            width, height = block.inches
            width *= min(1, _TEXT_WIDTH / width, _TEXT_HEIGHT / height)
            alt = re.sub(r"[^\w ,.;:()%-]", "", block.alt)
            attributes = f'#fig-{block.name} width={width:.2f}in fig-alt="{alt}"'
            yield f"![{_text(block.caption)}](figures/{block.name}.png){{{attributes}}}"
        case Table():
            yield from _table(block)


def to_qmd(document: Document) -> bytes:
    # Quarto parses the title again after the escapes are gone, so an invisible joiner must break any shortcode.
    title = json.dumps(_text(re.sub("[{}]", "\u2060\\g<0>\u2060", document.title)), ensure_ascii=False)
    parts = [f"---\ntitle: {title}{_FORMATS}---"]
    if document.notice:
        parts.append(f"> {_text(document.notice)}")
    for section in document.sections:
        parts.append(f"# {section.title} {{#sec-{section.name}}}")
        parts += [text for block in section.blocks for text in _block(block)]
    return ("\n\n".join(parts) + "\n").encode()


def find_quarto(form: str) -> str:
    if not (program := shutil.which("quarto")):
        raise InputError(
            f"A report as {form} needs the Quarto program, which is not on the PATH. Install it from "
            "https://quarto.org/docs/get-started/ or with `conda install -c conda-forge quarto`. "
            "--to html and --to qmd work without it."
        )
    return program


def _run(folder: Path, form: str, *arguments: str) -> None:
    done = subprocess.run([find_quarto(form), *arguments], cwd=folder, capture_output=True)
    if done.returncode:
        raise InputError(
            f"Quarto could not make the {form} file. Check it with `quarto check` (version 1.6 or later is "
            f"needed), or use --to html. It said:\n{done.stderr.decode(errors='replace').strip()[-600:]}"
        )


def render(qmd: bytes, form: str, figures: Mapping[str, bytes]) -> bytes:
    """The document as "docx" or "pdf". `figures` are files by their path."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "figures").mkdir()
        for path, content in {**figures, "report.qmd": qmd}.items():
            (folder / path).write_bytes(content)
        if form == "pdf":
            _run(folder, form, "render", "report.qmd", "--to", "typst")
        else:
            _run(folder, form, "pandoc", "--output=default.docx", "--print-default-data-file=reference.docx")
            _run(folder, form, "pandoc", *word.prepare(folder, qmd, (folder / "default.docx").read_bytes()))
        return (folder / f"report.{form}").read_bytes()
