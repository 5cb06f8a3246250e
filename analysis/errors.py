"""The two ways in which work stops, and the wording that their messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy.

    A message names an argument in backticks, as in `seed`. The command line shows that as its flag, and ends with
    status 2.

    Examples
    --------
    >>> import analysis
    >>> try:
    ...     analysis.impact(analysis.example_study(), "satisfation")
    ... except analysis.InputError as error:
    ...     print(error)
    The study has no measure "satisfation". Did you mean "satisfaction"?
    """


class Unsupported(Exception):
    """The data cannot support one analysis. A report leaves it out and gives this reason.

    Examples
    --------
    >>> import analysis
    >>> try:
    ...     analysis.reliability(analysis.example_study())
    ... except analysis.Unsupported as reason:
    ...     print(reason)
    No measure has several items.
    """


def quote(text: object, limit: int = 80) -> str:
    """Put a user's text in quotation marks, and cut it after `limit` characters."""
    text = str(text)
    if len(text) > limit:
        text = text[:limit] + "…"
    return f'"{text}"'


def listing(names: Iterable[object], limit: int = 8) -> str:
    """Quote the first `limit` names, with commas between them."""
    shown = [quote(name) for name in islice(names, limit + 1)]
    if len(shown) > limit:
        shown[limit] = "…"
    return ", ".join(shown)


def nearest(name: str, known: Iterable[str]) -> str:
    """Write a sentence that offers the known name closest to a mistyped one, or else lists the known names."""
    spellings = {option.casefold(): option for option in known}
    if not spellings:
        return "There are none."
    typed = name.casefold()
    close = get_close_matches(typed, spellings, n=1)
    if not close:
        close = [option for option in spellings if typed in option]
    if close:
        return f"Did you mean {quote(spellings[close[0]], 200)}?"
    return f"Choose from {listing(spellings.values(), 12)}."


def count(n: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun, as in "1 person" or "1,200 people"."""
    if n != 1:
        noun = plural or noun + "s"
    return f"{n:,} {noun}"


@contextmanager
def loading(library: str, remedy: str = "Install it again with pip.") -> Iterator[None]:
    """Guard an import, so that a library which cannot be loaded costs only the analysis that needs it."""
    try:
        yield
    except (ImportError, OSError, ValueError) as error:  # xgboost's own error is a ValueError
        first_line, _, _ = str(error).strip().partition("\n")
        cause = first_line.rstrip(".")
        raise Unsupported(f"It needs {library}, which cannot be loaded ({cause}). {remedy}") from None
