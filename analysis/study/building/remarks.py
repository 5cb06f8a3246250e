"""Things in a loaded study that are allowed, but that its analyst should know. They name no person."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.readers.keys import categories
from analysis.readers.numbers import parse_number
from analysis.readers.table import plain
from analysis.study.building.answers.measures import Item
from analysis.study.building.answers.once import is_copied
from analysis.study.building.answers.scoring import vocabulary
from analysis.study.building.answers.words import built_in
from analysis.study.building.assemble import Scored
from analysis.study.building.stimuli import possible_stimuli
from analysis.study.model import Study, Variable
from analysis.study.model.composite import composite_score, rows_filled_in
from analysis.study.model.design import are_strays, two_sides
from analysis.study.model.people import people_who_vary
from analysis.study.spec import literal


def remarks(study: Study, scored: Scored, kept: np.ndarray) -> Iterator[str]:
    yield from _repeats(study)
    yield from _undeclared_stimuli(study, scored, kept)
    yield from _asked_once(study, scored, kept)
    yield from _copied_to_trials(study, scored, kept)
    yield from _doubtful_codes(scored)
    yield from sides_as_factors(study)
    yield from _wide_scales(study)
    yield from skipped_items(study)
    for measure in study.measures.values():
        if np.isnan(measure.values).all():
            yield f"Nobody answered {quote(measure.name)}."
        elif not measure.varies:
            yield f"Every answer to {quote(measure.name)} is the same, so nothing can be tested about it."
        yield from _contrary_items(measure)
    yield from _odd_answers(scored)
    alike = pd.Series(study.conditions)[pd.Series(map(plain, study.conditions)).duplicated(keep=False)]
    if len(alike):
        yield f"The conditions {listing(alike)} differ only in punctuation, and are analysed as different."


def _repeats(study: Study) -> Iterator[str]:
    if len(study.strays):
        has_trials = len(study.person) >= 2 * len(study.participants)
        numbering = " That also needs the trials' numbers, as `position`." if has_trials and not study.position else ""
        yield (
            f"The conditions were compared between people, but {count(len(study.strays), 'person', 'people')} rated "
            "more than one. Their rows are kept. If they took part twice, keep only their first rows with "
            'repeat_submissions = "keep-first" under [exclude].' + numbering
        )
    if study.stimulus:
        yield from _repeated_stimuli(study, study.stimulus)
        return
    again = (np.diff(study.person) == 0) & (np.diff(study.condition) == 0)
    if not again.any():
        return
    repeaters = len(np.unique(study.person[1:][again]))
    if not are_strays(repeaters, len(study.participants)):
        repeated = "rated a condition more than once. Each rating" if study.measures else "have several rows. Each"
        yield (
            f"{count(repeaters, 'person', 'people')} {repeated} is kept as a trial, and every test allows for a "
            "person's trials being alike."
        )
        return
    same = again.copy()
    for measure in study.measures.values():
        if measure.per_person:
            continue
        for item in measure.items:
            same &= (np.diff(item.values) == 0) | (np.isnan(item.values[1:]) & np.isnan(item.values[:-1]))
    yield (
        f"{count(int(again.sum()), 'rating')} repeated a condition that the person had already rated. All are "
        f"kept as repeats. Of them, {same.sum():,} had exactly the same answers again."
    )


def _repeated_stimuli(study: Study, stimulus: Variable) -> Iterator[str]:
    again = pd.MultiIndex.from_arrays([study.person, study.condition, stimulus.values]).duplicated()
    if again.any():
        yield (
            f"{count(int(again.sum()), 'rating')} repeated a stimulus that the person had already rated in that "
            "condition. All are kept as trials."
        )


def _undeclared_stimuli(study: Study, scored: Scored, kept: np.ndarray) -> Iterator[str]:
    responses = study.settings.responses
    entries = scored.entries.take(kept)
    if responses.stimulus is not None or entries.layout.kind != "long" or not study.measures or not study.repeated:
        return
    table = entries.layout.table
    named = filter(None, [responses.participant, responses.position, *responses.condition])
    used = {table[name] for name in named}
    used |= {column for items in scored.measures.values() for item in items for column in item.columns if column}
    condition = categories(entries.condition)[0] if entries.condition else np.zeros_like(entries.person)
    unused = (column.take(entries.row) for column in table.columns if column not in used)
    names = [column.name for column in possible_stimuli(unused, entries.person, condition)]
    if names:
        yield (
            f"People gave several ratings per condition, and {listing(names)} could name what they rated. As it is, "
            "the tests hold only for these very stimuli. To generalise to others like them, add "
            f"stimulus = {literal(names[0])} to [responses]; stimulus = false removes this note."
        )


def _copied_to_trials(study: Study, scored: Scored, kept: np.ndarray) -> Iterator[str]:
    """A questionnaire after each condition, beside that condition's trials."""
    entries = scored.entries.take(kept)
    if not entries.condition:
        return
    cell, _ = pd.factorize(entries.person * (len(entries.condition.texts) + 1) + categories(entries.condition)[0])
    copied = []
    for name, measure in study.measures.items():
        items = scored.measures[name]
        answers = np.bincount(cell[~np.isnan(items[0].answers[entries.index])])
        mostly_repeated = 2 * np.count_nonzero(answers > 1) > np.count_nonzero(answers)
        if mostly_repeated and measure.varies and not measure.per_person and is_copied(items, entries, cell):
            copied.append(name)
    if copied:
        yield (
            f"Each person gave one answer per condition to {listing(copied)}, and it stands beside each of their "
            "trials. The tests allow for that, but the counts of answers count every copy."
        )


