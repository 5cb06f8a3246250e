"""Make the links that work in the repository work on the site too.

MkDocs knows only docs/. So each other file that a page links to gets a page under repository/, and each link is
pointed at the page of its target.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
_IN_THE_MENU = ["CONTRIBUTING.md", "CHANGELOG.md"]
_LINK = re.compile(r"\]\((?P<target>[^)#:\s]+)(?P<anchor>#[^)]*)?\)")


def _source(page: str) -> str:
    """The path in the repository that a page's links are relative to."""
    if page.startswith("notebooks/"):
        return page
    if page.startswith("repository/"):
        return page.removeprefix("repository/")
    return f"docs/{page}"


def _target(link: re.Match[str], page: str) -> str:
    """The path in the repository to which a link leads."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(_source(page)), link["target"]))


def _page_of(path: str) -> str:
    """The page that shows a file or folder of the repository."""
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    if path.endswith(".ipynb"):
        return path.removesuffix(".ipynb") + ".md"
    return f"repository/{path.removesuffix('.md').lstrip('.')}.md"


def _as_markdown(path: str) -> str:
    file = ROOT / path
    if file.suffix == ".md":
        return file.read_text("utf-8")
    if file.is_dir():
        return f"# {path}/\n\nThis is a folder of the repository. Open it in your copy.\n"
    return f"# {path}\n\n````{file.suffix.lstrip('.')}\n{file.read_text('utf-8')}````\n"


def _linked_from(file: File) -> list[str]:
    return [_target(link, file.src_uri) for link in _LINK.finditer(file.content_string)]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    wanted = [*_IN_THE_MENU, *(path for file in files.documentation_pages() for path in _linked_from(file))]
    while wanted:
        path = wanted.pop()
        if (ROOT / path).exists() and files.get_file_from_path(_page_of(path)) is None:
            file = File.generated(config, _page_of(path), content=_as_markdown(path))
            files.append(file)
            wanted += _linked_from(file)
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    here = page.file.src_uri

    def on_the_site(link: re.Match[str]) -> str:
        path = _target(link, here)
        if not (ROOT / path).exists():
            return link[0]  # it is a notebook's picture, or a fault for MkDocs to report
        return f"]({posixpath.relpath(_page_of(path), posixpath.dirname(here) or '.')}{link['anchor'] or ''})"

    return _LINK.sub(on_the_site, markdown)
