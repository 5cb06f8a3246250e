"""The rows that are still in a study, and the count of those that each rule left out."""

import numpy as np

from analysis.errors import InputError, count
from analysis.study.model.audit import LeftOut

PREVIEWS = "preview or test response"
SPAM = "marked as spam or as generated"
_KEYS_THAT_KEEP = {PREVIEWS: "keep_previews", SPAM: "keep_spam"}


class Sieve:
    """The rows still in the study. A row is counted under the first rule that removes it."""

    def __init__(self, person: np.ndarray) -> None:
        self.person = person
        self.kept = np.ones(len(person), bool)
        self.attempts = np.ones(len(person), bool)  # the rows that are neither previews nor repeat submissions
        self.filtered = np.zeros(len(person), bool)  # not analysed, but they still tell about their person
        self.left_out: list[LeftOut] = []

    def people(self, rows: np.ndarray) -> int:
        """How many people who are still in have one of these rows."""
        return int(np.count_nonzero(np.bincount(self.person[rows & self.kept])))

    def rows_of(self, people: np.ndarray) -> np.ndarray:
        return np.isin(self.person, people)

    def drop_rows(self, rule: str, rows: np.ndarray, ratings: int = 0) -> None:
        before = self.people(self.kept)
        removed = int((rows & self.kept).sum())
        self.kept = self.kept & ~rows
        self.left_out.append(LeftOut(rule, removed, before - self.people(self.kept), ratings))
        if not self.kept.any():
            rules = "; ".join(f"{out.rule}: {count(out.rows, 'row')}" for out in self.left_out)
            remedy = "Loosen the rules, or check the columns that the study file names."
            if rule in _KEYS_THAT_KEEP:
                remedy = f"To analyse them all the same, add {_KEYS_THAT_KEEP[rule]} = true to [responses]."
            raise InputError(f"No response is left ({rules}). {remedy}")

    def drop_people(self, rule: str, rows: np.ndarray) -> None:
        """Remove everyone who has one of these rows."""
        self.drop_rows(rule, self.rows_of(self.person[rows & (self.kept | self.filtered)]))
