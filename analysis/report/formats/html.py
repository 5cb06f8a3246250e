"""One page that needs no other file, no script and no network."""

import base64
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from analysis.report.document import Document, anchor, plain, spans

_TAGS = {"italic": "i", "bold": "b", "raised": "sup"}
_EMBEDDED_TWICE = 50_000  # bytes; the link of a larger table leads to its one copy, at the end of the page


def _run(style: str, text: str) -> Markup:
    if style == "link":
        return Markup('<a href="#{0}">{1}</a>').format(anchor(text), text)
    return Markup("<{0}>{1}</{0}>").format(_TAGS[style], text) if style else escape(text)


def _styled(text: str) -> Markup:
    return Markup().join(_run(style, run) for style, run in spans(text))


def _data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def to_html(document: Document, tables: Mapping[str, bytes]) -> bytes:
    """`tables` are the CSV files, by name."""
    files = {name: _data_uri(content, "text/csv;charset=utf-8") for name, content in tables.items()}
    small = {name for name, content in tables.items() if len(content) < _EMBEDDED_TWICE}
    environment = Environment(
        loader=PackageLoader("analysis.report.formats", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"styled": _styled, "plain": plain, "data_uri": _data_uri, "anchor": anchor}
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html").render(document=document, files=files, small=small).encode()
