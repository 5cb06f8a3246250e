"""How the levels of factors are ordered, and joined into the name of a condition."""

from collections.abc import Iterable

from analysis.readers.keys import natural
from analysis.readers.table import plain

JOINER = " / "

# Words whose alphabetical order would mislead. Those in one string have the same place.
_SEQUENCES = (
    ("baseline", "pre pretest before", "mid during", "post posttest after", "followup delayed"),
    ("no none", "low", "medium mid moderate", "high"),
)


def are_times(levels: Iterable[str]) -> bool:
    """Whether all are words such as pre and post."""
    return all(plain(level) in " ".join(_SEQUENCES[0]).split() for level in levels)


def in_usual_order(levels: Iterable[str]) -> list[str]:
    """In alphabetical order, unless all are words such as pre and post, or low and high."""
    ordered = sorted(levels, key=natural)
    for sequence in _SEQUENCES:
        rank = {word: place for place, words in enumerate(sequence) for word in words.split()}
        if all(plain(level) in rank for level in ordered):
            return sorted(ordered, key=lambda level: rank[plain(level)])
    return ordered
