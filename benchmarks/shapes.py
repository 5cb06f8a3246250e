"""The whole command on studies of other shapes, as a ratio to the paper's design with as many people."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from common import REPORT, Cost, cost, show
from studies import SHAPES


def time_report(shape: str, people: int) -> Cost:
    with TemporaryDirectory() as folder:
        study_file = SHAPES[shape](people).save(Path(folder, "long.csv"))
        return cost([*REPORT, study_file, "--out", Path(folder, "report")], repeats=3 if shape == "paper" else 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int, nargs="*", default=[40, 445, 4450, 44_500])
    rows: dict[str, dict[str, object]] = {shape: {"Shape": shape} for shape in SHAPES}
    sizes = parser.parse_args().people
    for people in sizes:
        costs = {shape: time_report(shape, people) for shape in SHAPES}
        for shape, own in costs.items():
            rows[shape][f"{people:,} people"] = f"{own.seconds:.1f} ({own.seconds / costs['paper'].seconds:.1f})"
            if people == sizes[-1]:
                rows[shape][f"MiB at {people:,}"] = round(own.mebibytes)
    show("Seconds for the whole report, and the ratio to the paper's design", list(rows.values()))


if __name__ == "__main__":
    main()
