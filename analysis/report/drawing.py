"""Draw a section's figures, and keep them as files."""

import gc
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

from analysis.report.document import Block, Figure, Section


def _pages(figure: Figure, forms: Sequence[str], simulated: bool) -> Iterator[Figure]:
    """One figure, or several where one would have to shrink to fit a page."""
    assert figure.draw
    drawing = figure.draw()
    for page, pages in drawing.pages("Simulated data" * simulated):  # a file will be seen without its report
        yield replace(
            figure,
            name=figure.name + f"-part-{page}" * (page > 1),
            caption=figure.caption + f" Part {page} of {pages}." * (pages > 1),
            draw=None,
            files={form: drawing.to_bytes(form) for form in forms},
            inches=(drawing.get_figwidth(), drawing.get_figheight()),
        )


def draw_section(section: Section, forms: Sequence[str], simulated: bool) -> Section:
    """The section with each figure drawn in each of `forms`, which are "png", "pdf" or "svg"."""
    blocks: list[Block] = []
    for block in section.blocks:
        if not isinstance(block, Figure):
            blocks.append(block)
            continue
        # matplotlib warns of every character that no font has. The report says so once.
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", "Glyph .* missing from")
            pages = list(_pages(block, forms, simulated))
        lacks_glyphs = any(str(warning.message).startswith("Glyph") for warning in caught)
        blocks += [replace(page, lacks_glyphs=lacks_glyphs) for page in pages]
        gc.collect(0)  # a drawing is a cycle that holds megabytes of pixels
    return replace(section, blocks=blocks)
