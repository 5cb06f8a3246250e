"""An editable Quarto document. Quarto numbers its tables and figures, so the references survive any edit."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from analysis.report.document import Block, Bullets, Document, Figure, Heading, Paragraph, Table, Verbatim
from analysis.report.formats.markdown import attribute_text, markdown_text

Identifiers = Mapping[str, str]  # Quarto's name for each table and figure, by its label

_TEXT_WIDTH = 6.5  # inches
_TALLEST_FIGURE = 8.7  # inches, which leave room for the caption
_OPTIONS = """\
from: markdown-smart
engine: markdown
number-sections: true
number-depth: 1
format:
  html:
    toc: true
    toc-depth: 1
    embed-resources: true
  docx: default
  typst:
    papersize: a4
    fontsize: 10pt
    margin: {x: 2.2cm, y: 2.2cm}
    include-before-body:
      text: |
"""


def _front_matter(title: str) -> str:
    # Quarto parses the title again after the escapes are gone, so an invisible joiner must break any shortcode.
    title = re.sub("[{}]", "\u2060\\g<0>\u2060", title)
    quoted = json.dumps(markdown_text(title, {}), ensure_ascii=False)
    typst_rules = files(__package__).joinpath("print.typ").read_text("utf-8")
    return f"---\ntitle: {quoted}\n{_OPTIONS}{textwrap.indent(typst_rules, ' ' * 8)}---"


def _identifier(exhibit: Table | Figure) -> str:
    prefix = "tbl" if isinstance(exhibit, Table) else "fig"
    return f"{prefix}-{exhibit.name}"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _pipe_table(table: Table, identifiers: Identifiers) -> str:
    """Pandoc shares the page among the columns in proportion to their dashes."""
    rules = []
    for column, width in enumerate(table.printed_widths):
        dashes = "-" * (width - 1)
        is_left_aligned = column < table.keys or table.marked
        rules.append(f":{dashes}" if is_left_aligned else f"{dashes}:")

    lines = [_row([markdown_text(title, identifiers) for title in table.header]), _row(rules)]
    for row in table.rows:
        names = row[: table.keys]
        unbroken_numbers = [cell.replace(" ", "\xa0") for cell in row[table.keys :]]
        lines.append(_row([markdown_text(cell, identifiers) for cell in [*names, *unbroken_numbers]]))
    return "\n".join(lines)


def _table(table: Table, identifiers: Identifiers) -> Iterator[str]:
    first, *further_columns = table.parts()
    yield _pipe_table(first, identifiers)
    yield f": {markdown_text(table.caption, identifiers)} {{#{_identifier(table)}}}"
    for part in further_columns:
        # Not a caption, which the PDF would drop from a table that has no number.
        yield f'::: {{custom-style="Table Caption"}}\n@{_identifier(table)}, continued.\n:::'
        yield _pipe_table(part, identifiers)
    if table.note:
        yield f"*Note.* {markdown_text(table.note, identifiers)}"


def _figure(figure: Figure, identifiers: Identifiers) -> str:
    width, height = figure.inches
    scale = min(1, _TEXT_WIDTH / width, _TALLEST_FIGURE / height)
    attributes = f'#{_identifier(figure)} width={width * scale:.2f}in fig-alt="{attribute_text(figure.alt)}"'
    return f"![{markdown_text(figure.caption, identifiers)}](figures/{figure.name}.png){{{attributes}}}"


def _block(block: Block, identifiers: Identifiers) -> Iterator[str]:
    match block:
        case Heading(text):
            yield f"## {markdown_text(text, identifiers)}"
        case Paragraph(text):
            yield markdown_text(text, identifiers)
        case Bullets(items):
            yield "\n".join(f"- {markdown_text(item, identifiers)}" for item in items)
        case Verbatim(text):  # not a code block, inside which Quarto would still act on shortcodes
            yield "\n".join(f"> | {markdown_text(line, identifiers)}" for line in text.splitlines())
        case Figure():
            yield _figure(block, identifiers)
        case Table(is_long=True):
            caption = markdown_text(block.caption, identifiers)
            yield f"> @{_identifier(block)} (in the appendix, {len(block.rows):,} rows): {caption}"
        case Table():
            yield from _table(block, identifiers)


def _appendix(document: Document, identifiers: Identifiers) -> Iterator[str]:
    long_tables = [block for block in document.blocks if isinstance(block, Table) and block.is_long]
    if long_tables:
        yield "```{=typst}\n#pagebreak(weak: true)\n```"
        yield "# Appendix: long tables {#sec-long-tables .unnumbered}"
    for table in long_tables:
        yield from _table(table, identifiers)


def to_qmd(document: Document) -> bytes:
    identifiers = {block.label: _identifier(block) for block in document.blocks if isinstance(block, Table | Figure)}
    parts = [_front_matter(document.title)]
    if document.notice:
        parts.append(f"> {markdown_text(document.notice, identifiers)}")
    for section in document.sections:
        parts.append(f"# {markdown_text(section.title, identifiers)} {{#sec-{section.name}}}")
        for block in section.blocks:
            parts += _block(block, identifiers)
    parts += _appendix(document, identifiers)
    return ("\n\n".join(parts) + "\n").encode()
