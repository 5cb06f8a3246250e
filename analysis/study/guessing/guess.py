"""Guess a study from its responses. A guess needs evidence, and whatever lacks it becomes a question."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.errors import listing, quote
from analysis.readers.numbers import parse_number
from analysis.readers.table import Table, fold
from analysis.readers.tools import marks
from analysis.study.building.answers.words import Lexicon, built_in
from analysis.study.building.rules.submissions import copied_responses
from analysis.study.guessing.headers import Topic, short_name
from analysis.study.guessing.layouts import settle_layout
from analysis.study.guessing.outcomes import Outcomes, reason_to_skip, settle_outcomes
from analysis.study.guessing.patterns import rank_columns
from analysis.study.guessing.profiles import ON_A_SCALE, Look, Profile, Profiler
from analysis.study.guessing.questions import Asker, Interview, Line, Option, Question
from analysis.study.guessing.roles.role import Role, Roles
from analysis.study.guessing.roles.settle import settle_roles
from analysis.study.guessing.scales import Scorer, Scoring
from analysis.study.model.audit import ColumnUse

_TAKEN_NAMES = {"participant", "condition", "stimulus", "position"}  # by the tidy table


@dataclass(frozen=True)
class Guess:
    lines: Sequence[Line]  # of the study file
    optional: Sequence[Line]  # further measures that it could have
    statements: Sequence[str]  # what was settled, in sentences
    columns: Sequence[ColumnUse]

    @property
    def questions(self) -> list[Question]:
        """Those that are still open."""
        return list(dict.fromkeys(line.pending for line in self.lines if line.pending))


def guess(table: Table, asker: Asker | None = None, lexicon: Lexicon | None = None) -> Guess:
    """The `asker` answers each question as it comes up. Without one, the questions stay open."""
    lexicon = lexicon or built_in()
    interview = Interview(asker)
    table = _rows_with_answers(_real_responses(interview, table), lexicon)
    profiler = Profiler(table, lexicon)
    shape = settle_layout(interview, profiler, [profiler.of_column(column) for column in table.columns if column.name])
    roles = settle_roles(interview, table, shape)

    free = [profile for profile in shape.profiles if profile not in roles]
    roles |= dict.fromkeys(rank_columns(free), Role("", "it holds ranks, which belong under [choices]"))
    roles |= {own: Role("", reason_to_skip(own)) for own in free if own not in roles and reason_to_skip(own)}
    scorer = Scorer(interview, table, lexicon)
    outcomes = settle_outcomes(interview, [own for own in free if own not in roles], scorer.usual, lexicon)
    scorer.settle(outcomes.ratings)
    unscaled = {profile: {"kind": kind, "better": "neither"} for profile, kind in scorer.kinds.items()}
    outcomes = replace(outcomes, others={**outcomes.others, **unscaled})
    missing, pending = scorer.settle_strays()

    names = _measure_names([own for own in free if own not in roles])
    _write_measures(interview, names, scorer.scorings, outcomes, missing)
    if missing:
        interview.write("responses", "missing", list(map(_as_code, missing)), pending)
        interview.state(f"These count as missing: {listing(missing)}.", unless=pending)
    measures = {own: name for own, name in names.items() if own in scorer.scorings or own in outcomes.others}
    _settle_goal(interview, measures)
    roles |= _roles_of_outcomes(names, scorer.scorings, outcomes)

    optional = [
        Line(("measures", names[profile]), {**profile.source, **keys})
        for profile, keys in outcomes.offered.items()
        if profile not in outcomes.doubtful
    ]
    return Guess(interview.lines, optional, interview.statements, list(_column_uses(table, roles)))


def _real_responses(interview: Interview, table: Table) -> Table:
    """Without the rows that loading will leave out, whose answers should settle nothing."""
    real = ~marks.previews(table)
    if not real.any():
        text = "Every response is marked as a preview or a test. Analyse them all the same?"
        reply = interview.ask(Question(text, "one", (Option(True, "Yes"),), suggested=True))
        interview.write("responses", "keep_previews", True, reply.pending)
        real[:] = True
    not_spam = real & ~marks.spam(table, judged=np.zeros_like(real))
    if not_spam.any():
        real = not_spam
    else:
        text = "Every response is marked as spam or as generated. Analyse them all the same?"
        reply = interview.ask(Question(text, "one", (Option(True, "Yes"),), suggested=True))
        interview.write("responses", "keep_spam", True, reply.pending)
    return table.take(real & ~copied_responses(table, has_participant=True, kept=real))


def _rows_with_answers(table: Table, lexicon: Lexicon) -> Table:
    """Instructions, consent forms and people who left at once have rows too, which say nothing about the design."""
    profiler = Profiler(table, lexicon)
    answered = np.zeros(len(table), bool)
    for column in table.columns:
        profile = profiler.of_column(column)
        if profile.look in ON_A_SCALE and not profile.header.mentions - {Topic.STIMULUS}:
            answered |= column.filled
            if answered.all():
                return table
    if not answered.any():
        return table
    # A condition that stands on another row, such as that of the stimulus, must still be seen.
    columns = []
    for column in table.columns:
        is_of_design = profiler.headers.read(column.name).mentions & {Topic.CONDITION, Topic.GROUP}
        if is_of_design and not column.filled[answered].any():
            column = column.take(np.maximum.accumulate(np.where(column.filled, np.arange(len(table)), 0)))
        columns.append(column)
    return replace(table, columns=tuple(columns)).take(answered)


def _measure_names(profiles: Sequence[Profile]) -> dict[Profile, str]:
    """A name for each column that is or could be a measure. Letter case alone must not set two apart."""
    taken = set(_TAKEN_NAMES)
    names = {}
    for profile in profiles:
        base = short_name(profile.name)
        name = base
        number = 1
        while fold(name) in taken:
            number += 1
            name = f"{base} ({number})"
        taken.add(fold(name))
        names[profile] = name
    return names


def _as_code(text: str) -> int | str:
    return int(text) if text.lstrip("-").isdecimal() and len(text) < 16 and str(int(text)) == text else text


def _write_measures(
    interview: Interview,
    names: Mapping[Profile, str],
    scorings: Mapping[Profile, Scoring],
    outcomes: Outcomes,
    missing: Sequence[str],
) -> None:
    """The commonest scale goes to [responses], and any other stands with its measure."""
    scales = Counter((own.scale, own.pending.get("scale")) for own in scorings.values() if "labels" not in own.pending)
    shared = scales.most_common(1)[0][0] if scales else None
    if shared:
        interview.write("responses", "scale", *shared)
    exceptions = []
    for profile, name in names.items():
        if profile in outcomes.others:
            interview.write("measures", name, {**profile.source, **outcomes.others[profile]})
        elif profile in outcomes.doubtful:
            interview.write("measures", name, {**profile.source, **outcomes.offered[profile]}, outcomes.pending)
        elif profile in scorings:
            scoring = scorings[profile]
            keys = _rating_keys(profile, scoring, missing)
            if (scoring.scale, scoring.pending.get("scale")) == shared and "labels" not in scoring.pending:
                del keys["scale"]
            else:
                exceptions.append(name)
            if keys.keys() & scoring.pending.keys():
                interview.lines += [Line(("measures", name, key), keys[key], scoring.pending.get(key)) for key in keys]
            else:
                interview.write("measures", name, keys["items"] if keys.keys() == {"items"} else keys)
    if shared:
        others = f", except for {listing(exceptions)}" if exceptions else ""
        interview.state(f"The scale runs from {shared[0]}{others}.", unless=shared[1])
    rated = [name for profile, name in names.items() if profile in scorings]
    if rated and not any(scoring.reverse for scoring in scorings.values()):
        interview.state(f"Each item is its own measure, and none is reversed ({len(rated)}): {listing(rated, 40)}.")


def _rating_keys(profile: Profile, scoring: Scoring, missing: Sequence[str]) -> dict[str, Any]:
    keys: dict[str, Any] = {**profile.source, "scale": scoring.scale}
    if list(scoring.labels.values()) == list(range(scoring.scale.low, scoring.scale.high + 1)):
        keys["labels"] = list(scoring.labels)
    elif scoring.labels:
        keys["labels"] = scoring.labels
    if scoring.reverse:
        keys["reverse"] = True
    # A code for no answer in one question may be a point of another's scale.
    numbers = {text: parse_number(text) for text in missing}
    off_scale = [text for text, number in numbers.items() if number is None or not scoring.scale.holds(number)]
    off_scale = [text for text in off_scale if text not in scoring.labels]
    if len(off_scale) < len(missing):
        keys["missing"] = list(map(_as_code, off_scale))
    return keys


def _settle_goal(interview: Interview, measures: Mapping[Profile, str]) -> None:
    """Satisfaction is the goal if it was asked. Any other goal is the user's to name, and there need be none."""
    per_condition = [profile for profile in measures if len(profile.columns) > 1] or list(measures)
    named = [profile for profile in per_condition if fold(measures[profile]) == "satisfaction"]
    named = named or [profile for profile in per_condition if profile.header.names_goal]
    evident = per_condition if len(per_condition) == 1 else named
    goal = measures[evident[0]] if len(evident) == 1 else None
    if not goal and measures:
        options = tuple(
            Option(measures[profile], measures[profile])
            for profile in dict.fromkeys([*named, *per_condition, *measures])
        )
        text = "Which measure matters most? Its comparison is the planned test, and the others are used to explain it."
        goal = interview.ask(Question(text, "one", options, none="if no one measure does", is_needed=False)).value
    interview.write("", "goal", goal or False)
    interview.state(f"The goal is {quote(goal)}." if goal else "No measure is the goal, since none is named as one.")


