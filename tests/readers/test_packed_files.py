"""Archives, Stata files and workbooks with far cells give the same study as a plain file."""

import gzip
import zipfile

import pandas as pd
import pytest
from helpers import frame, load, write

from analysis import InputError
from analysis.readers import limits, workbooks

TABLE = frame(8, measures=["trust"])[["participant", "condition", "trust"]]
TEXT = TABLE.to_csv(index=False)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def with_far_cell(path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        TABLE.to_excel(book, index=False)
        book.sheets["Sheet1"].write(100_000, 50, " ")
    assert workbooks._has_far_cells(path)


WRITERS = {
    "r.zip": lambda path: zipped(path, {"../a/b.csv": TEXT, "__MACOSX/._b.csv": "x", "readme.txt": "x"}),
    "r.csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "r.parquet.gz": lambda path: path.write_bytes(gzip.compress(TABLE.to_parquet())),
    "r.dta": lambda path: TABLE.astype({"condition": "category"}).to_stata(path, write_index=False),
    "r.xlsx": with_far_cell,
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_same_study_as_from_csv(tmp_path, name):
    WRITERS[name](tmp_path / name)
    pd.testing.assert_frame_equal(load(tmp_path, file=name).table, load(tmp_path, TABLE).table)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("r.zip", lambda path: zipped(path, {"a.csv": TEXT, "b.csv": TEXT}), "several tables"),
        ("r.zip", lambda path: zipped(path, {"a.png": "x"}), "holds no table"),
        ("r.zip", lambda path: write(path, TEXT), "cannot be unpacked"),
        ("r.gz", lambda path: path.write_bytes(gzip.compress(TEXT.encode())[:-20]), "cannot be unpacked"),
        ("r.dta", lambda path: write(path, TEXT), "cannot be read as a Stata file"),
        ("r.json", lambda path: write(path, "[]"), "is a JSON file"),
    ],
)
def test_the_message_names_the_cause(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(InputError, match=message):
        load(tmp_path, file=name)


def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    WRITERS["r.csv.gz"](tmp_path / "r.csv.gz")
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        load(tmp_path, file="r.csv.gz")
