"""Print each claim's rate of false positives and its power, and fail if one misses its limit.

Run it from the folder above: python -m calibration
"""

import argparse
import sys

import pandas as pd
from joblib import Parallel, delayed

from calibration.design import Design
from calibration.designs import DESIGNS
from calibration.rates import SUMMARY, false_claims, found_claims

MOST_FALSE = 0.07
MOST_FALSE_SUMMARIES = 0.06
MOST_POWER_LOST = 0.10
HEADER = ["Design", "People", "Claim", "False", "Power", "Reference power", "False summary"]


def print_row(cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def calibrate(design: Design, people: int, arguments: argparse.Namespace) -> list[str]:
    """Print the rows of one design at one size, and return the limits that it misses."""

    def rates(function, studies):
        return pd.DataFrame(
            Parallel(arguments.jobs)(delayed(function)(design, people, run) for run in range(studies))
        ).mean()

    false = rates(false_claims, arguments.studies)
    power = rates(found_claims, arguments.power_studies) if design.claims else None
    place = f"{design.name}, {people} people"
    missed = [f"{place}: the summary"] if false[SUMMARY] > MOST_FALSE_SUMMARIES else []
    summary = f"{false[SUMMARY]:.1%}"
    if not design.claims:
        print_row([design.name, people, "", "", "", "", summary])
    for number, claim in enumerate(design.claims):
        reference = design.reference_power.get((people, claim))
        cells = [
            claim.name,
            f"{false[claim.name]:.1%}",
            f"{power[claim.name]:.0%}",
            f"{reference:.0%}" if reference else "",
        ]
        print_row(["", "", *cells, ""] if number else [design.name, people, *cells, summary])
        if false[claim.name] > MOST_FALSE:
            missed.append(f"{place}: {claim.name}")
        if reference and power[claim.name] < reference - MOST_POWER_LOST:
            missed.append(f"{place}: the power of {claim.name}")
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the designs whose names hold one of these")
    parser.add_argument("--studies", type=int, default=2000, help="without the effect")
    parser.add_argument("--power-studies", type=int, default=500, help="with the effect")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    print_row(HEADER)
    print_row(["---"] * len(HEADER))
    missed = []
    for design in DESIGNS:
        if not arguments.words or any(word in design.name for word in arguments.words):
            for people in design.sizes:
                missed += calibrate(design, people, arguments)
    if missed:
        sys.exit("\n".join(["These miss their limit:", *missed]))


main()
