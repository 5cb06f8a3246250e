"""The pieces of HTML with which results and studies show themselves in a notebook. Each escapes all of its text."""

import base64
from collections.abc import Iterable
from html import escape

import pandas as pd

_MOST_ROWS = 200  # of a longer table, the first and last are shown
_SMALLEST_P = 0.001  # that is written out
_SCROLLING = "max-height: 24em; overflow: auto; margin-bottom: 0.8em"


def view(title: str, *parts: str) -> str:
    """Put parts that were made here under a title."""
    # MathJax would read two dollar signs in users' names as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(title)}</strong></p>{"".join(parts)}</div>'


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""


def bullets(heading: str, lines: Iterable[str]) -> str:
    """A list under its heading, or nothing if it has no lines."""
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"{paragraph(heading)}<ul>{items}</ul>" if items else ""


def folded(summary: str, part: str) -> str:
    """A part that opens when its summary is clicked."""
    return f"<details><summary>{escape(summary)}</summary>{part}</details>" if part else ""


def picture(png: bytes, description: str) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img style="max-width: min(100%, 800px)" alt="{escape(description)}" src="{source}">'


def _is_p_value(name: str, values: pd.Series) -> bool:
    return (name == "p" or name.startswith("p_")) and pd.api.types.is_float_dtype(values)


def _p_text(p: float) -> str:
    """Rounding would write a small p value as zero."""
    return f"<{_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.3f}"


def table(frame: pd.DataFrame) -> str:
    """A table that scrolls, or nothing if it has no rows."""
    if frame.empty:
        return ""
    html = frame.to_html(
        index=False,
        max_rows=_MOST_ROWS,
        na_rep="",
        float_format="{:.3f}".format,
        formatters={name: _p_text for name, values in frame.items() if _is_p_value(str(name), values)},
    )
    return f'<div style="{_SCROLLING}">{html}</div>'
