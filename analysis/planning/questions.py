"""The questionnaire: the paper's seven measures and its preferences, in our own words."""

from dataclasses import dataclass

AGREE = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree")
IMPORTANT = tuple(f"{degree} important" for degree in ("Not at all", "Slightly", "Moderately", "Very", "Extremely"))
LEVEL = ("Very low", "Low", "Moderate", "High", "Very high")
ASK_IMPORTANCE, ASK_LEVEL = "What matters to you?", "In your ideal list, how much is there of this?"
ASK_FREELY = "What do you want from a recommender?"


@dataclass(frozen=True)
class Quality:
    """{items} stands for what is recommended, as in "films"."""

    tag: str  # short, since it becomes part of a column's name in the export
    statement: str
    reversed: bool = False
    importance: str = ""
    level: str = ""  # always asked the right way up


QUALITIES = {
    "novelty": Quality(
        "novelty", "I already knew most of these {items}.", True, "Finding {items} I do not know", "Unfamiliar {items}"
    ),
    "diversity": Quality(
        "diversity", "These {items} differ a lot from each other.", False, "A mix of different {items}", "Variety"
    ),
    "serendipity": Quality(
        "surprise", "This is just the list I would have predicted.", True, "Being surprised", "Surprise"
    ),
    "trustworthiness": Quality(
        "trust", "I would rely on this list when choosing {items}.", False, "Being able to rely on it"
    ),
    "transparency": Quality("reasons", "I can tell why these {items} were picked for me.", False, "Knowing why"),
    "accuracy": Quality("accuracy", "These {items} suit my taste.", False, "Suiting my taste", "Fit with my taste"),
    "satisfaction": Quality("overall", "All in all, I am happy with this list."),
}


@dataclass(frozen=True)
class Question:
    tag: str
    text: str
    choices: tuple[str, ...] = ()  # none for free text


def list_questions(position: int, items: str) -> list[Question]:
    return [Question(f"{q.tag}_{position}", q.statement.format(items=items), AGREE) for q in QUALITIES.values()]


def closing_questions(items: str) -> list[Question]:
    asked = [(f"imp_{q.tag}", ASK_IMPORTANCE, q.importance, IMPORTANT) for q in QUALITIES.values()]
    asked += [(f"lev_{q.tag}", ASK_LEVEL, q.level, LEVEL) for q in QUALITIES.values()]
    closed = (Question(tag, f"{ask} [{topic.format(items=items)}]", words) for tag, ask, topic, words in asked if topic)
    return [*closed, Question("wishes", ASK_FREELY)]
