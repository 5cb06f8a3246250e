"""The whole command beside the usual libraries, each as a process of its own."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import REPORT, cost, responses, save_study, show

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("people", type=int, nargs="*", default=[445, 4450])
parser.add_argument("--baseline", default=Path(__file__).with_name("usual_stack.py"), help="takes LONG.csv FOLDER")
arguments, rows = parser.parse_args(), []
for people in arguments.people:
    with TemporaryDirectory() as name:
        table, file, repeats = responses(people), Path(name, "long.csv"), 3 if people < 1000 else 1
        table.to_csv(file, index=False, float_format="%g")
        ours = cost([*REPORT, save_study(table, file), "--out", Path(name, "ours")], 3)
        usual = cost([sys.executable, arguments.baseline, file, Path(name, "usual")], repeats)
        rows.append(
            {
                "People": people,
                "recstudy (s)": ours.seconds,
                "Baseline (s)": usual.seconds,
                "Ratio": usual.seconds / ours.seconds,
                "recstudy (MiB)": ours.mebibytes,
                "Baseline (MiB)": usual.mebibytes,
                "Page (MB)": Path(name, "ours", "report.html").stat().st_size / 1e6,
            }
        )
show(f"The whole report beside {Path(arguments.baseline).name}", rows)
