"""What a column's header says about its role. A header is evidence, but the values must bear it out."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

from analysis.readers.table import Column
from analysis.study.building.answers.language import word
from analysis.study.building.answers.words import Lexicon
from analysis.study.building.stimuli import STIMULUS_WORDS, header_words

_TOOL_PREFIX = re.compile(
    r"^(Answer|Input|response|(\w+\.(\d+|\{\w+\})\.)?(player|group|subsession)|session\.config)\."
)
_FILLER = "id pid no nr num number code name label of the rec recommendation assigned study mturk redcap index"
_ASKS_FOR_YOUR = re.compile(
    r"(?:^|\d |what is |what s |enter |select |indicate |type |describes )your ((?:\w+ ?){1,5})"
)
_LONGEST_NAME = 3  # words; a longer header is a question or a statement


class Topic(Enum):
    """What a header can be about. The value says so in a sentence, after "its name suggests"."""

    PARTICIPANT = "a person's identifier"
    CONDITION = "the condition"
    GROUP = "a group"
    STIMULUS = "what was rated"
    POSITION = "the order shown"
    PERSON = "a fact about the person"
    IDENTIFIER = "an identifier"
    BOOKKEEPING = "bookkeeping"
    RANK = "a rank, which belongs under [choices]"
    COUNT = "a count"
    DURATION = "a time"
    SUCCESS = "a success or a failure"


_ENGLISH = {
    Topic.GROUP: "group grp treatment arm method version interface factor manipulation wave phase event",
    Topic.STIMULUS: STIMULUS_WORDS,
    Topic.POSITION: "position order page trial round",
    Topic.IDENTIFIER: "id identifier name email mail address code token username login alias",
    Topic.BOOKKEEPING: "unnamed row index batch block session seed status progress finished completed lastpage "
    "maxpage reward bonus payment payoff year month day date timestamp weekday screen step attempt num number",
    Topic.RANK: "rank ranking",
    Topic.COUNT: "count cnt n clicks queries errors views visits searches attempts events",
    Topic.DURATION: "time duration seconds secs sec minutes mins ms rt latency dwell elapsed",
    Topic.SUCCESS: "correct success clicked accepted purchased",
}
_ASKS_FOR = {
    r"\b(how old|wie alt)\b": Topic.PERSON,
    r"^(how many|wie viele|combien|cuant[oa]s|quant[oa]s)\b": Topic.COUNT,
    r"^(please )?rank\b": Topic.RANK,
}


@dataclass(frozen=True)
class Header:
    names: frozenset[Topic]  # what the whole header is a name for, as "worker_id" is for the participant
    mentions: frozenset[Topic]  # what some of its words are about, as in "explanation_condition"
    is_sentence: bool
    names_outcome: bool  # it has a word for something that people rate
    names_goal: bool
    is_item_code: bool  # as Q7 or TR01_02
    asks_which: bool  # then its numbers are the codes of options

    @property
    def suggests_rating(self) -> bool:
        if self.asks_which or self.names or self.mentions - {Topic.STIMULUS, Topic.PARTICIPANT, Topic.CONDITION}:
            return False
        if self.names_outcome:
            return True
        return not self.mentions and (self.is_sentence or self.is_item_code)


def short_name(name: str) -> str:
    """A header without the prefix that its tool gives to every question."""
    return _TOOL_PREFIX.sub("", name) or name


def _topic_words(lexicon: Lexicon) -> dict[Topic, set[str]]:
    words = {topic: set(names.split()) for topic, names in _ENGLISH.items()}
    headers = [language.headers for language in lexicon.languages]
    words[Topic.PARTICIPANT] = {word(name) for own in headers for name in own.participant}
    words[Topic.CONDITION] = {word(name) for own in headers for name in own.condition}
    words[Topic.PERSON] = {word(name) for own in headers for name in own.person}
    return words


def _has_stem(words: Collection[str], stems: Collection[str]) -> bool:
    """Chinese puts no spaces between words, so there a stem may stand anywhere."""
    return any(name.startswith(stem) or (not stem.isascii() and stem in name) for name in words for stem in stems)


class HeaderReader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._words = _topic_words(lexicon)
        self._outcomes = {word(stem) for language in lexicon.languages for stem in language.headers.outcome}
        self._goals = {word(stem) for language in lexicon.languages for stem in language.headers.goal}

    def names_outcome(self, text: str) -> bool:
        return _has_stem(word(header_words(text)).split(), self._outcomes)

    def read(self, name: str, column: Column | None = None) -> Header:
        """The wording that the `column` has beside its name counts too."""
        name = short_name(name)
        wording = column.question if column and column.question != column.name else ""
        words = word(header_words(name)).split()
        all_words = words + word(header_words(wording)).split()
        is_item_code = bool(re.search(r"\d\]?$|^Q_", name))
        if is_item_code and wording:  # the wording says more than the code
            words = word(header_words(wording)).split()
        is_long = len(words) > _LONGEST_NAME or name.endswith(("?", "？", ".", "。"))
        names = self._asked_for(" ".join(words if is_long else all_words)) or self._named(words)
        mentions = set() if is_long else {topic for topic, known in self._words.items() if known & _bare(words)}
        if is_item_code and words[:1] in (["item"], ["question"]):
            mentions.discard(Topic.STIMULUS)
        if is_long and re.search(r"\b(your|the|ihre?|deinen?) (\w+ )?(id|code)\b", " ".join(words)):
            mentions.add(Topic.IDENTIFIER)
        return Header(
            names=frozenset(names),
            mentions=frozenset(mentions | names),
            is_sentence=is_long or len(wording.split()) > _LONGEST_NAME,
            names_outcome=_has_stem(all_words, self._outcomes),
            names_goal=_has_stem(all_words, self._goals),
            is_item_code=is_item_code,
            asks_which=bool(re.match(r"(which|where|who|welche\w?|quel\w*|cual|qual)\b", " ".join(words))),
        )

    def _named(self, words: list[str]) -> set[Topic]:
        """The topics that account for every word, fillers apart. Words may be run together, as in "userid"."""
        telling = _bare(words) - set(_FILLER.split()) or _bare(words)
        if words[:1] in (["item"], ["question"]) and words[-1].isdecimal():
            return set()
        joined = re.sub(r"(p?id|name|code|number|no|nr|编号)$", "", "".join(words))
        return {topic for topic, known in self._words.items() if (telling and telling <= known) or joined in known}

    def _asked_for(self, text: str) -> set[Topic]:
        """What a question such as "What is your worker ID?" or "How old are you?" asks for."""
        for pattern, topic in _ASKS_FOR.items():
            if re.search(pattern, text):
                return {topic}
        asked = _ASKS_FOR_YOUR.search(text)
        if not asked:
            return set()
        words = asked[1].split()
        if words[0] in self._words[Topic.PARTICIPANT] and words[1:2] in (["id"], ["code"], ["number"]):
            return {Topic.PARTICIPANT}
        if self._words[Topic.PERSON].intersection(words):
            return {Topic.PERSON}
        return {Topic.IDENTIFIER} if self._words[Topic.IDENTIFIER].intersection(words[:2]) else set()


def _bare(words: list[str]) -> set[str]:
    """Without the numbers that count columns, as in "page2". An item's code, such as MS01, stays whole."""
    return {re.sub(r"(?<=\D{4})(?<!item)(?<!question)\d+$", "", name) for name in words if not name.isdecimal()}
