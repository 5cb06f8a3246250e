"""Put check.R together, with the files that it reads beside data.csv."""

from importlib.resources import files

import pandas as pd

from analysis.errors import listing
from analysis.report.sheets import csv_bytes
from analysis.sharing.agreement import MainResults
from analysis.sharing.rscript.comparisons import write_comparisons
from analysis.sharing.rscript.data import write_data
from analysis.sharing.rscript.draft import Draft
from analysis.sharing.rscript.paths import write_paths
from analysis.sharing.rscript.text import strings
from analysis.sharing.table import SharedTable
from analysis.study.model import Study

_NEVER_CHECKED = "Intervals, Holm's corrections, simple effects, and the analyses that are not named above"


def check_files(study: Study, table: SharedTable, results: MainResults) -> dict[str, bytes]:
    """`study` is the shared study as it was read back, and `results` are its results."""
    draft = Draft(study)
    write_data(draft, table, results.descriptives)
    if results.contrasts:
        write_comparisons(draft, results.contrasts, results.hypotheses)
    if results.paths:
        write_paths(draft, results.paths)
    for name in study.choices:
        draft.skip("The model of a choice, and hypotheses about it; only its answers are counted", name)
    for name, hypothesis in study.settings.hypotheses.items():
        if hypothesis.path:
            draft.skip("The p of a hypothesis about a path; its estimate is among the paths", name)
    draft.skip(_NEVER_CHECKED)
    sentences = [
        f"{what} ({listing(names, 20)})." if names else f"{what}." for what, names in draft.not_checked.items()
    ]
    draft.write("", f"finish(not_checked = {strings(sentences)})", "")

    written = {"results.csv": csv_bytes(pd.DataFrame(draft.expected))}
    if draft.terms:
        terms = pd.DataFrame(draft.terms)
        written["terms.csv"] = csv_bytes(terms.reindex(range(terms.index.max() + 1)).assign(row=lambda t: t.index + 1))
    functions = files(__package__).joinpath("functions.R").read_text("ascii")
    return written | {"check.R": (functions + "\n".join(draft.lines)).encode("ascii")}
