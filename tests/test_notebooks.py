"""Every notebook runs, and shows figures."""

import shutil

import nbformat
import pytest
from helpers import ROOT
from nbclient import NotebookClient


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path, tmp_path):
    for example in ("example", "example-factorial"):
        shutil.copytree(ROOT / "data" / "raw" / example, tmp_path / "data" / "raw" / example)
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "notebooks"}}).execute()
    shown = [str(output.get("data")) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output for output in shown) >= 2
