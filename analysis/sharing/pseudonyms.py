"""New names for people and for rare stimuli. They come from the system's randomness, and no key to them is kept."""

import secrets
from dataclasses import replace

import numpy as np

from analysis.readers.keys import natural
from analysis.sharing.coarsening import rare_categories, relabelled
from analysis.study.model import Study, Variable
from analysis.study.privacy import without_identifiers

_LETTERS = "bcdfghjklmnpqrstvwxz"  # without digits or vowels, no name is read as a number, a date or a word
_LENGTH = 8
_LARGEST_POSITION = 1e6


def new_identifiers(study: Study) -> tuple[str, ...]:
    """One for each participant, in their order."""
    old = {name.lower() for name in study.participants}
    new: dict[str, None] = {}
    while len(new) < len(study.participants):
        name = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
        if name not in old:
            new[name] = None
    return tuple(new)


def masked_stimuli(study: Study, stimulus: Variable) -> Variable:
    """Number the stimuli that under five people met, as personal recommendations are, or that name a person."""
    labels = list(stimulus.levels)
    cleaned = without_identifiers(labels, study.participants)
    hidden = list({*rare_categories(stimulus, study.person), *np.flatnonzero(np.array(cleaned) != labels).tolist()})
    secrets.SystemRandom().shuffle(hidden)
    taken = {label.lower() for label in labels}
    names = (f"hidden {number}" for number in range(1, 2 * len(labels) + 1))
    for code, name in zip(hidden, (name for name in names if name not in taken), strict=False):
        labels[code] = name
    masked = relabelled(stimulus, labels)

    # The shared file is sorted by these codes, so they must not keep the order of the old names.
    levels = tuple(sorted(masked.levels, key=natural))
    place = {level: code for code, level in enumerate(levels)}
    codes = np.array([place[level] for level in masked.levels], float)
    return replace(masked, values=codes[masked.values.astype(int)], levels=levels)


def without_clock(position: Variable) -> Variable:
    """A position that is a time of day counts from the study's first, which changes no result."""
    first = np.fmin.reduce(position.values)
    return replace(position, values=position.values - first) if first > _LARGEST_POSITION else position
