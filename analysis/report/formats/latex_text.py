"""Text as LaTeX source that pdflatex can set, and what that source needs in the preamble."""

import re
import unicodedata
from collections.abc import Iterator

from pylatexenc.latexencode import get_builtin_uni2latex_dict

from analysis.report.document import spans

_STYLE_COMMANDS = {"italic": r"\textit", "bold": r"\textbf", "raised": r"\textsuperscript"}
_ASCII = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},  # after the end of a row, they would be read as its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "\n": " ",
}
_LIGATURE = re.compile(r"([-,])(?=\1)")  # TeX would join -- into a dash and ,, into a quotation mark

# pylatexenc gives each character's command. Many of its commands belong to rare packages or to none, so only the
# characters below are converted. A test compiles all of them.
_LATIN = "".join(chr(code) for code in range(0xA0, 0x17F) if chr(code) not in "¸ŉ")
_GREEK = "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩαβγδεζηθικλμνξοπρςστυφχψωϑϕϖϱϵΆΈΉΊΌΎΏάέήίόύώϊϋ"
_PUNCTUATION = "\u2002\u2003\u2009‐‒–—―‖‘’“”†‡•…‰′″€₩₫₱℃℉№™"
_SCRIPTS = "⁰ⁱ⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿ₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₒₓₕₖₗₘₙₚₛₜ"
_MATHEMATICS = "ℓ←↑→↓↔↕↖↗↘↙↦⇐⇑⇒⇓⇔∀∂∃∆∇∈∉∋∏∑−∓∕∗∘∙√∝∞∠∣∥∧∨∩∪∫∼≃≅≈≠≡≤≥≪≫≺≻⊂⊃⊆⊇⊕⊖⊗⊙⊤⊥⋅⋆⋯⌈⌉⌊⌋△▽○◦♪⟨⟩"
_BY_PACKAGE = {
    r"\usepackage[T1]{fontenc}": "«»ÐÞðþĄąĐđĘęĮįŊŋŲų‚„‹›",
    r"\usepackage{amssymb}": "ℂℕℚℝℤ∄∅∴∵≦≧≮≯≰≱≲≳⊈⊉■□◊⩽⩾",
}
CONVERTED = _LATIN + _GREEK + _PUNCTUATION + _SCRIPTS + _MATHEMATICS + "".join(_BY_PACKAGE.values())

_COMMANDS = get_builtin_uni2latex_dict()
_ESCAPES = str.maketrans(_ASCII | {character: "{" + _COMMANDS[ord(character)] + "}" for character in CONVERTED})
_MOST_EXAMPLES = 12  # characters that a comment shows


def _composed(text: str) -> str:
    """A letter and its accent as one character. Files from a Mac may hold them as two."""
    return unicodedata.normalize("NFC", text)


def latex_text(text: str) -> str:
    """A link becomes plain text, since the user's paper numbers its tables in its own way."""
    source = ""
    for style, run in spans(text):
        escaped = _LIGATURE.sub(r"\1{}", _composed(run).translate(_ESCAPES))
        if style in _STYLE_COMMANDS:
            escaped = f"{_STYLE_COMMANDS[style]}{{{escaped}}}"
        source += escaped
    return source


def requirements(text: str) -> Iterator[str]:
    """Comment lines that say which packages and which engine this text needs."""
    characters = set(_composed(text))
    for package, covered in _BY_PACKAGE.items():
        if characters & set(covered):
            yield f"% Needs {package}"
    unconverted = sorted(character for character in characters - set(CONVERTED) if not character.isascii())
    if unconverted:
        examples = [c if c.isprintable() else f"U+{ord(c):04X}" for c in unconverted[:_MOST_EXAMPLES]]
        yield f"% pdflatex cannot set some characters in this table, such as: {' '.join(examples)}"
        yield r"% Use xelatex or lualatex, with \usepackage{fontspec} and a \setmainfont that has them."
