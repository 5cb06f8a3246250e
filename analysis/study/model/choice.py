"""The answers to one choice, whatever its form."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

Form = Literal["two-way", "scale", "pick", "ranks"]

UNRANKED = -np.inf  # the merit of an option that lies below all that were ranked


@dataclass(frozen=True, eq=False)
class Choice:
    """Each answer has a row of `shown` and of `merit`. Side by side, the two columns are left and right.

    An option's merit is its share of the win side by side, 1 or 0 in a pick, and minus its rank in a ranking.
    """

    name: str
    form: Form
    options: tuple[str, ...]
    person: np.ndarray  # per answer, sorted: indexes Study.participants
    shown: np.ndarray  # indexes `options`; -1 fills the row of an answer that had fewer on offer
    merit: np.ndarray  # higher is preferred
    stimulus: np.ndarray | None = None  # per answer: a number for what it was about
    notes: tuple[str, ...] = ()  # how the answers were read, in sentences
    left_out: tuple[str, ...] = ()  # the answers that are not here, and why

    def __len__(self) -> int:
        return len(self.person)

    @property
    def has_sides(self) -> bool:
        return self.form in ("two-way", "scale")

    def take(self, answers: np.ndarray) -> Self:
        stimulus = None if self.stimulus is None else self.stimulus[answers]
        return replace(
            self, person=self.person[answers], shown=self.shown[answers], merit=self.merit[answers], stimulus=stimulus
        )

    def take_people(self, drawn: np.ndarray) -> Self:
        """The answers of the people drawn, who may repeat. The i-th of them becomes person i."""
        first = np.searchsorted(self.person, drawn, side="left")
        sizes = np.searchsorted(self.person, drawn, side="right") - first
        person = np.repeat(np.arange(len(drawn)), sizes)
        place = np.arange(len(person)) - np.searchsorted(person, person)  # among that person's answers
        return replace(self.take(first[person] + place), person=person)
