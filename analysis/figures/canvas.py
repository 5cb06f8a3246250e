"""The look that all figures share, and their layout.

Sizes are in inches. Margins come from measured text, because matplotlib's layout engines draw each
figure twice, and drawing is most of a report's time.
"""

import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib import colormaps, font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.textpath import text_to_path
from PIL import Image

WIDTH = 7.0  # a full text width in most journals
FONT = 8.0
DPI = 200
_LONGEST = 6000  # pixels
_STRIP, _TALLEST = 0.12, 9.2
INK, GREY, FAINT = "#222222", "#8c8c8c", "#e6e6e6"
BLUE, ORANGE = "#0072b2", "#d55e00"
# Okabe and Ito's colours, then Paul Tol's muted ones; both sets suit colour-blind readers.
_COLOURS: tuple[str, ...] = (BLUE, "#e69f00", "#009e73", ORANGE, "#cc79a7", "#56b4e9", "#332288", "#999933")
_COLOURS += ("#882255", "#44aa99", "#661100", "#555555")
_FALLBACKS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "PingFang SC")


class Figure(matplotlib.figure.Figure):
    """A matplotlib figure that shows itself in a notebook without pyplot."""

    breaks: Sequence[float] = ()  # depths at which a page may end; every page repeats what lies below the last

    def to_bytes(self, form: str) -> bytes:
        buffer, dpi = io.BytesIO(), min(DPI, _LONGEST / self.get_size_inches().max())
        if form == "png":
            self._picture(dpi).save(buffer, "png", dpi=(dpi, dpi), compress_level=4)
            return buffer.getvalue()
        # Journals refuse Type 3 fonts. No date or random id, so that a rerun gives the same file.
        with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "recstudy"}):
            self.savefig(buffer, format=form, dpi=2 * dpi, metadata={"CreationDate" if form == "pdf" else "Date": None})
        return buffer.getvalue()

    def _picture(self, dpi: float) -> Image.Image:
        """In 256 colours, which takes a third of the space and of the time to compress."""
        self.set_dpi(dpi)
        canvas = FigureCanvasAgg(self)
        canvas.draw()
        picture = (
            Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
        )
        palette = np.reshape(picture.getpalette() or [], (-1, 3))
        palette[palette.min(axis=1) >= 240] = 255  # these shades are averaged with the background, so use none
        picture.putpalette(palette.ravel().tolist())
        return picture

    def pages(self, remark: str = "") -> Iterator[tuple[int, int]]:
        """Become each page in turn, and give its number and their count. `remark` goes in the top right corner."""
        (width, height), strip = self.get_size_inches(), _STRIP * bool(remark)
        ends, cuts = self.breaks or [height], [0.0]
        for end, following in pairwise(ends):
            cuts += [end] * bool(following - cuts[-1] > _TALLEST)
        cuts.append(foot := ends[-1])
        places: list[tuple[Any, Any]] = [(axes, axes.get_position().bounds) for axes in self.axes]
        places += [(text, (*text.get_position(), 0, 0)) for text in self.texts]
        corner = self.text(1 - 0.04 / width, 1, remark, **font(6, ha="right", va="top", color=GREY))
        for page, (start, end) in enumerate(pairwise(cuts), start=1):
            tall = strip + end - start + height - foot
            self.set_size_inches(width, tall)
            corner.set_y(1 - 0.02 / tall)
            for artist, (x, y, w, h) in places:
                depth = (1 - y - h / 2) * height
                artist.set_visible(start <= depth < end or depth >= foot)
                y = (y * height - (0 if depth >= foot else foot - end)) / tall
                artist.set_position((x, y, w, h * height / tall) if isinstance(artist, Axes) else (x, y))
            yield page, len(cuts) - 1

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.to_bytes("png"), {"width": round(self.get_figwidth() * 110)}


def condition_colours(conditions: Sequence[str]) -> dict[str, str]:
    """Given all of a study's conditions in order, so that each keeps its colour in every figure."""
    if len(conditions) <= len(_COLOURS):
        return dict(zip(conditions, _COLOURS, strict=False))
    shades = colormaps["viridis"](np.linspace(0, 0.9, len(conditions)))
    return {name: to_hex(shade) for name, shade in zip(conditions, shades, strict=True)}


@cache
def _families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]


def font(size: float = FONT, **more: Any) -> dict[str, Any]:
    """Keywords for any text. Users' names are never read as mathematics."""
    return {"fontsize": size, "fontfamily": _families(), "color": INK, "parse_math": False} | more


def wrap(name: str, width: int = 28, lines: int = 2) -> str:
    """A name on a few lines. One that is still too long loses its middle: names differ at their ends."""
    width = max([width, *(len(word) for word in name.split() if len(word) < width + 3)])  # spare a last letter or two
    parts = textwrap.wrap(name, width) or [""]
    if len(parts) > lines:
        parts = textwrap.wrap(name, width, break_on_hyphens=False)
    if len(parts) > lines:
        if lines == 1:
            return name[: width // 2] + "…" + name[-(width - width // 2 - 1) :]
        parts = [*parts[: lines - 1], "…" + name[-(width - 1) :].lstrip()]
    return "\n".join(parts)


@cache
def _line_width(line: str, size: float) -> float:
    properties = font_manager.FontProperties(family=_families(), size=size)
    return text_to_path.get_text_width_height_descent(line, properties, ismath=False)[0] / 72


def text_width(texts: Iterable[str], size: float = FONT) -> float:
    return max((_line_width(line, size) for text in texts for line in text.split("\n") if line), default=0)


def text_height(texts: Iterable[str], size: float = FONT) -> float:
    return max((text.count("\n") + 1 for text in texts), default=1) * size * 1.25 / 72


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), facecolor="white", layout="none")  # type: ignore[arg-type]


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes placed in inches from the figure's top left corner."""
    w, h = figure.get_size_inches()
    axes = figure.add_axes((left / w, 1 - (top + height) / h, width / w, height / h), facecolor="none")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(color=GREY, linewidth=0.6)
    axes.tick_params(color=GREY, labelcolor=INK, labelsize=FONT - 1, length=2.5, width=0.6, pad=2)
    axes.grid(False)
    return axes


def write(figure: Figure, x: float, y: float, text: str, size: float = FONT, **style: Any) -> None:
    """Text placed in inches from the top left corner; centred there unless `ha` or `va` says otherwise."""
    w, h = figure.get_size_inches()
    figure.text(x / w, 1 - y / h, text, **font(size, **({"ha": "center", "va": "center"} | style)))


def label_rows(axes: Axes, labels: Sequence[str], colours: Sequence[str] | None = None) -> None:
    """Rows 0, 1, 2, ... from the top. Empty labels leave a row unnamed."""
    axes.set(ylim=(len(labels) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    gap = 0.06 / (axes.get_position().width * axes.figure.bbox_inches.width)  # type: ignore[union-attr]
    for row, label in enumerate(labels):
        if label:
            style = font(ha="right", va="center", color=colours[row] if colours else INK)
            axes.text(-gap, row, label, transform=axes.get_yaxis_transform(), **style)


def add_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int) -> None:
    """A legend along the bottom edge."""
    legend = figure.legend(
        handles,
        labels,
        loc="lower center",
        ncols=columns,
        frameon=False,
        prop={"family": _families(), "size": FONT},
        columnspacing=1.2,
        handlelength=1.4,
        handletextpad=0.5,
        borderaxespad=0.1,
    )
    for text in legend.get_texts():
        text.set(parse_math=False, color=INK)
