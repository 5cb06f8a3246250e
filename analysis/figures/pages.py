"""A finished figure to the pages and files of a report."""

import io
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from analysis.figures.colours import palette

_DPI = 200
_LONGEST = 6000  # pixels
_TALLEST = 9.2  # inches of panels on a page
_REMARK_HEIGHT = 0.11  # inches
_REMARK_INSET = 0.03  # inches from the edges


def rows_by_page(figure: Figure) -> list[range]:
    """The rows of panels that go on each page."""
    heights = getattr(figure, "row_heights", None) or [figure.get_figheight()]
    pages = []
    start = 0
    for row in range(1, len(heights)):
        if sum(heights[start : row + 1]) > _TALLEST:
            pages.append(range(start, row))
            start = row
    return [*pages, range(start, len(heights))]


def turn_pages(figure: Figure, pages: Sequence[range]) -> Iterator[None]:
    """Make the figure each page in turn. Every page keeps the legend and the common label."""
    if len(pages) == 1:
        yield
        return
    heights = figure.row_heights  # type: ignore[attr-defined]
    footer = figure.get_figheight() - sum(heights)
    cells = {ax: cell for ax in figure.axes if (cell := ax.get_subplotspec())}
    whole = next(iter(cells.values())).get_gridspec()
    ratios = np.array(whole.get_height_ratios())
    for rows in pages:
        for ax in figure.axes:
            figure.delaxes(ax)
        grid = figure.add_gridspec(len(rows), whole.ncols, height_ratios=ratios[rows])
        for ax, cell in cells.items():
            if cell.rowspan.start in rows:
                ax.set_subplotspec(grid[cell.rowspan.start - rows.start, cell.colspan.start : cell.colspan.stop])
                figure.add_subplot(ax)
        figure.set_figheight(sum(heights[row] for row in rows) + footer)
        yield


def _png(figure: Figure, dpi: float) -> bytes:
    """In 256 colours, which takes a third of the space and of the time to compress."""
    figure.set_dpi(dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # savefig would draw twice, the first time for the layout
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    picture = picture.quantize(method=Image.Quantize.FASTOCTREE)
    colours = np.reshape(picture.getpalette() or [], (-1, 3))
    colours[colours.min(axis=1) >= 240] = 255  # these shades are averaged with the background, so use none
    picture.putpalette(colours.ravel().tolist())
    file = io.BytesIO()
    picture.save(file, "png", dpi=(dpi, dpi), compress_level=4)
    return file.getvalue()


def _vector(figure: Figure, form: str, dpi: float) -> bytes:
    no_date = {"CreationDate" if form == "pdf" else "Date": None}  # so that a rerun gives the same file
    file = io.BytesIO()
    figure.savefig(file, format=form, dpi=2 * dpi, metadata=no_date)
    return file.getvalue()


def to_files(figure: Figure, forms: Sequence[str], remark: str = "") -> dict[str, bytes]:
    """The figure as "png", "pdf" or "svg". A remark goes in the top right corner, above all else."""
    inset = 1 - _REMARK_INSET / figure.get_size_inches()
    corner = figure.text(inset[0], inset[1], remark, fontsize=6, ha="right", va="top", color=palette().grey)
    if remark:
        figure.set_figheight(figure.get_figheight() + _REMARK_HEIGHT)
        below_remark = (0, 0, 1, 1 - _REMARK_HEIGHT / figure.get_figheight())
        figure.get_layout_engine().set(rect=below_remark)  # type: ignore[union-attr, call-arg]
    dpi = min(_DPI, _LONGEST / figure.get_size_inches().max())
    files = {form: _png(figure, dpi) if form == "png" else _vector(figure, form, dpi) for form in forms}
    corner.remove()
    return files
