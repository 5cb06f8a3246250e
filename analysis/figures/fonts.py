"""Make users' names safe to draw: never as mathematics, and in a font that has their characters."""

import logging
import re
import unicodedata
import warnings
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from matplotlib.font_manager import FontEntry, FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text

from analysis.figures import NO_GLYPHS

_BOX = "□"
_fallbacks_in_use: set[str] = set()


class MissingFontWarning(UserWarning):
    """No installed font has some character of a figure."""

    def __init__(self, message: str, names: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.names = names or {}  # the name that each checksum stands for


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Many fallback fonts have no bold face. matplotlib then takes the regular one, which is what we want."""
    is_about_weight = "font weight" in str(record.msg)
    return not (is_about_weight and any(family in record.getMessage() for family in _fallbacks_in_use))


logging.getLogger("matplotlib.font_manager").addFilter(_is_worth_logging)


@cache
def _installed() -> list[FontEntry]:
    """An upright face of each family, with matplotlib's own default first and then the regular sans-serif ones."""
    # matplotlib lists the fonts only once, so it does not know of one that was installed on our advice.
    known = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(findSystemFonts()) - known):
        with suppress(OSError, RuntimeError, ValueError):  # it cannot read every font, such as colour emoji
            fontManager.addfont(path)

    def preference(font: FontEntry) -> tuple[bool, bool, bool, str]:
        return font.name != "DejaVu Sans", font.weight != 400, "Sans" not in font.name, font.name

    # TeX's fonts put other symbols at the letters' places, and the last resort has only boxes.
    unusable = re.compile(r"cm[a-z]+10|STIXNonUnicode|\.?Last ?Resort")
    fonts = [font for font in fontManager.ttflist if font.style == "normal" and not unusable.match(font.name)]
    by_family: dict[str, FontEntry] = {}
    for font in sorted(fonts, key=preference):
        by_family.setdefault(font.name, font)
    return list(by_family.values())


@cache
def _code_points(font_file: str) -> frozenset[int]:
    try:
        return frozenset(get_font(font_file).get_charmap())
    except (OSError, RuntimeError):  # the font was removed, or is damaged
        return frozenset()


def _has(font: FontProperties, character: str) -> bool:
    """Whether the face that matplotlib will choose has this character."""
    return bool(get_font(findfont(font)).get_char_index(ord(character)))


@cache
def _family_with(character: str) -> str | None:
    for font in _installed():
        if ord(character) in _code_points(font.fname):
            _fallbacks_in_use.add(font.name)
            if _has(FontProperties(family=[font.name], weight="normal", style="normal"), character):
                return font.name
    return None


def _with_boxes(name: str, missing: set[str]) -> str:
    """Boxes for the missing characters. Boxes look alike, so a checksum of those characters follows."""
    lost = "".join(character for character in name if character in missing)
    boxed = "".join(_BOX if character in missing else character for character in name)
    boxed = re.sub(f"{_BOX}{{4,}}", _BOX * 3, boxed)  # this makes room for the checksum
    return f"{boxed} #{zlib.crc32(lost.encode()) % 16**4:04x}"


def _add_fallbacks(text: Text) -> bool:
    """Give a text further fonts for the characters that its own lacks. Says whether all were found."""
    own_font = text.get_fontproperties()
    characters = dict.fromkeys(text.get_text().replace("\n", ""))
    missing = {character for character in characters if not _has(own_font, character) and not _family_with(character)}
    if missing:
        text.set_text(_with_boxes(text.get_text(), missing))
        characters[_BOX] = None

    families = list(text.get_fontfamily())
    for character in characters:
        family = None if _has(own_font, character) else _family_with(character)
        if family is None:
            continue
        families.append(family)
        fallback = own_font.copy()
        fallback.set_family([family])
        if not _has(fallback, character):  # a bold or italic face often has fewer characters
            text.set(fontweight="normal", fontstyle="normal")
    text.set_fontfamily(list(dict.fromkeys(families)))
    return not missing


def make_legible(texts: Iterable[Text]) -> None:
    """Have each text drawn as it was typed. Warns once if that is impossible."""
    boxed = {}
    for text in texts:
        content = text.get_text()
        if not content:
            continue
        text.set_usetex(False)
        if "$" in content:
            text.set_parse_math(False)
        if not content.isascii():
            text.set_text(unicodedata.normalize("NFC", content))
            if not _add_fallbacks(text):
                checksum = text.get_text().rpartition(" ")[2]
                boxed[checksum] = content.replace("\n", " ")
    if boxed:
        warnings.warn(MissingFontWarning(NO_GLYPHS, boxed), stacklevel=2)
