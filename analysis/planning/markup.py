"""A list of recommendations as HTML. The survey and its preview use the same markup."""

from collections.abc import Callable, Sequence

from analysis.planning.questions import Entry

# One page serves everyone, so these rules hide a picture, link or entry whose field is blank for this person.
_STYLE = (
    "<style>"
    ".recommended li { margin: 0.4em 0 } "
    ".recommended img { height: 6em; max-width: 40%; object-fit: contain; vertical-align: middle; margin-right: 1em } "
    '.recommended img[src=""], .recommended li:has(span:empty) { display: none } '
    '.recommended a[href=""] { pointer-events: none; color: inherit; text-decoration: none }'
    "</style>"
)


def list_html(entries: Sequence[Entry], fill: Callable[[str], str]) -> str:
    """A numbered list on one line. `fill` turns the name of a contact's field into the HTML that stands for it."""
    rows = []
    for entry in entries:
        row = f"<span>{fill(entry.title)}</span>"
        if entry.link:
            # The survey's own address identifies the participant, so other sites are not told it.
            row = f'<a href="{fill(entry.link)}" target="_blank" rel="noopener noreferrer">{row}</a>'
        if entry.picture:
            row = f'<img src="{fill(entry.picture)}" alt="" referrerpolicy="no-referrer">{row}'
        rows.append(f"<li>{row}</li>")
    return f'{_STYLE}<ol class="recommended">{"".join(rows)}</ol>'
