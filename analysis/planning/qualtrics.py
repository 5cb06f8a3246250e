"""Qualtrics: the questionnaire in its advanced text format, and its limits on a contact list.

The limits come from its support pages "Adding Directory Contacts", "Creating a Contact List" and "Contacts FAQ".
"""

import html
from collections.abc import Sequence

from analysis.planning.markup import list_html
from analysis.planning.questions import Page, Question

EMAIL = "Email"  # the column that every contact list needs
LONGEST_NAME = 200  # characters in the name of a contact's field
LONGEST_VALUE = 1024  # characters in its value
LARGEST_FILE = 100_000_000  # bytes
RESERVED_NAMES = ("points",)


def _escaped(text: str) -> str:
    """Text that is neither HTML, nor a [[tag]] of the import format, nor ${piped text}."""
    return html.escape(text, quote=False).replace("[", "&#91;").replace("$", "&#36;").replace("\n", " ")


def _piped(field: str) -> str:
    """The code that Qualtrics replaces with the participant's value of this field."""
    return "${e://Field/" + field + "}"


def _fields(pages: Sequence[Page]) -> list[str]:
    """The contact's fields that the survey uses."""
    fields = ["participant"]
    for page in pages:
        for entry in page.entries:
            fields += filter(None, [entry.title, entry.link, entry.picture])
    return fields


def _question(question: Question) -> str:
    body = [f"[[ID:{question.tag}]]", _escaped(question.text)]
    if not question.choices:
        return "\n".join(["[[Question:TextEntry:Essay]]", *body])
    return "\n".join(["[[Question:MC:SingleAnswer:Horizontal]]", *body, "[[Choices]]", *question.choices])


def qualtrics_text(pages: Sequence[Page]) -> str:
    """The file to import. Each page is a block, which opens with a descriptive text (DB) that holds its list."""
    embedded_data = "\n".join(f"[[ED:{field}]]" for field in _fields(pages))
    paragraphs = ["[[AdvancedFormat]]", embedded_data]
    for number, page in enumerate(pages):
        text = _escaped(page.text)
        if page.entries:
            text += list_html(page.entries, _piped)
        paragraphs.append(f"[[Block:{page.title}]]")
        paragraphs.append(f"[[Question:DB]]\n[[ID:page_{number}]]\n{text}")
        paragraphs += map(_question, page.questions)
    return "\n\n".join(paragraphs) + "\n"
