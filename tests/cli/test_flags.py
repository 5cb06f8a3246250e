"""Errors name an argument in Python, and its flag on the command line."""

import ast
import re

import pytest
from helpers import ROOT, run

import analysis
from analysis.cli.options import with_flags
from analysis.cli.study import report


def texts(path):
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def test_only_the_command_line_names_flags():
    """A flag without a sentence around it is an argument to another program, such as Quarto."""
    modules = [path for path in (ROOT / "analysis").rglob("*.py") if path.parent.name != "cli"]
    modules = [path for path in modules if "--" in path.read_text("utf-8")]
    sentences = [text for path in modules for text in texts(path) if " " in text]
    assert [text for text in sentences if re.search(r"(?<![\w(!-])--[a-z]{2}", text)] == []


@pytest.fixture
def taken(tmp_path):
    """A folder in which a report would replace someone else's file."""
    (tmp_path / "report.html").write_text("mine")
    return tmp_path


def test_python_names_the_argument(example, taken):
    with pytest.raises(analysis.InputError, match="another folder with `out`"):
        analysis.write_report(example, taken, only=["reliability"], jobs=1)


def test_the_command_names_the_flag(taken):
    assert "another folder with --out" in run("report", "--out", taken, "--only", "reliability", "--jobs", 1).err


def test_users_text_and_study_file_keys_are_left_alone():
    message = '"what `out` means" is no column. Name it under `position`, or set `seed`.'
    assert with_flags(message, report) == '"what `out` means" is no column. Name it under `position`, or set --seed.'
