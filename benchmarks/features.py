"""Every feature of a study's report, through Python, a notebook and the command line, in seconds.

A notebook's cell is the analysis, then the HTML with its figure that the result shows.
"""

import argparse
import io
import shutil
import sys
import tomllib
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat
import tomli_w
from common import MEASURES, REPORT, cost, responses, save_study, seconds, show

import analysis

RECSTUDY = Path(sys.executable).with_name("recstudy")
MANY = [f"quality {n}" for n in range(30)]
SHAPES = {
    "paper": {},
    "30 measures": {"measures": MANY},
    "20 conditions": {"conditions": [f"model {n}" for n in range(20)], "groups": [(4, 20)]},
    "200 features": {"features": [f"feature {n}" for n in range(200)]},
    "between": {"groups": [(1, 6)]},
    "20% gaps": {"gaps": 0.2},
}
ANALYSES = ["descriptives", "design", "contrasts", "ordinal", "preferences", "correlations", "quadratic", "paths"]
ANALYSES += ["impact", "advice"]
LATENT = "f =~ novelty + diversity + serendipity\ng =~ trustworthiness + transparency + accuracy\nsatisfaction ~ f + g"


def once(function) -> float:
    return seconds(function, 1)


def with_more(path: Path, table: pd.DataFrame, measures: list[str]):
    """The study with a measure of several items, coded free text, and the lists that people saw."""
    rng, keys, people = np.random.default_rng(0), tomllib.loads(path.read_text()), table["participant"].unique()
    item = (np.repeat(rng.integers(480, size=len(people)), 20) + np.tile(range(20), len(people))).astype(int)
    files = {
        "codes": pd.DataFrame({"participant": people, "code": rng.choice(["a", "b; c", "a; c"], len(people))}),
        "ratings": pd.DataFrame({"user": np.repeat(people, 20), "item": item, "rating": 3}),
        "genres": pd.DataFrame({"item": range(500), "genres": [f"g{n % 7}|h{n % 4}" for n in range(500)]}),
        "lists": pd.concat(
            table[["model", "participant"]].assign(item=rng.integers(60, size=len(table)) + 60 * n) for n in range(8)
        ),
    }
    for name, rows in files.items():
        rows.to_csv(path.with_name(f"{name}.csv"), index=False)
    keys["measures"]["all"] = measures[:4]
    keys["themes"] = {"text": "model", "codes": "codes.csv"}
    keys["lists"] = {
        "file": "lists.csv",
        "ratings": "ratings.csv",
        "genome": "genres.csv",
        "perceived": {"novelty": measures[0]},
    }
    path.with_name("more.toml").write_text(tomli_w.dumps(keys))
    return path.with_name("more.toml")


def timings(people: int, shape: str, folder: Path, everything: bool) -> dict[str, float]:
    table, measures = responses(people, **SHAPES[shape]), SHAPES[shape].get("measures", MEASURES)
    writers = {"csv": partial(table.to_csv, index=False, float_format="%g"), "parquet": table.to_parquet}
    if everything:
        writers |= {"sav": partial(pyreadstat.write_sav, table), "xlsx": partial(table.to_excel, index=False)}
    found = {}
    for suffix, write in reversed(writers.items()):
        write(folder / f"long.{suffix}")
        path = save_study(table, folder / f"long.{suffix}", measures)
        found[f"read {suffix}"] = once(partial(analysis.load_study, path))
    study, more = analysis.load_study(path), with_more(path, table, measures)
    found["read with lists and codes"], fuller = once(partial(analysis.load_study, more)), analysis.load_study(more)
    calls = {name: partial(getattr(analysis, name), study) for name in ANALYSES}
    calls |= {name: partial(getattr(analysis, name), fuller) for name in ("reliability", "themes", "perception")}
    if measures is MEASURES:
        calls |= {"latent paths": partial(analysis.paths, study, LATENT)}
        calls |= {"ordered paths": partial(analysis.paths, study, LATENT, ordered=True)}
    for name, call in calls.items():
        with suppress(analysis.Unsupported):
            results = []
            found[name] = once(lambda call=call, results=results: results.append(call()))
            found[f"{name}: figure"] = once(lambda result=results[0]: result.plot().savefig(io.BytesIO()))
            found[f"{name}: notebook"] = found[name] + once(results[0]._repr_html_)
    found["recstudy check"] = cost([RECSTUDY, "check", path]).seconds
    for to in ("html", "qmd", "docx", "pdf")[: 1 if not everything else 4 if shutil.which("quarto") else 2]:
        found[f"recstudy report: {to}"] = cost([*REPORT, path, "--out", folder / "out", "--to", to]).seconds
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[40, 445, 4450, 44_500])
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=list(SHAPES))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        timings(40, "paper", Path(scratch), everything=False)  # so that no import is counted below
    starts = {"--help": [RECSTUDY, "--help"], "import analysis": [sys.executable, "-c", "import analysis"]}
    show("Starting", [{name: cost(command, 5).seconds for name, command in starts.items()}])
    for shape in arguments.shapes:
        columns = {}
        for people in arguments.people:
            with TemporaryDirectory() as scratch:
                columns[f"{people:,}"] = timings(people, shape, Path(scratch), everything=shape == "paper")
        table = pd.DataFrame(columns).map("{:.2f}".format, "ignore").fillna("–")
        show(f"Shape: {shape}", table.rename_axis("Seconds, by people").reset_index().to_dict("records"))
