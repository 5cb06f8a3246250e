"""What the claims of a study hold for: its people, and perhaps its stimuli."""

import numpy as np

from analysis.errors import count
from analysis.report.glossary import glossary
from analysis.study.model import Study


def _generality_with_stimuli(study: Study, number: int) -> str:
    """An answer that was given once belongs to no stimulus, so its error cannot allow for them."""
    stimuli = count(number, "stimulus", "stimuli")
    once = [name for name, measure in study.measures.items() if measure.per_person]
    if len(once) == len(study.measures):
        return f"The claims generalise over people, and hold for these {stimuli} only."
    sentence = f"The {stimuli} are treated as a sample, so the claims generalise over stimuli as well as over people."
    if once:
        sentence += f" Claims on what was asked once ({glossary(study).names(once)}) hold for these stimuli only."
    return sentence


def generality(study: Study) -> str:
    """What the comparisons hold for, where several ratings per condition leave that open."""
    if study.stimulus is not None:
        return _generality_with_stimuli(study, len(study.stimulus.levels))
    repeats_row_before = (np.diff(study.person) == 0) & (np.diff(study.condition) == 0)
    people_with_repeats = len(np.unique(study.person[1:][repeats_row_before]))
    if people_with_repeats < len(study.participants) / 2:
        return ""
    return (
        "The claims generalise over people. If people shared a few stimuli, they hold for those stimuli only; "
        "declare `stimulus` to generalise over them too."
    )
