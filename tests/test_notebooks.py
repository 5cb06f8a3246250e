"""Every notebook is stored without outputs, explains its results, and runs without warnings."""

import shutil

import nbformat
import pytest
from helpers import ROOT
from nbclient import NotebookClient

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@each_notebook
def test_it_is_stored_without_outputs(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


@each_notebook
def test_no_heading_goes_without_an_explanation(path):
    texts = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"]
    assert [text for text in texts if text.splitlines()[-1].startswith("#")] == []


@each_notebook
def test_it_runs_and_shows_figures(path, tmp_path):
    for example in ("example", "example-factorial"):
        shutil.copytree(ROOT / "data" / "raw" / example, tmp_path / "data" / "raw" / example)
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "notebooks"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in str(output.get("data")) for output in outputs) >= 2
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []
