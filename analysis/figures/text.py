"""Measure names and wrap them. No name is ever shortened, so different names keep different labels."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

# The role of a text is the setting that gives its size.
PLAIN = "font.size"
TITLE = "axes.titlesize"
LABEL = "axes.labelsize"
ROW = "ytick.labelsize"
COLUMN = "xtick.labelsize"
LEGEND = "legend.fontsize"

_LINE_HEIGHT = 1.25
_CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
# A line may end after a space, a hyphen, an underscore or a slash, and after any Chinese or Japanese character.
_WORD = re.compile(rf"[（「]?[{_CJK}][、。）」ー]* *|[^ _/{_CJK}-]+[ _/-]*|[ _/-]+")


def setting(name: Any) -> Any:
    """A setting of the style in force, whose name need not be a literal."""
    return rcParams[name]


def inches(ems: float) -> float:
    return ems * rcParams["font.size"] / 72


def relative_size(role: str) -> float:
    return FontProperties(size=setting(role)).get_size_in_points() / rcParams["font.size"]


@cache
def _advance(character: str, font_file: str) -> float:
    """A character's width in ems. One that will come from another font is taken to be square."""
    if unicodedata.category(character) in ("Mn", "Cf"):  # accents and joiners
        return 0
    font = get_font(font_file)
    if not font.get_char_index(ord(character)):
        return 1
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


class _Ruler:
    """Measures lines in the font of one role."""

    def __init__(self, role: str) -> None:
        weight = rcParams["axes.titleweight" if role == TITLE else "font.weight"]
        self.font_file = findfont(FontProperties(weight=weight))
        self.size = relative_size(role)

    def width(self, line: str) -> float:
        return self.size * sum(_advance(character, self.font_file) for character in line.rstrip())


def text_width(texts: Iterable[str], role: str = PLAIN) -> float:
    """The width of the longest line."""
    ruler = _Ruler(role)
    return max((ruler.width(line) for text in texts for line in text.split("\n")), default=0)


def word_width(texts: Iterable[str], role: str = PLAIN) -> float:
    """The least width to which these texts wrap with every word whole."""
    return text_width((word for text in texts for word in _WORD.findall(text)), role)


def text_height(texts: Iterable[str], role: str = PLAIN) -> float:
    """The height of the text with the most lines."""
    lines = max((text.count("\n") + 1 for text in texts if text), default=0)
    return lines * _LINE_HEIGHT * relative_size(role)


def _fill_lines(pieces: list[str], width: float, ruler: _Ruler) -> list[str]:
    lines = [""]
    for piece in pieces:
        is_full = ruler.width(lines[-1] + piece) > width
        if is_full and lines[-1] and ruler.width(piece) > 0:  # an accent stays with its letter
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _wrap_line(text: str, width: float, ruler: _Ruler) -> list[str]:
    if ruler.width(text) <= width:
        return [text]
    pieces = []
    for word in _WORD.findall(text):
        pieces += [word] if ruler.width(word) <= width else list(word)
    lines = _fill_lines(pieces, width, ruler)
    # Narrower lines, if they are no more, leave no letter or short word alone on the last.
    narrower = _fill_lines(pieces, 0.85 * width, ruler)
    is_stranded = ruler.width(lines[-1]) < 0.2 * width
    return narrower if is_stranded and len(narrower) == len(lines) else lines


def wrap(text: str, width: float, role: str = PLAIN) -> str:
    """The whole text, on as many lines as it needs. A word is broken only if it is wider than a line."""
    ruler = _Ruler(role)
    return "\n".join(line for paragraph in text.split("\n") for line in _wrap_line(paragraph, width, ruler))


def number(value: float, position: float | None = None) -> str:
    """A short number with a real minus sign. matplotlib passes `position` to a formatter of ticks."""
    return f"{round(value, 10) + 0.0:.10g}".replace("-", "−")


def coefficient(value: float) -> str:
    """Two decimals, without the leading zero."""
    text = f"{round(value, 2) + 0.0:.2f}".replace("-", "−")
    return re.sub(r"^(−?)0\.", r"\1.", text)
