"""Every feature of a study, through Python, a notebook and the command line, in seconds.

A notebook's cell is the analysis, and then the HTML with its figure that the result shows.
"""

import argparse
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbclient
import nbformat
import numpy as np
import pandas as pd
import tomli_w
from common import RECSTUDY, REPORT, command_seconds, seconds, show
from studies import MEASURES, SHAPES, Simulated

import analysis

ANALYSES = [
    "participants",
    "descriptives",
    "design",
    "contrasts",
    "classical_tests",
    "ordinal",
    "preferences",
    "correlations",
    "quadratic",
    "paths",
    "impact",
    "advice",
    "findings",
]
NEED_MORE = ["reliability", "themes", "perception", "hypotheses", "choices"]  # than ratings alone
LATENT = "f =~ novelty + diversity + serendipity\ng =~ trustworthiness + transparency + accuracy\nsatisfaction ~ f + g"

_FILMS = 500
_RATINGS_EACH = 20
_LIST_LENGTH = 8


def _side_files(table: pd.DataFrame, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Coded free text, the lists that people saw, their earlier ratings, and the films' genres."""
    people = table["participant"].unique()
    first_rated = rng.integers(_FILMS - _RATINGS_EACH, size=len(people))
    rated = (first_rated[:, None] + np.arange(_RATINGS_EACH)).ravel()
    shown = table[["model", "participant"]]
    # Each place in a list draws on films of its own, so no list has a film twice.
    places = [shown.assign(item=rng.integers(60, size=len(shown)) + 60 * place) for place in range(_LIST_LENGTH)]
    return {
        "codes": pd.DataFrame({"participant": people, "code": rng.choice(["a", "b; c", "a; c"], len(people))}),
        "ratings": pd.DataFrame({"user": np.repeat(people, _RATINGS_EACH), "item": rated, "rating": 3}),
        "genres": pd.DataFrame({"item": range(_FILMS), "genres": [f"g{n % 7}|h{n % 4}" for n in range(_FILMS)]}),
        "lists": pd.concat(places),
    }


def fuller_study(simulated: Simulated, folder: Path) -> Path:
    """The same study with a scale of four items, free text, lists, hypotheses and each person's favourite."""
    rng = np.random.default_rng(0)
    table = simulated.table
    for name, rows in _side_files(table, rng).items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    first_measure = simulated.measures[0]
    conditions = sorted(table["model"].unique())
    favourite = table.groupby("participant")["model"].transform("first")
    answers = folder / "fuller.csv"
    table.assign(favourite=favourite).to_csv(answers, index=False, float_format="%g")

    keys = simulated.keys(answers)
    keys["measures"]["scale"] = list(simulated.measures[:4])
    keys["themes"] = {"text": "model", "codes": "codes.csv"}
    keys["lists"] = {
        "file": "lists.csv",
        "ratings": "ratings.csv",
        "genome": "genres.csv",
        "perceived": {"novelty": first_measure},
    }
    keys["hypotheses"] = {"H1": {"measure": first_measure, "higher": conditions[0], "lower": conditions[1]}}
    keys["choices"] = {"favourite": {"pick": "favourite"}}
    path = folder / "fuller.toml"
    path.write_text(tomli_w.dumps(keys))
    return path


def _time_result(name: str, analyse: Callable[[], Any]) -> dict[str, float]:
    """The seconds of one analysis in Python and in a notebook, or nothing if the study does not support it."""
    start = time.perf_counter()
    try:
        result = analyse()
    except analysis.Unsupported:
        return {}
    analysed = time.perf_counter()
    result._repr_html_()
    return {name: analysed - start, f"{name}, shown in a notebook": time.perf_counter() - start}


def time_python(simulated: Simulated, study_file: Path) -> dict[str, float]:
    times = {"load_study": seconds(partial(analysis.load_study, study_file), repeats=1)}
    study = analysis.load_study(study_file)
    calls = {name: partial(getattr(analysis, name), study) for name in ANALYSES}
    calls["contrasts with a moderator"] = partial(analysis.contrasts, study, moderators=simulated.features[:1])
    if simulated.measures == MEASURES:
        calls["latent paths"] = partial(analysis.paths, study, LATENT)
        calls["ordered paths"] = partial(analysis.paths, study, LATENT, ordered=True)
        with_feature = f"{LATENT} + {simulated.features[0]}"
        calls["ordered paths with a feature"] = partial(analysis.paths, study, with_feature, ordered=True)
    if "model" in simulated.table:
        fuller_file = fuller_study(simulated, study_file.parent)
        times["load_study with lists and codes"] = seconds(partial(analysis.load_study, fuller_file), repeats=1)
        fuller = analysis.load_study(fuller_file)
        calls |= {name: partial(getattr(analysis, name), fuller) for name in NEED_MORE}
    for name, call in calls.items():
        times |= _time_result(name, call)
    return times


def time_notebook(study_file: Path) -> dict[str, float]:
    """A real notebook, from the start of its kernel: it loads the study and shows its contrasts."""
    sources = [f"import analysis\nstudy = analysis.load_study({str(study_file)!r})", "analysis.contrasts(study)"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    return {"a new notebook with contrasts": seconds(partial(nbclient.execute, notebook), repeats=1)}


def time_commands(study_file: Path, formats: list[str]) -> dict[str, float]:
    folder = study_file.parent
    commands: dict[str, list[object]] = {
        "init": [RECSTUDY, "init", study_file.with_suffix(".csv"), "--out", folder / "draft.toml"],
        "check": [RECSTUDY, "check", study_file],
        "share": [RECSTUDY, "share", study_file, "--out", folder / "shared"],
    }
    for form in formats:
        commands[f"report --to {form}"] = [*REPORT, study_file, "--out", folder / "report", "--to", form]
    return {f"recstudy {name}": command_seconds(command) for name, command in commands.items()}


def time_features(shape: str, people: int) -> dict[str, float]:
    """shapes.py times the HTML report on every shape, so the formats are timed on the paper's alone."""
    formats = []
    if shape == "paper":
        formats = ["html", "qmd", "docx", "pdf"] if shutil.which("quarto") else ["html", "qmd"]
    simulated = SHAPES[shape](people)
    with TemporaryDirectory() as folder:
        study_file = simulated.save(Path(folder, "long.csv"))
        return time_python(simulated, study_file) | time_notebook(study_file) | time_commands(study_file, formats)


def load_libraries() -> None:
    """Run each analysis once, so that no import is counted later."""
    simulated = SHAPES["paper"](40)
    with TemporaryDirectory() as folder:
        time_python(simulated, simulated.save(Path(folder, "long.csv")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[40, 445, 4450, 44_500])
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=list(SHAPES))
    arguments = parser.parse_args()

    starts = {"--help": [RECSTUDY, "--help"], "import analysis": [sys.executable, "-c", "import analysis"]}
    show("Starting", [{name: command_seconds(command, repeats=5) for name, command in starts.items()}])
    load_libraries()
    for shape in arguments.shapes:
        table = pd.DataFrame({f"{people:,}": time_features(shape, people) for people in arguments.people})
        cells = table.map("{:.2f}".format, na_action="ignore").fillna("–")
        show(f"Shape: {shape}", cells.rename_axis("Seconds, by people").reset_index().to_dict("records"))


if __name__ == "__main__":
    main()
