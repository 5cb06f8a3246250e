"""The whole command on studies of other shapes, as a ratio to the paper's design with as many people."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from common import REPORT, command_seconds, show
from studies import SHAPES


def time_report(shape: str, people: int) -> float:
    with TemporaryDirectory() as folder:
        study_file = SHAPES[shape](people).save(Path(folder, "long.csv"))
        return command_seconds(
            [*REPORT, study_file, "--out", Path(folder, "report")], repeats=3 if shape == "paper" else 1
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int, nargs="*", default=[40, 445, 4450, 44_500])
    rows: dict[str, dict[str, object]] = {shape: {"Shape": shape} for shape in SHAPES}
    for people in parser.parse_args().people:
        times = {shape: time_report(shape, people) for shape in SHAPES}
        for shape, own in times.items():
            rows[shape][f"{people:,} people"] = f"{own:.1f} ({own / times['paper']:.1f})"
    show("Seconds for the whole report, and the ratio to the paper's design", list(rows.values()))


if __name__ == "__main__":
    main()
