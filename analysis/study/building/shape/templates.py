"""Column names with placeholders: "trust_{time}" stands for trust_pre and trust_post."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from analysis.errors import InputError, nearest, quote
from analysis.readers.table import Column, Table, fold

# Three placeholders have a meaning of their own. Any other names a factor.
CONDITION = "condition"
POSITION = "position"
STIMULUS = "stimulus"

_PLACEHOLDER = re.compile(r"\{([^\W\d][\w -]{0,40})\}")

Filling = tuple[str, ...]  # what stands in the place of each placeholder
Levels = Mapping[str, Sequence[str]]  # the declared levels, by folded placeholder


@dataclass(frozen=True, eq=False)
class Template:
    """The columns that fit a name with placeholders."""

    name: str
    placeholders: tuple[str, ...]
    columns: Mapping[Filling, Column]


def braced(placeholder: str) -> str:
    return "{" + placeholder + "}"


def folded(filling: Iterable[str]) -> Filling:
    return tuple(map(fold, filling))


def placeholders_in(name: str, table: Table) -> tuple[str, ...]:
    """The placeholders of a name, in order. Braces that a header has too, as piped text does, are only text."""

    def is_text(placeholder: str) -> bool:
        if placeholder in (CONDITION, POSITION):
            return False
        text = fold(braced(placeholder))
        return any(text in fold(column.name) or text in fold(column.question) for column in table.columns)

    return tuple(found for found in dict.fromkeys(_PLACEHOLDER.findall(name)) if not is_text(found))


def plain_name(name: str, placeholders: Iterable[str] = (CONDITION, POSITION)) -> str:
    """A column's name without its placeholders: "trust_{condition}" gives "trust"."""
    bare = name
    for placeholder in placeholders:
        pattern = re.escape(braced(placeholder))
        bare = re.sub(rf"[\s_.:-]*(\[{pattern}\]|{pattern})", "", bare)
    if bare == name:
        return name
    return bare.strip(" _.:-") or name


def fill(name: str, placeholders: Sequence[str], filling: Filling) -> str:
    """The name of the one column that a template gives with this filling."""
    for placeholder, text in zip(placeholders, filling, strict=True):
        name = name.replace(braced(placeholder), text)
    return name


def _pattern(name: str, placeholders: Sequence[str], levels: Levels, any_text: str) -> re.Pattern[str]:
    """A group for each placeholder, which takes its declared levels, or else `any_text`."""
    pattern = re.escape(name)
    for number, placeholder in enumerate(placeholders):
        accepted = "|".join(map(re.escape, levels.get(fold(placeholder), ()))) or any_text
        if placeholder == POSITION:
            accepted = "[0-9]{1,4}"
        first, *others = pattern.split(re.escape(braced(placeholder)))
        pattern = f"{first}(?P<p{number}>{accepted})" + f"(?P=p{number})".join(others)
    return re.compile(pattern, re.IGNORECASE)


def _fillings(name: str, placeholders: Sequence[str], levels: Levels, headers: Iterable[str]) -> dict[str, Filling]:
    """The filling of each header that fits. A header that can be cut in two ways is an error."""
    greedy = _pattern(name, placeholders, levels, ".+")
    lazy = _pattern(name, placeholders, levels, ".+?")
    fillings = {}
    for header in headers:
        one = greedy.fullmatch(header)
        other = one and lazy.fullmatch(header)
        if not one or not other:
            continue
        if one.groups() != other.groups():
            first = placeholders[0]
            raise InputError(
                f"The column {quote(header)} fits {quote(name, 200)} in two ways: {first} may be {quote(one[1])} or "
                f"{quote(other[1])}. List its levels in [responses], as in levels = {{ {quote(first)} = [...] }}."
            )
        parts = zip(placeholders, one.groups(), strict=True)
        filling = tuple(str(int(text)) if placeholder == POSITION else text.strip() for placeholder, text in parts)
        if all(filling):
            fillings[header] = filling
    return fillings


def _unnumbered_first_page(table: Table, fillings: Mapping[str, Filling]) -> dict[str, Filling]:
    """Microsoft Forms numbers a question only from its second page on."""
    first_pages = {column.repeat_of for header in fillings for column in table.find(header) if column.repeat_of}
    return dict.fromkeys(first_pages, ("1",))


def match_templates(table: Table, names: Iterable[str], levels: Levels) -> dict[str, Template]:
    """Find each template's columns. A column that fits several goes to the one that spells out most of it."""

    def spelled_out(name: str) -> int:
        return len(_PLACEHOLDER.sub("", name))

    templates = {}
    free = dict.fromkeys(column.name for column in table.columns if not column.unpacked_to)
    for name in sorted(dict.fromkeys(names), key=spelled_out, reverse=True):
        placeholders = placeholders_in(name, table)
        fillings = _fillings(name, placeholders, levels, [*free, *table.partial])
        if not fillings:
            hint = nearest(plain_name(name, placeholders), (column.name for column in table.columns))
            declared = " with the declared `levels`" if levels.keys() & folded(placeholders) else ""
            raise InputError(f"{table.source} has no column that fits {quote(name, 200)}{declared}. {hint}")
        if placeholders == (POSITION,):
            fillings |= _unnumbered_first_page(table, fillings)
        templates[name] = Template(name, placeholders, {filling: table[h] for h, filling in fillings.items()})
        for header in fillings:
            free.pop(header, None)
    return templates
