"""Input past a stated limit is refused before it is held in memory."""

import subprocess
import sys
import zipfile

import pandas as pd
import pytest
from helpers import study_file, write

resource = pytest.importorskip("resource", reason="this system cannot cap memory")
CAP = 2 * 2**30


def many_rows(folder):
    return write(folder / "r.csv", "participant,condition,trust\n" + "1,A,3\n" * 5_000_001)


def many_parquet_rows(folder):
    pd.DataFrame({"participant": 1, "condition": 1, "trust": 3}, range(5_000_001)).to_parquet(folder / "r.parquet")
    return folder / "r.parquet"


def many_columns(folder):
    return write(folder / "r.csv", ",".join(f"q{n}" for n in range(5001)) + "\n" + "3," * 5000 + "3\n")


def many_conditions(folder):
    return write(folder / "r.csv", pd.DataFrame({"participant": 1, "condition": range(201), "trust": 3}))


def huge_workbook(folder):
    with zipfile.ZipFile(folder / "r.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.infolist()[0].file_size = 2_000_000_001  # as the archive's directory will declare it
    return folder / "r.xlsx"


def far_cell(folder):
    """A few kilobytes that would fill a grid of five billion cells."""
    with pd.ExcelWriter(folder / "r.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"participant": [1], "condition": "A", "trust": 3}).to_excel(book, index=False)
        book.sheets["Sheet1"].write(1_000_000, 4_900, "stray")
    return folder / "r.xlsx"


def check_under_a_cap(path):
    study = study_file(path.parent, file=path.name)
    return subprocess.run(
        [sys.executable, "-c", "from analysis.cli import main; main()", "check", study],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )


@pytest.mark.parametrize("make", [many_rows, many_parquet_rows, many_columns, many_conditions, huge_workbook])
def test_refused_under_a_cap_on_memory(tmp_path, make):
    done = check_under_a_cap(make(tmp_path))
    assert done.returncode == 2, done.stderr
    assert "limit" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_far_cell_costs_no_memory(tmp_path):
    done = check_under_a_cap(far_cell(tmp_path))
    assert done.returncode == 0, done.stderr
