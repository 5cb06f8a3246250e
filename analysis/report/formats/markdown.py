"""Text as Pandoc's Markdown, escaped so that neither Pandoc, Quarto nor Typst acts on any of it."""

import re
from collections.abc import Mapping

from analysis.report.document import plain, spans

_STYLE_MARKS = {"italic": "*", "bold": "**", "raised": "^"}
_SIGN = re.compile(
    r"""[\\`*_{}\[\]<>#|$@~^&!"]
      | :(?=\S)       # would open an emoji's name
      | ^[-+:=%(/]    # would open a list or another block""",
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\w+)([.)])(?= |$)")

# Pandoc leaves some of Typst's own markup unescaped. An empty piece of Typst at these places breaks that markup up,
# and the other formats ignore it.
_TYPST_BREAK = "`#[];`{=typst}"
_INSIDE_TYPST_MARKUP = re.compile(
    r"""(?<=[-–—])(?=[-–—?])        # -- is a dash, and -? is a soft hyphen
      | (?<!\w-)(?<=-)(?=\d)        # -1 gets a minus sign
      | (?<=\.)(?=\.)               # ... is an ellipsis
      | ^(?=\\[-+=/]\s|\\[-+=/]$|\\==|\d+\\\.)   # a list or a heading
      | ^(?=\.\w)                   # a field of the styled text before it""",
    re.VERBOSE,
)


def _escaped(text: str) -> str:
    text = _SIGN.sub(r"\\\g<0>", text.replace("\n", " "))
    text = _LIST_NUMBER.sub(r"\1\\\2", text)
    return _INSIDE_TYPST_MARKUP.sub(_TYPST_BREAK, text)


def markdown_text(text: str, identifiers: Mapping[str, str]) -> str:
    """`identifiers` gives Quarto's name for each label, such as "tbl-omnibus" for "Table 3"."""
    source = ""
    for style, run in spans(text):
        if style == "link" and run in identifiers:
            source += f"@{identifiers[run]}"
            continue
        escaped = _escaped(run)
        if style == "raised":
            escaped = escaped.replace(" ", "\\ ")
        mark = _STYLE_MARKS.get(style, "")
        source += mark + escaped + mark
    return source


def attribute_text(text: str) -> str:
    """Text for a quoted attribute. Quarto would act on escaped code there, so the signs of code are replaced."""
    harmless = str.maketrans({"{": "(", "}": ")", "`": "'", '"': "'", "<": "‹", ">": "›", "\\": "/", "\n": " "})
    return plain(text).translate(harmless).replace("&", "&amp;")
