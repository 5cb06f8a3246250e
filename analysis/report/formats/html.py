"""One page that needs no other file, no script and no network."""

import base64
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from analysis.report.document import Block, Document, Span, anchor, plain, spans

_TAGS = {"italic": "i", "bold": "b", "raised": "sup"}
_EMBEDDED_TWICE = 50_000  # bytes; the link of a larger table leads to its one copy, at the end of the page


def _span_html(span: Span) -> Markup:
    """`Markup.format` escapes what it inserts."""
    if span.style == "link":
        return Markup('<a href="#{target}">{text}</a>').format(target=anchor(span.text), text=span.text)
    if span.style:
        return Markup("<{tag}>{text}</{tag}>").format(tag=_TAGS[span.style], text=span.text)
    return escape(span.text)


def _styled(text: str) -> Markup:
    return Markup().join(_span_html(span) for span in spans(text))


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _kind(block: Block) -> str:
    return type(block).__name__


def render_page(template: str, **variables: object) -> bytes:
    """Fill one of this folder's HTML templates. Every variable is escaped, unless it is `Markup`."""
    environment = Environment(
        loader=PackageLoader("analysis.report.formats", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(styled=_styled, plain=plain, data_uri=_data_uri, anchor=anchor, kind=_kind)
    return environment.get_template(template).render(variables).encode()


def to_html(document: Document, tables: Mapping[str, bytes]) -> bytes:
    """Write the page, with the CSV files in `tables` inside it for download."""
    files = {name: _data_uri(content, "text/csv;charset=utf-8") for name, content in tables.items()}
    small = {name for name, content in tables.items() if len(content) < _EMBEDDED_TWICE}
    return render_page("page.html", document=document, files=files, small=small)
