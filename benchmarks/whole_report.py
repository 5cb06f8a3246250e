"""The whole command beside the usual libraries, each as a process of its own."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import REPORT, command_seconds, cost, show
from studies import one_factor


def compare(people: int, baseline: Path, folder: Path) -> dict[str, float]:
    """Both programs analyse the same simulated study of the paper's design."""
    answers = folder / "long.csv"
    study_file = one_factor(people).save(answers)
    ours = cost([*REPORT, study_file, "--out", folder / "ours"], repeats=3)
    # The baseline takes minutes on a large study.
    usual = command_seconds([sys.executable, baseline, answers, folder / "usual"], repeats=3 if people < 1000 else 1)
    return {
        "People": people,
        "recstudy (s)": ours.seconds,
        "Baseline (s)": usual,
        "Ratio": usual / ours.seconds,
        "recstudy (MiB)": ours.mebibytes,
        "Page (MB)": (folder / "ours" / "report.html").stat().st_size / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=int, nargs="*", default=[445, 4450])
    parser.add_argument(
        "--baseline",
        type=Path,
        default=Path(__file__).with_name("usual_stack.py"),
        help="a script that takes LONG.csv and FOLDER",
    )
    arguments = parser.parse_args()
    rows = []
    for people in arguments.people:
        with TemporaryDirectory() as folder:
            rows.append(compare(people, arguments.baseline, Path(folder)))
    show(f"The whole report beside {arguments.baseline.name}", rows)


if __name__ == "__main__":
    main()
