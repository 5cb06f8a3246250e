"""Things in a loaded study that are allowed, but that its analyst should know. They name no person."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, quote
from analysis.readers.tools import plain
from analysis.study.build import Scored
from analysis.study.composite import composite_score
from analysis.study.design import are_strays
from analysis.study.entries import people_who_vary
from analysis.study.model import Study, Variable
from analysis.study.scoring import read_answers
from analysis.study.words import closest_scales, known_words, runs_backwards, word


def remarks(study: Study, scored: Scored, kept: np.ndarray) -> Iterator[str]:
    yield from _repeats(study)
    yield from _asked_once(study, scored, kept)
    for measure in study.measures.values():
        if np.isnan(measure.values).all():
            yield f"Nobody answered {quote(measure.name)}."
        elif not measure.varies:
            yield f"Every answer to {quote(measure.name)} is the same, so nothing can be tested about it."
        yield from _contrary_items(measure)
    yield from _odd_answers(scored)
    yield from _backward_codes(scored)
    alike = pd.Series(study.conditions)[pd.Series(map(plain, study.conditions)).duplicated(keep=False)]
    if len(alike):
        yield f"The conditions {listing(alike)} differ only in punctuation, and are analysed as different."


def _repeats(study: Study) -> Iterator[str]:
    if len(study.strays):
        yield (
            f"The conditions were compared between people, but {count(len(study.strays), 'person', 'people')} rated "
            "more than one. Their rows are kept. If they took part twice, keep only their first rows with "
            'repeat_submissions = "keep-first" under [exclude].'
        )
    again = (np.diff(study.person) == 0) & (np.diff(study.condition) == 0)
    if not again.any():
        return
    repeaters = len(np.unique(study.person[1:][again]))
    if not are_strays(repeaters, len(study.participants)):
        yield (
            f"{count(repeaters, 'person', 'people')} rated a condition more than once. Each rating is kept as a "
            "trial, and every test allows for a person's trials being alike."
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
                f"The preference {quote(name)} differs between most people's rows, so it was not asked once. "
                "Name the right column, or list it under [measures]."
            )
    if names := [name for name, people in torn.items() if len(people)]:
        who = count(len(np.unique(np.concatenate(list(torn.values())))), "person", "people")
        yield f"{who} gave several answers to {listing(names)}, asked once. Their mean is used."


def _contrary_items(measure: Variable) -> Iterator[str]:
    items = measure.items
    if len(items) < 2 or not measure.scale:
        return
    # Two items share one correlation, so report it once.
    suspects = items[1:] if len(items) == 2 else items
    for item in suspects:
        rest = composite_score([other.values for other in items if other is not item], measure.scale)
        both = pd.DataFrame({"item": item.values, "rest": rest})
        if (r := both.corr(min_periods=5).iloc[0, 1]) < -0.1:
            yield (
                f"The item {quote(item.name)} runs against the rest of {quote(measure.name)} (r = {r:.2f}). "
                f"Check its wording, and whether it belongs {'under' if not item.reversed else 'outside'} `reverse`."
            )


def _odd_answers(scored: Scored) -> Iterator[str]:
    """Answers that lie on the scale, but perhaps not where they were meant to."""
    broken, stretched = dict[str, None](), dict[str, None]()
    for name, items in scored.measures.items():
        for item in items:
            if np.isinf(item.scale.high):
                continue
            if 0 < 10 * np.count_nonzero(item.answers % 1 > 0) <= np.count_nonzero(~np.isnan(item.answers)):
                broken[name] = None
            if len(item.scale.points) == 7:
                words = {word(text) for column in item.columns if column for text in column.counts} & known_words()
                fits_five = len(words) == 5 and any(words <= scale.keys() for scale in closest_scales(words, 5))
                if fits_five and len(np.unique(item.answers[~np.isnan(item.answers)])) == 5:
                    stretched[name] = None
    if broken:
        yield f"A few answers to {listing(broken)} are not whole numbers, and count as typed. Look for slips."
    if stretched:
        yield (
            f"The answers to {listing(stretched)} are the words of a 5-point scale, and are scored on 7 points. "
            "If five were offered, give those measures scale = [1, 5]."
        )


def _backward_codes(scored: Scored) -> Iterator[str]:
    table, backward = scored.entries.layout.table, dict[str, None]()
    for name, items in scored.measures.items():
        for item in items:
            for slot, column in enumerate(item.columns):
                if column and not item.reversed and len(column.counts) < 12:
                    scores = np.full(len(column.texts), np.nan)
                    scores[column.codes] = item.answers[slot * len(table) : (slot + 1) * len(table)]
                    point = dict(zip(column.texts, scores, strict=True))
                    answers = read_answers(table, column).items()
                    codes = {word(words): n for text, (n, words) in answers if words and n == point[text]}
                    if codes and runs_backwards(codes):  # type: ignore[arg-type]
                        backward[name] = None
    if backward:
        yield (
            f"The file numbers the answers to {listing(backward)} from the top of the scale down, and its numbers "
            "are used: a low score means more. Declare `labels` or `reverse` to turn that round."
        )
