"""Run each notebook, and add it to the site as a page with its outputs."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbclient import NotebookClient
from nbconvert import MarkdownExporter

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def _page_of(notebook: Path) -> str:
    return f"notebooks/{notebook.stem}.md"


def _run(notebook: nbformat.NotebookNode) -> None:
    """Run it beside copies of the simulated examples, so that it reads and writes none of the user's files."""
    with TemporaryDirectory() as scratch:
        for example in (ROOT / "data" / "raw").glob("example*"):
            shutil.copytree(example, scratch / example.relative_to(ROOT))
        folder = Path(scratch, "notebooks")
        folder.mkdir()
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()


def on_config(config: MkDocsConfig) -> None:
    (section,) = [entry for entry in config.nav if "Notebooks" in entry]
    section["Notebooks"] = [_page_of(path) for path in NOTEBOOKS]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path in NOTEBOOKS:
        notebook = nbformat.read(path, as_version=4)
        if config.extra["run_notebooks"]:
            _run(notebook)
        markdown, resources = MarkdownExporter().from_notebook_node(notebook, {"unique_key": path.stem})
        files.append(File.generated(config, _page_of(path), content=markdown))
        for name, picture in resources["outputs"].items():
            files.append(File.generated(config, f"notebooks/{name}", content=picture))
    return files
