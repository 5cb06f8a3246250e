"""How each rating is scored: its scale, its labels and direction, and the answers that lie off the scale."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from analysis.errors import count, listing, quote
from analysis.readers.numbers import NO_QUANTITY, parse_number
from analysis.readers.table import Table
from analysis.readers.tools.catalogue import JSPSYCH, SOSCI
from analysis.study.building.answers.codes import Disagreement, find_disagreement, worded_codes
from analysis.study.building.answers.language import word
from analysis.study.building.answers.scoring import parse_answer
from analysis.study.building.answers.words import Lexicon, WordScale, built_in
from analysis.study.guessing import number_scales, word_scales
from analysis.study.guessing.number_scales import Ends
from analysis.study.guessing.profiles import Look, Profile, is_point
from analysis.study.guessing.questions import Interview, Option, Question

_NO_RATINGS = "to leave these columns out"


@dataclass
class Scoring:
    """The keys of one measure. Those in `pending` hold only examples so far."""

    scale: Ends
    why: str
    labels: dict[str, int] = field(default_factory=dict)
    known: WordScale | None = None  # the scale that its words lie on
    reverse: bool = False
    pending: dict[str, Question] = field(default_factory=dict)


@dataclass
class Scorer:
    interview: Interview
    table: Table
    lexicon: Lexicon
    scorings: dict[Profile, Scoring] = field(default_factory=dict)
    kinds: dict[Profile, str] = field(default_factory=dict)  # of the columns that the user says have no scale

    @property
    def usual(self) -> Sequence[Ends]:
        if self.table.tool == SOSCI.name:
            return (*number_scales.USUAL, number_scales.SOSCI_SLIDER)
        return number_scales.USUAL_FROM_ZERO if self.table.tool == JSPSYCH.name else number_scales.USUAL

    def settle(self, profiles: Sequence[Profile]) -> None:
        """Give each profile its scoring, unless the user leaves it out."""
        worded = [profile for profile in profiles if profile.look is Look.WORDS]
        unknown = [profile for profile in profiles if profile.look in (Look.UNKNOWN_WORDS, Look.GROUPS)]
        numbered = [profile for profile in profiles if profile not in worded and profile not in unknown]
        self._by_numbers(self._without_disagreements(numbered))
        unknown += self._by_words(worded)
        for family in word_scales.unknown_families(unknown):
            self._ask_for_order(family)

    def _assign(self, profiles: Sequence[Profile], ends: Ends, why: str, pending: Question | None = None) -> None:
        for profile in profiles:
            self.scorings[profile] = Scoring(ends, why, pending={"scale": pending} if pending else {})

    def _by_numbers(self, profiles: Sequence[Profile]) -> None:
        plain: list[Profile] = []
        worded: list[Profile] = []
        for profile in profiles:
            declared = number_scales.declared_scale(profile, self.lexicon)
            if declared:
                self._assign([profile], declared, "the file lists its points")
            else:
                (worded if self._has_worded_points(profile) else plain).append(profile)
        for family in number_scales.worded_families(worded):
            ends = number_scales.worded_scale(family, self.usual, self.lexicon)
            if ends:
                self._assign(family, ends, "the words beside its numbers show the ends")
            else:
                self._ask_for_ends(family)

        ends, members = number_scales.commonest_scale(plain, self.usual, self.lexicon)
        if ends:
            self._assign(members, ends, "both ends of that scale are in use")
        second, theirs = number_scales.commonest_scale(
            [own for own in plain if own not in members], self.usual, self.lexicon
        )
        if (
            second
            and all(own.header.suggests_rating for own in theirs)
            and number_scales.is_plainly_on(theirs, second, self.lexicon)
        ):
            self._assign(theirs, second, "both ends of that scale are in use")
            members += theirs
        alike: dict[Ends, list[Profile]] = defaultdict(list)
        for profile in plain:
            if profile not in members:
                points = number_scales.points_used(profile, self.lexicon)
                alike[number_scales.suggested_scale(points, self.usual)].append(profile)
        if not members and len({ends.low for ends in alike}) == 1 and min(ends.high for ends in alike) >= 8:
            alike = {
                max(alike): [profile for family in alike.values() for profile in family]
            }  # long scales' tops are rare
        for family in alike.values():
            self._ask_for_ends(family)

    def _has_worded_points(self, profile: Profile) -> bool:
        return not number_scales.wordings(profile).keys().isdisjoint(number_scales.points_used(profile, self.lexicon))

    def _ask_for_ends(self, family: Sequence[Profile]) -> None:
        points = number_scales.pooled(family, self.lexicon)
        question = Question(
            f"The answers to {_names(family)} run from {min(points, default=0):g} to {max(points, default=0):g}, "
            "which does not settle their scale. What were its lowest and its highest point?",
            "scale",
            _samples(family),
            suggested=number_scales.suggested_scale(points, self.usual),
            none=_NO_RATINGS,
            in_a_file="Remove any measure that is no rating.",
        )
        reply = self.interview.ask(question)
        if isinstance(reply.value, str):
            self.kinds |= dict.fromkeys(family, reply.value)
        elif reply.value:
            self._assign(family, Ends(*reply.value), "you gave its scale", reply.pending)

    def _without_disagreements(self, profiles: Sequence[Profile]) -> list[Profile]:
        """Ask about the columns whose numbers and words disagree, and return the others."""
        families: dict[bool, dict[Profile, Disagreement]] = defaultdict(dict)
        for profile in profiles:
            disagreement = self._disagreement(profile)
            if disagreement:
                families[disagreement.is_backward][profile] = disagreement
        for is_backward, family in families.items():
            self._ask_which_counts(family, is_backward)
        return [profile for profile in profiles if not any(profile in family for family in families.values())]

    def _disagreement(self, profile: Profile) -> Disagreement | None:
        codes = worded_codes(self.table, profile.cells, self.lexicon)
        known = {words: number for words, number in codes.items() if self.lexicon.knows(word(words))}
        disagreement = find_disagreement(self.table, profile.cells, self.lexicon)
        if len(known) > 2 and not all(map(is_point, known.values())):  # Qualtrics may number five choices 11 to 15
            return Disagreement(
                disagreement.codes if disagreement else dict(sorted(known.items(), key=itemgetter(1))), False
            )
        if not disagreement and number_scales.runs_backward(profile, self.lexicon):
            return Disagreement(dict(sorted(codes.items(), key=itemgetter(1), reverse=True)), is_backward=True)
        return disagreement

    def _ask_which_counts(self, family: dict[Profile, Disagreement], is_backward: bool) -> None:
        first = next(iter(family.values()))
        shown = ", ".join(f"{number:g} for {quote(words)}" for words, number in first.codes.items())
        question = Question(
            f"In {_names(list(family))}, the numbers and the words disagree: {shown}. Which should be the score?",
            "one",
            (Option(True, "The words"), Option(False, "The numbers")),
            suggested=True,
            in_a_file="The example follows the words. To keep the numbers, give each word its number in `labels`.",
        )
        reply = self.interview.ask(question)
        for profile, disagreement in family.items():
            numbers = [*disagreement.codes.values(), *number_scales.points_used(profile, self.lexicon)]
            scoring = Scoring(Ends(int(min(numbers)), int(max(numbers))), "you chose between its numbers and words")
            if not reply.value:
                scoring.labels = {words: int(number) for words, number in disagreement.codes.items()}
            elif is_backward:
                scoring.reverse = True
                scoring.scale = self._whole_scale(list(family), scoring.scale)
            else:
                scoring.scale = Ends(1, len(disagreement.codes))
                scoring.labels = {words: point for point, words in enumerate(disagreement.codes, start=1)}
            if reply.pending:
                scoring.pending["reverse" if is_backward else "labels"] = reply.pending
            self.scorings[profile] = scoring

    def _whole_scale(self, family: Sequence[Profile], seen: Ends) -> Ends:
        """Reversal needs the scale's true ends, and one of them may not have been chosen."""
        points = number_scales.pooled(family, self.lexicon) + Counter(map(float, seen))
        words = {name for profile in family for name in number_scales.wordings(profile).values()}
        sizes = {scale.size for scale in self.lexicon.scales_with_all(words)}
        if len(points) in sizes and len(points) > 3:
            return Ends(int(min(points)), int(max(points)))
        return next((ends for ends in self.usual if all(map(ends.holds, points))), seen)

    def _by_words(self, profiles: Sequence[Profile]) -> list[Profile]:
        """Returns the profiles whose words are known, but fit no scale."""
        all_words = list({word_scales.known_words(profile, self.lexicon) for profile in profiles})
        fits = {profile: word_scales.fit_words(profile, all_words, self.lexicon) for profile in profiles}
        families = defaultdict(list)
        for profile, fit in fits.items():
            if fit.is_settled:
                self._assign_words([profile], fit.scales[0], None)
            elif fit.scales:
                families[fit.scales[0]].append(profile)
        for family in families.values():
            texts = {name: text for profile in family for name, text in word_scales.texts_of(profile).items()}
            words = {name for profile in family for name in word_scales.known_words(profile, self.lexicon)}
            scales = [scale for scale in fits[family[0]].scales if scale.holds(words)]
            options = [Option(own, f"{own.size} points", word_scales.describe_points(own, texts)) for own in scales]
            question = Question(
                f"The words of {_names(family)} fit {' or '.join(str(scale.size) for scale in scales)} points, and "
                "the answers do not show how many were offered. Which scale was it?",
                "one",
                tuple(options),
                suggested=scales[0],
                none=_NO_RATINGS,
            )
            reply = self.interview.ask(question)
            if reply.value:
                self._assign_words(family, reply.value, reply.pending)
        return [profile for profile, fit in fits.items() if not fit.scales]

    def _assign_words(self, family: Sequence[Profile], scale: WordScale, pending: Question | None) -> None:
        self._assign(family, Ends(1, scale.size), "its words are those of a known scale", pending)
        for profile in family:
            self.scorings[profile].known = scale
            texts = {name: text for name, text in word_scales.texts_of(profile).items() if name in scale.step}
            # The study file must say what the built-in words alone would not.
            closest = built_in().closest_scales(texts, scale.size)
            is_implied = closest and all(own.step.get(name) == scale.step[name] for own in closest for name in texts)
            if not is_implied and not pending:
                in_order = sorted(texts, key=scale.step.__getitem__)
                self.scorings[profile].labels = {texts[name]: scale.step[name] + 1 for name in in_order}

    def _ask_for_order(self, family: Sequence[Profile]) -> None:
        texts, is_in_order = word_scales.listed_order(family)
        answers = [text for text in texts if not self.lexicon.means_no_answer(text)]
        question = Question(
            f"The answers to {_names(family)} are on no known scale: {listing(texts, 15)}. What is their order, from "
            "the lowest?",
            "order",
            tuple(Option(text, text) for text in texts),
            suggested=answers if is_in_order and len(answers) > 1 else None,
            none=_NO_RATINGS,
            in_a_file=f"The example has them in {'a likely' if is_in_order else 'alphabetical'} order. Remove any "
            "measure that is no rating.",
        )
        reply = self.interview.ask(question)
        order = reply.value or (answers if reply.pending and len(answers) > 1 else None)
        if not order:
            return
        for profile in family:
            labels = {text: point for point, text in enumerate(order, start=1) if text is not None}
            pending = {"labels": reply.pending} if reply.pending else {}
            self.scorings[profile] = Scoring(Ends(1, len(order)), "you put its words in order", labels, pending=pending)

    def _strays(self, profile: Profile, scoring: Scoring) -> Iterator[str]:
        """The texts that the scoring cannot place."""
        labelled = set(map(word, scoring.labels))
        for text, answer in profile.answers.items():
            if word(text) in labelled or word(answer.words) in labelled:
                continue
            if answer.number is None:
                is_placed = scoring.known is not None and word(text) in scoring.known.step
            else:
                is_middle = 2 * answer.number == scoring.scale.low + scoring.scale.high
                is_non_answer = bool(answer.words) and self.lexicon.means_no_answer(answer.words) and not is_middle
                is_placed = scoring.scale.holds(answer.number) and not is_non_answer
                is_placed = is_placed and not (profile.look is Look.UNKNOWN_WORDS and profile.cells.labels)
            if not is_placed:
                yield text

    def settle_strays(self) -> tuple[list[str], Question | None]:
        """The missing codes, and their question if it is pending. Any other stray is given a point."""
        owners = defaultdict(list)
        for profile, scoring in self.scorings.items():
            for text in self._strays(profile, scoring):
                owners[text.removesuffix(".0")].append((profile, text))
        # SoSci Survey documents its negative codes: -9 is not answered, and -1 is a fallback such as "don't know".
        documented = [text for text in owners if self.table.tool == SOSCI.name and (parse_number(text) or 0) < 0]
        strays = [text for text in owners if text not in documented]
        if not strays:
            return documented, None

        def describe(text: str) -> str:
            times = sum(profile.cells.counts[own] for profile, own in owners[text])
            return f"{count(times, 'time')} in {_names([profile for profile, _ in owners[text]])}"

        shown = "; ".join(f"{quote(text, 40)} ({describe(text)})" for text in strays[:6])
        question = Question(
            f"Some answers lie off the scale: {shown}. Which of them mean no answer?",
            "several",
            tuple(Option(text, text, describe(text)) for text in strays),
            suggested=list(filter(self._may_mean_no_answer, strays)) or None if self.interview.asker else strays,
            none="if all are answers",
            in_a_file="Give any others their points, as in labels = { Agre = 4 }.",
        )
        reply = self.interview.ask(question)
        missing = reply.value or []
        for text in strays:
            if text not in missing:
                self._ask_for_point(text, owners[text])
        return [*documented, *missing], reply.pending

    def _may_mean_no_answer(self, text: str) -> bool:
        """A word that is not known to mean that may be a slip, or the name of an end."""
        answer = parse_answer(text)
        if parse_number(text) is not None or answer.number is not None:
            return True
        says_so = self.lexicon.means_no_answer(text) or "n/a" in answer.words or answer.words in NO_QUANTITY
        return says_so and answer.words not in word_scales.UNSURE

    def _ask_for_point(self, text: str, owners: Sequence[tuple[Profile, str]]) -> None:
        for ends in dict.fromkeys(self.scorings[profile].scale for profile, _ in owners):
            options = tuple(Option(point, str(point)) for point in range(ends.low, ends.high + 1))
            point = self.interview.ask(Question(f"Which point from {ends} is {quote(text)}?", "point", options)).value
            for profile, own in owners:
                if self.scorings[profile].scale == ends:
                    self.scorings[profile].labels[own] = point


def _names(profiles: Sequence[Profile]) -> str:
    return listing((profile.name for profile in profiles), 4)


def _samples(profiles: Sequence[Profile]) -> tuple[Option, ...]:
    return tuple(Option(profile, profile.name, profile.sample) for profile in profiles[:4])