def sides_as_factors(study: Study) -> Iterator[str]:
    sides = two_sides(study.factors)
    if sides and not study.choices:
        left, right = sides
        yield (
            f"{quote(left.name)} and {quote(right.name)} look like the two sides of a comparison. If an answer "
            "says which side was better, declare it under [choices], which ranks the options themselves."
        )


def skipped_items(study: Study) -> Iterator[str]:
    filled = {name: rows_filled_in([item.values for item in own.items]) for name, own in study.measures.items()}
    if any(filled.values()):
        names = [name for name, scores in filled.items() if scores]
        yield (
            f"In {count(sum(filled.values()), 'score')} of {listing(names)}, a skipped item was filled in with its "
            "expected answer, from the other items."
        )


def _wide_scales(study: Study) -> Iterator[str]:
    for name, measure in study.measures.items():
        if measure.scale and measure.scale.too_wide_to_rate:
            yield (
                f"{quote(name)} runs from {measure.scale}, which is no rating scale. Give it a `kind` (duration, count "
                "or number), a `unit` and `better` in place of the scale. Advice needs to know which way is better."
            )


def _doubtful_codes(scored: Scored) -> Iterator[str]:
    for name, items in scored.measures.items():
        for code in items[0].reader.doubtful:
            if any((item.answers == parse_number(code)).any() for item in items):
                yield (
                    f"Among the ratings {code} means no answer, but in {quote(name)} it counts as a value. If it means "
                    f"no answer there too, give that measure missing = [{literal(code)}]; "
                    "missing = [] removes this note."
                )


def _asked_once(study: Study, scored: Scored, kept: np.ndarray) -> Iterator[str]:
    once = [name for name, measure in study.measures.items() if measure.per_person]
    if once:
        yield f"Counted once per person, as asked once: {listing(once, 30)}."
    entries = scored.entries
    items = [item for name in once for item in scored.measures[name]]
    items += [item for asked in scored.preferences.values() for item in asked.values()]
    torn = {item.name: people_who_vary(item.answers[entries.index[kept]], entries.person[kept]) for item in items}
    for name, people in torn.items():
        if entries.layout.kind == "long" and 2 * len(people) > len(study.participants):
            raise InputError(
                f"{quote(name)} differs between most people's rows, so it was not asked once. "
                "Name the right column, or list it under [measures] without `once`."
            )
    names = [name for name, people in torn.items() if len(people)]
    if names:
        who = count(len(np.unique(np.concatenate(list(torn.values())))), "person", "people")
        yield f"{who} gave several answers to {listing(names)}, asked once. Their mean is used."


def _contrary_items(measure: Variable) -> Iterator[str]:
    items = measure.items
    if len(items) < 2 or measure.kind != "rating":
        return
    # Two items share one correlation, so report it once.
    suspects = items[1:] if len(items) == 2 else items
    for item in suspects:
        rest = composite_score([other.values for other in items if other is not item], measure.scale)
        both = pd.DataFrame({"item": item.values, "rest": rest})
        r = both.corr(min_periods=5).iloc[0, 1]
        if r < -0.1:
            yield (
                f"The item {quote(item.name)} runs against the rest of {quote(measure.name)} (r = {r:.2f}). "
                f"Check its wording, and whether it belongs {'under' if not item.reversed else 'outside'} `reverse`."
            )


def _odd_answers(scored: Scored) -> Iterator[str]:
    """Answers that lie on the scale, but perhaps not where they were meant to."""
    ratings = {name: items for name, items in scored.measures.items() if items[0].reader.kind == "rating"}
    with_fractions = [name for name, items in ratings.items() if any(map(_has_few_fractions, items))]
    if with_fractions:
        yield f"A few answers to {listing(with_fractions)} are not whole numbers, and count as typed. Look for slips."
    stretched = [name for name, items in ratings.items() if any(map(_is_five_points_on_seven, items))]
    if stretched:
        yield (
            f"The answers to {listing(stretched)} are the words of a 5-point scale, and are scored on 7 points. "
            "If five were offered, give those measures scale = [1, 5]."
        )


def _has_few_fractions(item: Item) -> bool:
    return bool(0 < 10 * np.count_nonzero(item.answers % 1 > 0) <= np.count_nonzero(~np.isnan(item.answers)))


def _is_five_points_on_seven(item: Item) -> bool:
    if not item.reader.scale or len(item.reader.scale.points) != 7:
        return False
    words = vocabulary(filter(None, item.columns))
    if len(words) != 5 or len(np.unique(item.answers[~np.isnan(item.answers)])) != 5:
        return False
    return any(scale.size == 5 for scale in built_in().scales_with_all(words))
