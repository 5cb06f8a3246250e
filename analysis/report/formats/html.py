"""One page that needs no other file, no script and no network."""

import base64
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from analysis.report.document import Document, plain, spans

_TAGS = {"italic": "i", "bold": "b", "raised": "sup"}
_EMBEDDED = 200_000  # bytes; a larger table is linked in the folder instead


def _styled(text: str) -> Markup:
    return Markup().join(
        Markup("<{0}>{1}</{0}>").format(_TAGS[style], run) if style else escape(run) for style, run in spans(text)
    )


def _data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def to_html(document: Document, tables: Mapping[str, bytes]) -> bytes:
    """`tables` are the CSV files, by name."""
    links = {
        name: _data_uri(content, "text/csv;charset=utf-8") if len(content) < _EMBEDDED else f"tables/{name}.csv"
        for name, content in tables.items()
    }
    environment = Environment(
        loader=PackageLoader("analysis.report.formats", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"styled": _styled, "plain": plain, "data_uri": _data_uri}
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("page.html").render(document=document, links=links).encode()
