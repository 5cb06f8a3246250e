"""The package as a whole: its public names keep their types, and its dependencies are declared."""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

import pytest
from helpers import ROOT

import analysis

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# Dependencies that are used without an import statement of ours.
NAMED_TO_PANDAS = {"xlsxwriter"}
# An extra that is not installed does not say which module it brings.
OF_EXTRAS = {"torch": ["torch"], "sentence_transformers": ["sentence-transformers"]}


def normal(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-").removesuffix("-cpu")


@cache
def imported_distributions():
    modules = set()
    for path in (ROOT / "analysis").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                modules |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.split(".")[0])
    providers = OF_EXTRAS | packages_distributions()
    return {normal(providers[module][0]) for module in modules - {"analysis", *sys.stdlib_module_names}}


def test_each_library_that_is_imported_is_declared():
    extras = [name for extra, names in PROJECT["optional-dependencies"].items() if extra != "dev" for name in names]
    assert imported_distributions() - set(map(normal, [*PROJECT["dependencies"], *extras])) == set()


def test_each_declared_library_is_used():
    assert set(map(normal, PROJECT["dependencies"])) - imported_distributions() == NAMED_TO_PANDAS


@pytest.mark.parametrize("name", analysis.__all__)
def test_each_public_name_loads(name):
    assert getattr(analysis, name).__name__ == name


def test_importing_the_package_loads_no_numerical_library():
    code = "import sys, analysis; print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_mypy_catches_a_misspelt_field(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import analysis\nresult = analysis.contrasts(analysis.example_study())\nresult.omnibs")
    # Without the libraries' own types, this takes seconds and not a minute.
    options = ["--follow-imports=silent", "--no-site-packages", f"--cache-dir={tmp_path}"]
    checked = subprocess.run([sys.executable, "-m", "mypy", *options, script], capture_output=True, text=True, cwd=ROOT)
    assert 'script.py:3: error: "Contrasts" has no attribute "omnibs"' in checked.stdout