def _roles_of_outcomes(names: Mapping[Profile, str], scorings: Mapping[Profile, Scoring], outcomes: Outcomes) -> Roles:
    roles = {}
    for profile in names:
        if profile in scorings:
            scoring = scorings[profile]
            why = "its scoring is still to be decided" if scoring.pending else f"{scoring.scale}, since {scoring.why}"
            roles[profile] = Role("measure", why)
        elif profile in outcomes.others:
            roles[profile] = Role("measure", "you chose it")
        elif profile in outcomes.doubtful:
            roles[profile] = Role("", f"{profile.look.value}, and is still to be decided")
        elif profile in outcomes.ratings:
            roles[profile] = Role("", "you left it out")
        else:
            is_plain = profile.look is not Look.POINTS
            roles[profile] = Role("", profile.look.value if is_plain else "nothing shows that its numbers are ratings")
    return roles


def _column_uses(table: Table, roles: Roles) -> Iterator[ColumnUse]:
    role_of = {column: role for profile, role in roles.items() for column in profile.columns}
    for place, column in enumerate(table.columns, start=1):
        if column in role_of:
            yield ColumnUse(table.address(column), role_of[column].name, role_of[column].why)
        elif column.filled.any():
            yield ColumnUse(f"column {place}", "", "it has no header")
