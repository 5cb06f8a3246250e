"""Which measures were asked once per person, although a long table repeats the answer on each row."""

from collections.abc import Sequence

import numpy as np

from analysis.errors import InputError, quote
from analysis.readers.keys import categories
from analysis.study import spec
from analysis.study.building.answers.measures import Item, Measures
from analysis.study.building.shape.entries import Entries
from analysis.study.model.design import are_strays
from analysis.study.model.people import people_who_vary

_CHANCE = 0.001  # equal answers that are less likely than this are taken for copies of one answer


def asked_once(entries: Entries, measures: Measures, settings: spec.Settings) -> set[str]:
    """The measures that count once per person, judging by the entries that are kept."""
    declared = {name: given.once for name, given in settings.measures.items() if given.once is not None}
    if len(entries.layout.slots) > 1:
        for name, once in declared.items():
            if once != _has_one_column(measures[name]):
                raise InputError(f"The columns of the measure {quote(name)} contradict its `once`. Remove that key.")
        return _by_layout(entries, measures)
    if not measures or np.bincount(entries.person).max() < 2:
        return set()
    return {name for name in measures if declared.get(name)} | (_by_answers(entries, measures) - declared.keys())


def _has_one_column(items: Sequence[Item]) -> bool:
    return all(len(item.columns) == 1 for item in items)


def _by_layout(entries: Entries, measures: Measures) -> set[str]:
    """In a row with several slots, a measure with one column was asked once."""
    if len(np.unique(entries.row)) == len(entries.row):
        return set()
    layout = entries.layout
    once = {name for name, items in measures.items() if _has_one_column(items)}
    if layout.kind != "wide" or len(entries.factors) == len(layout.factors):
        return once
    # With a `condition` column a person may have several rows, each with an answer of its own.
    people = len(np.unique(entries.person))
    for name in sorted(once):
        varying = max(len(people_who_vary(item.answers[entries.index], entries.person)) for item in measures[name])
        if are_strays(varying, people):
            continue
        if layout.factors:
            raise InputError(
                f"The measure {quote(name)} has an answer in each of a person's rows, but none for each "
                f"{layout.factors[0]}, so they belong to no one condition. Analyse it in a study file of its own."
            )
        once.remove(name)
    return once


def _by_answers(entries: Entries, measures: Measures) -> set[str]:
    """In a long table, a measure was asked once if it is constant within every person."""
    answered = np.any([~np.isnan(i.answers[entries.index]) for items in measures.values() for i in items], axis=0)
    sizes = np.bincount(entries.person[answered])
    repeaters = np.count_nonzero(sizes > 1)
    if not repeaters:
        return set()
    constant = {name for name, items in measures.items() if is_copied(items, entries, entries.person)}
    merged = {name for name in constant if all(item.is_merged for item in measures[name])}
    constant -= {name for name in constant - merged if _skips_conditions(measures[name], entries)}
    some_vary = len(constant) < len(measures)
    # A few people who submitted twice, and agreed with themselves, do not make a study with repeats.
    has_repeats = 2 * repeaters >= np.count_nonzero(sizes) or (repeaters >= 10 and some_vary)
    if has_repeats and (some_vary or _changes_condition(entries)):
        return constant
    return merged


def _skips_conditions(items: Sequence[Item], entries: Entries) -> bool:
    """Whether a measure was asked about some conditions only, as the quality of an explanation is.

    Each person then has one answer, which belongs to its own row and must not be copied to their others.
    """
    if not entries.condition:
        return False
    condition, _ = categories(entries.condition)
    answered = np.any([~np.isnan(item.answers[entries.index]) for item in items], axis=0)
    if not answered.any() or np.bincount(entries.person[answered]).max() > 1:
        return False
    of_those_people = np.isin(entries.person, entries.person[answered]) & (condition >= 0)
    return bool(set(condition[of_those_people]) - set(condition[answered]) and (condition[answered] >= 0).all())


def is_copied(items: Sequence[Item], entries: Entries, group: np.ndarray) -> bool:
    """Whether each group of entries has copies of one answer.

    Trials can agree by chance, as when hardly anyone clicks. So unless the answers are ratings, or were merged in
    from another file, their agreement must also be too much for chance.
    """
    answers = [item.answers[entries.index] for item in items]
    if any(len(people_who_vary(values, group)) for values in answers):
        return False
    if all(item.reader.kind == "rating" or item.is_merged for item in items):
        return True
    return all(_beyond_chance(values, group) for values in answers)


def _beyond_chance(values: np.ndarray, group: np.ndarray) -> bool:
    """If a value v has the share p_v, then k independent answers agree with the probability sum_v p_v**k."""
    given = ~np.isnan(values)
    sizes, groups = np.unique(np.bincount(group[given]), return_counts=True)
    if sizes.max(initial=0) < 2:  # nobody answered twice
        return True
    _, counts = np.unique(values[given], return_counts=True)
    log_shares = np.log(counts / counts.sum())
    log_chance = sum(n * np.logaddexp.reduce(k * log_shares) for k, n in zip(sizes, groups, strict=True) if k > 1)
    return bool(log_chance < np.log(_CHANCE))


def _changes_condition(entries: Entries) -> bool:
    if not entries.condition or entries.stimulus:
        return True
    codes, _ = categories(entries.condition)
    return bool(len(people_who_vary(np.where(codes < 0, np.nan, codes), entries.person)))
