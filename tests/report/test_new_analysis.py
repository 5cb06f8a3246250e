"""docs/architecture.md says that a new analysis takes a result, a figure, a section and one line. This tries it."""

from dataclasses import dataclass

from helpers import frame, run, study_file

from analysis.figures.frame import Row, make_frame
from analysis.report.analyses import ANALYSES
from analysis.report.citations import cite
from analysis.report.document import Figure, Section
from analysis.report.wording import column, prose, show_table
from analysis.stats.result import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Medians(Result):
    def plot(self, *, ax=None):
        return draw_medians(self.table, ax)


def medians(study):
    return Medians(table=study.table.groupby("condition", observed=True)["trust"].median().reset_index())


def draw_medians(table, ax):
    panels = make_frame(ax, 40, [Row(1, 12, 3)])
    panels.ax.barh(table["condition"], table["trust"])
    return panels.finish()


def medians_section(result):
    blocks = [
        prose(cite("These are the medians.", "figure:medians", "table:medians")),
        Figure("medians", "Median trust.", "", result.plot),
        show_table("medians", result.table, "Median trust.", {"Condition": "condition"}, {"Median": column("trust")}),
    ]
    return Section("medians", "Medians", blocks, {"medians": result.table})


def test_the_command_names_a_listed_analysis(monkeypatch):
    monkeypatch.setitem(ANALYSES, "medians", lambda run: medians_section(run.result(medians)))
    assert "medians" in run("report", "--only", "list").out.splitlines()


def test_a_listed_analysis_reaches_the_command_the_page_and_the_folder(tmp_path, monkeypatch):
    monkeypatch.setitem(ANALYSES, "medians", lambda run: medians_section(run.result(medians)))
    study = study_file(tmp_path, frame())
    out = tmp_path / "out"
    assert run("report", study, "--out", out, "--only", "medians").status == 0
    assert "These are the medians (<a" in (out / "report.html").read_text("utf-8")
    assert {path.name for path in out.rglob("medians.*")} == {"medians.csv", "medians.tex", "medians.png"}
