"""Draw a section's figures in the report's style, and keep them as files."""

import gc
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from analysis.report.document import Block, Figure, Section
from analysis.report.wording import name, series

_STYLE = ["default", "analysis.figures.report"]  # the first sets the user's own style aside


def _drawn_pages(figure: Figure, forms: Sequence[str], simulated: bool) -> Iterator[Figure]:
    """One figure, or several where one would have to shrink to fit a page."""
    from analysis.figures.fonts import MissingFontWarning
    from analysis.figures.pages import rows_by_page, to_files, turn_pages

    assert figure.draw
    with warnings.catch_warnings(record=True) as caught:  # the report says once that a font is missing
        warnings.simplefilter("always", MissingFontWarning)
        drawing = figure.draw()
    boxed: dict[str, str] = {}
    for warning in caught:
        if isinstance(warning.message, MissingFontWarning):
            boxed |= warning.message.names
    caption = figure.caption
    if boxed:
        key = [f"{code} is {name(text)}" for code, text in boxed.items()]
        caption += f" In the names drawn as boxes, {series(key, len(key))}."

    remark = "Simulated data" if simulated else ""  # a file will be seen without its report
    pages = rows_by_page(drawing)
    for page, _ in enumerate(turn_pages(drawing, pages), start=1):
        files = to_files(drawing, forms, remark)
        yield replace(
            figure,
            name=figure.name if page == 1 else f"{figure.name}-part-{page}",
            caption=caption if len(pages) == 1 else f"{caption} Part {page} of {len(pages)}.",
            draw=None,
            files=files,
            inches=(drawing.get_figwidth(), drawing.get_figheight()),
            lacks_glyphs=bool(boxed),
        )


@contextmanager
def _collecting_once() -> Iterator[None]:
    """A drawing is a cycle that holds megabytes of pixels. Collect it as soon as it is saved, and not before.

    Earlier collections would move it among the old objects, which take a third of a second to search.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()


def draw_section(section: Section, forms: Sequence[str], simulated: bool) -> Section:
    """The section with each figure drawn in each of `forms`, which are "png", "pdf" or "svg"."""
    import matplotlib.style  # it is slow to load

    blocks: list[Block] = []
    for block in section.blocks:
        if not isinstance(block, Figure) or block.draw is None:
            blocks.append(block)
            continue
        with _collecting_once(), matplotlib.style.context(_STYLE):
            blocks += _drawn_pages(block, forms, simulated)
    return replace(section, blocks=blocks)
