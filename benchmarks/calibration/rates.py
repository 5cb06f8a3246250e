"""Simulate a design many times, and count."""

import zlib
from contextlib import suppress

import numpy as np

from analysis import InputError, Study, Unsupported
from calibration.design import Design
from calibration.summary import false_summary

SUMMARY = "summary"


def _made(claim, study) -> bool:
    """An analysis that is left out or refused claims nothing."""
    with suppress(Unsupported, InputError):
        return bool(claim(study))
    return False


def _generator(design: Design, people: int, run: int, effect: bool) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(design.name.encode()), people, run, effect])


def false_claims(design: Design, people: int, run: int, summary: bool = True) -> dict[str, bool]:
    """For one study without the effect, whether each claim is made, and whether the summary makes a false one."""
    study = design.simulate(_generator(design, people, run, effect=False), people)
    made = {claim.name: _made(claim.made, study) for claim in design.claims}
    if summary:
        made[SUMMARY] = false_summary(study, design.truth)
    return made


def study_with_effect(design: Design, people: int, run: int) -> Study:
    return design.simulate(_generator(design, people, run, effect=True), people, **design.effect)


def found_claims(design: Design, people: int, run: int) -> dict[str, bool]:
    """For one study with the effect, whether each claim is made."""
    study = study_with_effect(design, people, run)
    return {claim.name: _made(claim.found or claim.made, study) for claim in design.claims}
