"""Summaries of values by person. `person` holds each value's person as a number from 0, and NaN is a missing value."""

import numpy as np


def person_means(values: np.ndarray, person: np.ndarray, people: int) -> np.ndarray:
    """Each person's mean, or NaN for someone without a value.

    The mean is taken of the differences from one of the person's values, so that equal values give exactly that value.
    """
    given = ~np.isnan(values)
    person = person[given]
    values = values[given]
    reference = np.full(people, np.nan)
    reference[person] = values
    differences = np.bincount(person, values - reference[person], people)
    sizes = np.bincount(person, minlength=people)
    return reference + differences / sizes.clip(1)


def people_who_vary(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The people who have at least two different values."""
    given = ~np.isnan(values)
    person = person[given]
    values = values[given]
    reference = np.empty(person.max(initial=-1) + 1)
    reference[person] = values
    return np.flatnonzero(np.bincount(person[values != reference[person]]))
