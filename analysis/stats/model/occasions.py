"""A choice's answers as occasions, on each of which some options share one win."""

from dataclasses import dataclass, fields

import numpy as np

from analysis.study.model.choice import UNRANKED, Choice


@dataclass(frozen=True, eq=False)
class Occasions:
    """A row for each option on each occasion, sorted by answer, occasion and option."""

    answer: np.ndarray  # the row of the Choice
    step: np.ndarray  # which of that answer's occasions
    option: np.ndarray
    share: np.ndarray  # of the win
    weight: np.ndarray
    on_left: np.ndarray

    def __len__(self) -> int:
        return len(self.answer)

    @property
    def occasion(self) -> np.ndarray:
        """Each row's occasion, numbered 0, 1, 2, ..."""
        begins = (np.diff(self.answer, prepend=-1) != 0) | (np.diff(self.step, prepend=-1) != 0)
        return np.cumsum(begins) - 1


def _step(choice: Choice, step: int, offered: np.ndarray, share: np.ndarray, weight: np.ndarray) -> Occasions:
    """One occasion for each answer that has an option on offer. `offered` and `share` are shaped as `choice.shown`."""
    answer, place = np.nonzero(offered)
    return Occasions(
        answer=answer,
        step=np.full(len(answer), step),
        option=choice.shown[answer, place],
        share=share[answer, place],
        weight=weight[answer],
        on_left=(place == 0) & choice.has_sides,
    )


def _joined(steps: list[Occasions]) -> Occasions:
    columns = {field.name: np.concatenate([getattr(step, field.name) for step in steps]) for field in fields(Occasions)}
    order = np.lexsort((columns["option"], columns["step"], columns["answer"]))
    return Occasions(**{name: values[order] for name, values in columns.items()})


def occasions(choice: Choice) -> Occasions:
    """A trial or a pick is one occasion. A ranking is a pick of the best, then of the best of the rest, and so on.

    Options that tie for a rank are each picked from the same set (Breslow, 1974).
    """
    remaining = choice.shown >= 0
    if choice.form != "ranks":
        return _joined([_step(choice, 0, remaining, choice.merit, np.ones(len(choice)))])

    steps = []
    for step in range(choice.shown.shape[1] - 1):
        best = np.where(remaining, choice.merit, UNRANKED).max(axis=1, keepdims=True)
        picked = remaining & (choice.merit == best)
        picks = picked.sum(axis=1)
        is_choice = (best > UNRANKED) & (remaining.sum(axis=1, keepdims=True) > 1)
        steps.append(_step(choice, step, remaining & is_choice, picked / picks.clip(min=1)[:, None], picks))
        remaining = remaining & ~picked
    return _joined(steps)


def head_to_head(choice: Choice) -> Occasions:
    """An occasion for every two options that an answer puts in order. A tie is half a win for each."""
    ordered = (choice.shown >= 0) & (choice.merit > (0 if choice.form == "pick" else UNRANKED))
    places = np.column_stack(np.triu_indices(choice.shown.shape[1], 1))  # a row for every two columns
    compared = (choice.shown >= 0)[:, places].all(axis=2) & ordered[:, places].any(axis=2)
    answer, step = np.nonzero(compared)
    merit = choice.merit[answer[:, None], places[step]]
    opposing = merit[:, ::-1]
    unsorted = Occasions(
        answer=np.repeat(answer, 2),
        step=np.repeat(step, 2),
        option=choice.shown[answer[:, None], places[step]].ravel(),
        share=((merit > opposing) + (merit == opposing) / 2).ravel(),
        weight=np.ones(2 * len(answer)),
        on_left=np.tile([choice.has_sides, False], len(answer)),
    )
    return _joined([unsorted])
