"""Print each claim's rate of false positives and its power, and fail if one misses its limit.

Run it from the folder above: python -m calibration
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd
from joblib import Parallel, delayed

from calibration.design import Design
from calibration.designs import GROUPS, Group
from calibration.rates import SUMMARY, false_claims, found_claims

MOST_FALSE = 0.07
MOST_FALSE_SUMMARIES = 0.06
MOST_POWER_LOST = 0.10
HEADER = ["Design", "People", "Studies", "Claim", "False", "Power", "Reference power", "False summary"]


def print_row(cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def rates(function: Callable, design: Design, people: int, runs: range, jobs: int) -> pd.Series:
    return pd.DataFrame(Parallel(jobs)(delayed(function)(design, people, run) for run in runs)).mean()


def too_often(false: pd.Series) -> list[str]:
    """The claims that miss their limit, the summary among them."""
    return [name for name, rate in false.items() if rate > (MOST_FALSE_SUMMARIES if name == SUMMARY else MOST_FALSE)]


def calibrate(design: Design, people: int, group: Group, jobs: int) -> list[str]:
    """Print the rows of one design at one size, and return the limits that it misses.

    Among so many rates, a few exceed their limit by chance: an exact test at 5% gives over 6% in one run
    of 2,000 studies in fifty. So such a design gets twice as many studies again, and is judged on all of them.
    """
    judge = partial(false_claims, summary=group.summary)
    studies = group.studies
    false = rates(judge, design, people, range(studies), jobs)
    if too_often(false):
        further = rates(judge, design, people, range(studies, 3 * studies), jobs)
        false = (false + 2 * further) / 3
        studies *= 3
    missed = too_often(false)

    opening = [design.name, people, f"{studies:,}"]
    summary = f"{false[SUMMARY]:.1%}" if group.summary else ""
    if not design.claims:
        print_row([*opening, "", "", "", "", summary])
    power = rates(found_claims, design, people, range(studies // 4), jobs) if design.claims else None
    for number, claim in enumerate(design.claims):
        reference = design.reference_power.get((people, claim))
        cells = [
            claim.name,
            f"{false[claim.name]:.1%}",
            f"{power[claim.name]:.0%}",
            f"{reference:.0%}" if reference else "",
        ]
        print_row(["", "", "", *cells, ""] if number else [*opening, *cells, summary])
        if reference and power[claim.name] < reference - MOST_POWER_LOST:
            missed.append(f"the power of {claim.name}")
    return [f"{design.name}, {people} people: {what}" for what in missed]


def chosen_groups(arguments: argparse.Namespace) -> Iterator[tuple[str, Group]]:
    for name, group in GROUPS.items():
        designs = group.designs
        if arguments.words and name not in arguments.words:
            designs = tuple(design for design in designs if any(word in design.name for word in arguments.words))
        if designs:
            studies = arguments.studies or group.studies
            yield name, replace(group, designs=designs, studies=studies, summary=arguments.summary or group.summary)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help=f"groups ({', '.join(GROUPS)}), or words in the designs' names")
    parser.add_argument("--studies", type=int, help="without the effect")
    parser.add_argument("--summary", action="store_true", help="judge the opening summary in every group")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    missed = []
    for name, group in chosen_groups(arguments):
        print(f"\n{name}\n")
        print_row(HEADER)
        print_row(["---"] * len(HEADER))
        for design in group.designs:
            for people in design.sizes:
                missed += calibrate(design, people, group, arguments.jobs)
    if missed:
        sys.exit("\n".join(["These miss their limit:", *missed]))


main()
