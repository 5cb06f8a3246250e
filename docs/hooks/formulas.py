"""Turn each formula into MathML, which browsers draw without a script or a request to another host."""

import html
import re

from latex2mathml.converter import convert
from mkdocs.exceptions import PluginError

# The Markdown extension arithmatex leaves $x$ as \(x\) in a span, and $$x$$ as \[x\] in a div.
_FORMULA = re.compile(r'<(?P<tag>span|div) class="arithmatex">\\[(\[](?P<latex>.*?)\\[)\]]</(?P=tag)>', re.DOTALL)


def _mathml(formula: re.Match[str]) -> str:
    latex = html.unescape(formula["latex"])
    is_inline = formula["tag"] == "span"
    mathml = convert(latex, display="inline" if is_inline else "block")
    if "\\" in mathml:  # latex2mathml prints a command that it does not know
        raise PluginError(f"This formula has an unknown command: {latex}")
    return mathml if is_inline else f'<div class="formula" tabindex="0">{mathml}</div>'


def on_page_content(content: str, **_: object) -> str:
    return _FORMULA.sub(_mathml, content)
