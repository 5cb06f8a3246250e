"""All the designs that are calibrated, by the part of the product that they test."""

from dataclasses import dataclass

from calibration import choices, experiments, participants, path_designs, ratings, relations_with_stimuli
from calibration.design import Design


@dataclass(frozen=True)
class Group:
    designs: tuple[Design, ...]
    studies: int = 2000  # without the effect; a quarter as many have it
    summary: bool = True  # whether the opening summary is judged too, which takes most of the time


GROUPS = {
    "ratings": Group(ratings.DESIGNS),
    "experiments": Group(experiments.DESIGNS),
    "choices": Group((*choices.DESIGNS, *participants.DESIGNS)),
    "relations": Group(relations_with_stimuli.DESIGNS, studies=1000, summary=False),
    "paths": Group(path_designs.DESIGNS, studies=1000, summary=False),
}
DESIGNS = tuple(design for group in GROUPS.values() for design in group.designs)
