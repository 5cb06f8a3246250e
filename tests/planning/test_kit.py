"""What participants see, and what Qualtrics is given."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from helpers import write

import analysis
from analysis import InputError

PEOPLE = ["ann", "bob", "cyd", "dan"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_kit(titles, people=PEOPLE, contacts=None):
    """Everyone gets one list, which holds all of these items in their order."""
    table = pd.DataFrame(titles).rename_axis("item").reset_index()
    lists = pd.DataFrame([("A", user, item) for user in people for item in table["item"]])
    details = None
    if contacts:
        details = write(Path("details.csv"), pd.DataFrame({"user": people, **contacts}))
    return analysis.write_kit(
        write(Path("assignment.csv"), analysis.assign(people, "1:A")),
        write(Path("lists.csv"), lists.set_axis(["model", "user", "item"], axis=1)),
        "kit",
        titles=write(Path("titles.csv"), table),
        contacts=details,
    )


def read_contacts():
    return pd.read_csv("kit/contacts.csv", dtype=str, keep_default_na=False)


def survey():
    return Path("kit/questionnaire-qualtrics.txt").read_text("utf-8")


class ListReader(HTMLParser):
    """Reads a page's numbered list: each entry's text, link and picture, and every tag and attribute."""

    def __init__(self, page):
        super().__init__()
        self.entries = []
        self.markup = set()
        self.feed(re.search("<ol.*</ol>", page)[0])

    def handle_starttag(self, tag, attributes):
        self.markup |= {tag, *dict(attributes)}
        if tag == "li":
            self.entries.append({"text": ""})
        elif tag in ("a", "img"):
            self.entries[-1] |= {name: value for name, value in attributes if name in ("href", "src")}

    def handle_data(self, text):
        self.entries[-1]["text"] += text


def pages_of_the_first_contact():
    """The survey with the contact's fields piped in as they are, and the preview."""
    contact = read_contacts().iloc[0]
    piped = re.sub(r"\$\{e://Field/(\w+)\}", lambda field: contact[field[1]], survey())
    return [ListReader(page) for page in (piped, Path("kit/questionnaire.html").read_text("utf-8"))]


def test_a_page_shows_a_numbered_list_with_links_and_pictures():
    titles = {
        "title": ["Léon", "Q & A"],
        "IMDb URL": ["https://example.org/1?a=1&b=2", "http://example.org/2"],
        "poster_url": ["https://example.org/1.png", ""],
    }
    written = make_kit(titles)
    for page in pages_of_the_first_contact():
        assert page.entries == [
            {"text": "Léon", "href": "https://example.org/1?a=1&b=2", "src": "https://example.org/1.png"},
            {"text": "Q & A", "href": "http://example.org/2"},
        ]
    assert any(warning.startswith("No picture is shown for 1 of 2 items") for warning in written.warnings)
    assert set(re.findall(r"e://Field/(\w+)", survey())) <= set(re.findall(r"\[\[ED:(\w+)\]\]", survey()))


def test_titles_and_addresses_stay_text_and_only_web_addresses_are_linked():
    titles = {
        "title": ["<b>Bold</b>", "${e://Field/Email}", "+1 (2013)", "Plain"],
        "link": ['https://example.org/a b" title="${x}', "javascript:void(0)", "//example.org", "ftp://example.org"],
        "image": ["data:image/png;base64,AA", "HTTPS://example.org/'><i>", "poster.png", "https://"],
    }
    make_kit(titles)
    for page in pages_of_the_first_contact():
        assert page.entries == [
            {"text": "‹b›Bold‹/b›", "href": "https://example.org/a%20b%22%20title=%22$%7Bx%7D"},
            {"text": "$(e://Field/Email)", "src": "HTTPS://example.org/%27%3E%3Ci%3E"},
            {"text": "\u2060+1 (2013)"},  # no formula to a spreadsheet, and no apostrophe on the page
            {"text": "Plain"},
        ]
        assert not page.markup & {"b", "i", "title"}


def test_an_item_needs_exactly_one_title():
    with pytest.raises(InputError, match='no title for the item "1"'):
        make_kit({"title": ["One", ""]})
    write(Path("titles.csv"), "item,title\n0,One\n0,Another\n1,Two\n")
    with pytest.raises(InputError, match='several titles for the item "0"'):
        analysis.write_kit("assignment.csv", "lists.csv", "kit", titles="titles.csv")


def test_long_lists_keep_within_the_limits_of_a_contact_list():
    titles = [f"Café {number} " + "with a long subtitle " * 5 + "end" for number in range(12)]
    details = {
        "E-mail": [f"{person}@example.org" for person in PEOPLE],
        "city": "Oslo",
        "blank": "",
        "Points": 3,
        "essay": "x" * 1025,
        "n" * 201: "y",
        "list_2": "from an earlier kit",
    }
    written = make_kit({"title": [*titles, "x" * 2000]}, contacts=details)
    contacts = read_contacts()
    assert list(contacts)[:5] == ["participant", "batch", "Email", "E-mail", "city"]
    assert contacts.iloc[0, 5:].tolist() == [*titles, "x" * 1023 + "…"]
    assert contacts["Email"].equals(contacts["participant"] + "@example.org")
    assert Path("kit/contacts.csv").read_bytes().startswith(b"\xef\xbb\xbf")  # or Excel would garble the é
    assert sum("leaves out the column" in warning for warning in written.warnings) == 5  # the last five details
    assert "list_2" not in survey()


def test_a_list_that_fits_is_also_one_field_for_a_mail_merge():
    written = make_kit({"title": ["One", "Two"]})
    assert read_contacts()["list_1"].tolist() == ["One • Two"] * 4
    assert any("no column Email" in warning for warning in written.warnings)


def test_blank_and_shared_addresses_are_named():
    written = make_kit({"title": ["One"]}, contacts={"email": ["a@example.org", "A@example.org", "", "d@example.org"]})
    assert list(read_contacts().filter(regex="(?i)mail")) == ["Email"]  # Qualtrics ignores the case of a name
    blank, shared = (set(re.findall(r'"(\w+)"', warning)) for warning in written.warnings[-2:])
    assert blank == {"cyd"}
    assert shared == {"ann", "bob"}


def test_identifiers_that_are_addresses_serve_as_such():
    make_kit({"title": ["One"]}, people=["ann@example.org"])
    assert read_contacts()["Email"].tolist() == ["ann@example.org"]


@pytest.mark.parametrize("in_words", [True, False])
def test_the_study_file_leaves_out_who_fails_the_attention_check(in_words):
    make_kit({"title": ["One"]})
    answers = {"participant": PEOPLE, "wishes": ""}
    for tag, text, lines in re.findall(r"\[\[ID:(\w+)\]\]\n(.+)\n\[\[Choices\]\]\n((?:.+\n){5})", survey()):
        choices = lines.splitlines()
        codes = [1, 3, 4, 5]
        if tag == "attention":
            told = choices.index(re.search(r"choose (\w+) here", text)[1]) + 1
            codes = [told, told - 1, told, told]
        answers[tag] = [choices[code - 1] for code in codes] if in_words else codes
    write(Path("kit/responses.csv"), pd.DataFrame(answers))
    assert analysis.load_study("kit/study.toml").participants == ("ann", "cyd", "dan")
