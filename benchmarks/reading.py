"""Reading and scoring 44,500 people beside pandas' plain read of the same file; and Table 5 from a large log."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pandas as pd
import pyreadstat
from common import cost, seconds, show
from studies import MEASURES, one_factor

import analysis

WORDS = dict(enumerate(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"], start=1))
RATINGS = 25_000_000
USERS = 160_000
FILMS = 60_000


def formats(folder: Path) -> None:
    simulated = one_factor(44_500)
    table = simulated.table
    worded = table.assign(**{name: table[name].map(WORDS) for name in MEASURES})
    forms = {
        "long.csv": (partial(table.to_csv, index=False, float_format="%g"), pd.read_csv),
        "worded.csv": (partial(worded.to_csv, index=False, float_format="%g"), pd.read_csv),
        "utf16.tsv": (
            partial(table.to_csv, index=False, sep="\t", encoding="utf-16"),
            partial(pd.read_table, encoding="utf-16"),
        ),
        "long.parquet": (table.to_parquet, pd.read_parquet),
        "long.sav": (partial(pyreadstat.write_sav, table), pd.read_spss),
        "long.xlsx": (
            partial(table.to_excel, index=False, engine="xlsxwriter"),
            partial(pd.read_excel, engine="calamine"),
        ),
    }
    rows = []
    for name, (write, read) in forms.items():
        write(folder / name)
        ours = seconds(partial(analysis.load_study, simulated.write_study_file(folder / name)))
        plain = seconds(partial(read, folder / name))
        rows.append({"File": name, "recstudy (s)": ours, "pandas (s)": plain, "Allowed (s)": 2 * plain + 1})
    show("Reading and scoring 44,500 people", rows)


def logs(folder: Path) -> None:
    when = "1600000000 + hash(i, 3) % 90000000 AS timestamp"
    queries = {
        "ratings": f"i * {USERS} // {RATINGS} + 1 AS userId, hash(i) % {FILMS} AS movieId, "
        f"(hash(i, 2) % 10 + 1) / 2 AS rating, {when} FROM range({RATINGS}) t(i)",
        "logins": f"hash(i) % {USERS} + 1 AS userId, {when} FROM range(2000000) t(i)",
        "wishlist": f"hash(i) % {USERS} + 1 AS userId, i % {FILMS} AS movieId FROM range(1000000) t(i)",
        "genres": f"i AS movieId, 'g' || i % 19 || '|g' || hash(i) % 7 AS genres FROM range({FILMS}) t(i)",
    }
    for name, query in queries.items():
        duckdb.sql(f"SELECT {query}").write_csv(str(folder / f"{name}.csv"))
    rows = []
    for people in (445, 44_500, USERS):
        study = one_factor(people, features=["age"]).save(folder / "long.csv")
        activity = "".join(f'{name} = "{name}.csv"\n' for name in queries)
        study.write_text(f"{study.read_text()}\n[activity]\nuntil = 2023-01-01\n{activity}")
        spent = cost([sys.executable, "-c", "import analysis, sys; analysis.load_study(sys.argv[1])", study])
        rows.append({"People in the study": people, "Seconds": spent.seconds, "MiB": spent.mebibytes})
    show("Table 5 from 25 million generated ratings, 2 million logins and 1 million wishes", rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["formats", "logs"]:
        with TemporaryDirectory() as name:
            {"formats": formats, "logs": logs}[part](Path(name))
