"""The whole command on studies of other shapes, as a ratio to the paper's design with as many people."""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import REPORT, command_seconds, show
from studies import SHAPES


def time_reports(people: int, rounds: int) -> dict[str, float]:
    """Each shape's median seconds. The shapes take turns, so that a slow spell of the machine falls on all alike."""
    times: dict[str, list[float]] = {shape: [] for shape in SHAPES}
    with TemporaryDirectory() as folder:
        study_files = {shape: simulate(people).save(Path(folder, f"{shape}.csv")) for shape, simulate in SHAPES.items()}
        for _ in range(rounds):
            for shape, study_file in study_files.items():
                times[shape].append(command_seconds([*REPORT, study_file, "--out", study_file.with_suffix("")]))
    return {shape: median(own) for shape, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int, nargs="*", default=[40, 445, 4450, 44_500])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    rows: dict[str, dict[str, object]] = {shape: {"Shape": shape} for shape in SHAPES}
    for people in arguments.people:
        times = time_reports(people, arguments.rounds)
        for shape, own in times.items():
            rows[shape][f"{people:,} people"] = f"{own:.1f} ({own / times['paper']:.1f})"
    show("Seconds for the whole report, and the ratio to the paper's design", list(rows.values()))


if __name__ == "__main__":
    main()
