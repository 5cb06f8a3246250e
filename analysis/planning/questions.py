"""The questionnaire: the first paper's seven measures and its preferences in our own words, and an attention check."""

from collections.abc import Sequence
from dataclasses import dataclass

AGREE = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree")
IMPORTANT = tuple(f"{degree} important" for degree in ("Not at all", "Slightly", "Moderately", "Very", "Extremely"))
LEVEL = ("Very low", "Low", "Moderate", "High", "Very high")

ASK_IMPORTANCE = "What matters to you?"
ASK_LEVEL = "In your ideal list, how much is there of this?"
ASK_FREELY = "What do you want from a recommender?"


@dataclass(frozen=True)
class Quality:
    """The wording of one measure. {items} stands for what is recommended, as in "films"."""

    tag: str  # short, since it becomes part of a column's name in the export
    statement: str
    reversed: bool = False  # whether agreement means less of the quality
    importance: str = ""  # the topic of the question on its importance, if there is one
    level: str = ""  # the topic of the question on its ideal level, which is never reversed


QUALITIES = {
    "novelty": Quality(
        tag="novelty",
        statement="I already knew most of these {items}.",
        reversed=True,
        importance="Finding {items} I do not know",
        level="Unfamiliar {items}",
    ),
    "diversity": Quality(
        tag="diversity",
        statement="These {items} differ a lot from each other.",
        importance="A mix of different {items}",
        level="Variety",
    ),
    "serendipity": Quality(
        tag="surprise",
        statement="This is just the list I would have predicted.",
        reversed=True,
        importance="Being surprised",
        level="Surprise",
    ),
    "trustworthiness": Quality(
        tag="trust",
        statement="I would rely on this list when choosing {items}.",
        importance="Being able to rely on it",
    ),
    "transparency": Quality(
        tag="reasons",
        statement="I can tell why these {items} were picked for me.",
        importance="Knowing why",
    ),
    "accuracy": Quality(
        tag="accuracy",
        statement="These {items} suit my taste.",
        importance="Suiting my taste",
        level="Fit with my taste",
    ),
    "satisfaction": Quality(tag="overall", statement="All in all, I am happy with this list."),
}


@dataclass(frozen=True)
class Question:
    tag: str  # its column in the export
    text: str
    choices: tuple[str, ...] = ()  # none for free text


# An instructed-response item (Meade & Craig, 2012). Its answer is neither the middle, nor an end, nor agreement,
# so that someone who always gives one of those does not pass.
ATTENTIVE_ANSWER = "Disagree"
ATTENTION_CHECK = Question("attention", f"To show that you are reading, please choose {ATTENTIVE_ANSWER} here.", AGREE)


@dataclass(frozen=True)
class Entry:
    """One place in a list, given by the contact table's columns that fill it. "" stands for no column."""

    title: str
    link: str = ""
    picture: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    entries: Sequence[Entry] = ()  # of the list that it shows
    questions: Sequence[Question] = ()


def list_questions(position: int, items: str) -> list[Question]:
    """The statements about the list in this position."""
    return [
        Question(f"{quality.tag}_{position}", quality.statement.format(items=items), AGREE)
        for quality in QUALITIES.values()
    ]


def closing_questions(items: str) -> list[Question]:
    """The questions on each quality's importance and ideal level, and the open question."""
    importances = []
    levels = []
    for quality in QUALITIES.values():
        if quality.importance:
            topic = quality.importance.format(items=items)
            importances.append(Question(f"imp_{quality.tag}", f"{ASK_IMPORTANCE} [{topic}]", IMPORTANT))
        if quality.level:
            topic = quality.level.format(items=items)
            levels.append(Question(f"lev_{quality.tag}", f"{ASK_LEVEL} [{topic}]", LEVEL))
    return [*importances, *levels, Question("wishes", ASK_FREELY)]


def _welcome(lists: int, items: str) -> Page:
    if lists == 1:
        task = f"a list of {items} picked for you, and say what you think of it"
    else:
        task = f"{lists} lists of {items}, each picked for you in a different way, and say what you think of each"
    return Page("Welcome", f"You will see {task}. Taking part is voluntary, and you may stop at any time.")


def survey_pages(lists: Sequence[Sequence[Entry]], items: str) -> list[Page]:
    """A welcome, a page for each list, and the closing questions. The middle list's page has the attention check."""
    pages = [_welcome(len(lists), items)]
    instruction = "Look through this list, then say how far you agree with each statement."
    for position, entries in enumerate(lists, start=1):
        questions = list_questions(position, items)
        if position == len(lists) // 2 + 1:
            questions.insert(len(questions) // 2 + 1, ATTENTION_CHECK)
        pages.append(Page(f"List {position}", instruction, entries, questions))
    closing = "These last questions are about recommendations in general."
    return [*pages, Page("About you", closing, questions=closing_questions(items))]
