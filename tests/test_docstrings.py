"""The public API's docstrings are true: their examples run, and their parameters and columns are the real ones."""

import dataclasses
import doctest
import inspect
import re
import sys
from functools import cached_property

import pandas as pd
import pytest

import analysis
from analysis.stats.result import Result
from analysis.study.model.audit import Audit

# The columns of these depend on the data or on the metrics that were asked for.
FREE_COLUMNS = {"Impact.features", "Impact.shap_values", "Offline.users", "Offline.epochs"}


def returned_class(function):
    """The package's own class that a function returns, or None."""
    annotation = inspect.signature(function).return_annotation
    if isinstance(annotation, str):
        annotation = vars(sys.modules[function.__module__]).get(annotation)
    return annotation if getattr(annotation, "__module__", "").startswith("analysis.") else None


def public_members(cls):
    """The methods and properties that the package's own code gives a class."""
    members = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("analysis."):
            members |= {name: member for name, member in vars(base).items() if not name.startswith("_")}
    return members


NAMED = {name: getattr(analysis, name) for name in analysis.__all__}
FUNCTIONS = {name: value for name, value in NAMED.items() if inspect.isfunction(value)}
FUNCTIONS["Study.from_frame"] = analysis.Study.from_frame
CLASSES = {cls.__name__: cls for cls in [*map(returned_class, FUNCTIONS.values()), Audit] if cls}
METHODS = {
    f"{cls.__name__}.{name}": member
    for cls in CLASSES.values()
    for name, member in public_members(cls).items()
    if inspect.isfunction(member)
}
WITH_EXAMPLES = NAMED | FUNCTIONS | {"Audit": Audit}


def each(things):
    return pytest.mark.parametrize("name", things)


def section(documented, heading):
    """The text under a numpydoc heading, or nothing."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(documented.__doc__ or ""), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(heading, "")


def entries(text):
    """Each name in a section such as Parameters, with its description. An entry may have several names."""
    descriptions = {}
    for entry in filter(None, re.split(r"^(?=\S)", text, flags=re.MULTILINE)):
        head, _, description = entry.partition("\n")
        for name in head.partition(" :")[0].split(", "):
            descriptions[name.lstrip("*")] = description
    return descriptions


def listed_columns(description):
    """Columns are documented in bullets of the form "- `a`, `b`: what they hold"."""
    openings = re.findall(r"^ *- ((?:`\w+`,?\s*)+):", description, flags=re.MULTILINE)
    return sorted(name for opening in openings for name in re.findall(r"\w+", opening))


def attributes(cls):
    return {name: text for base in cls.__mro__[::-1] for name, text in entries(section(base, "Attributes")).items()}


def tables_of(result):
    """Each data frame that a result offers, with its documentation."""
    cls = type(result)
    descriptions = attributes(cls)
    for name, member in public_members(cls).items():
        if isinstance(member, property | cached_property):
            descriptions[name] = member.__doc__
    for name, description in descriptions.items():
        title = f"{cls.__name__}.{name}"
        if title not in FREE_COLUMNS and isinstance(getattr(result, name), pd.DataFrame):
            yield title, getattr(result, name), description


def run_example(name):
    """Run a docstring's example, and return its variables."""
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(WITH_EXAMPLES[name]), {}, name, None, 0)
    assert example.examples
    failures = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    with pd.option_context("display.width", 120, "display.max_columns", 20):
        runner.run(example, out=failures.append, clear_globs=False)
    if failures:
        pytest.fail("".join(failures), pytrace=False)
    return example.globs


@each(WITH_EXAMPLES)
def test_example_runs_and_gives_the_documented_columns(name, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name != "example_study":
        monkeypatch.setattr(analysis, "example_study", lambda: example)  # so that it is loaded only once
    variables = run_example(name)

    tables = []
    cls = returned_class(FUNCTIONS[name]) if name in FUNCTIONS else None
    if cls and cls is not analysis.Study:
        tables += tables_of(variables["result"])
    elif isinstance(variables.get("result"), pd.DataFrame):
        tables.append((name, variables["result"], section(FUNCTIONS[name], "Returns")))
    documented = {title: listed_columns(description) for title, _, description in tables}
    assert documented == {title: sorted(table.columns) for title, table, _ in tables}


@each(FUNCTIONS | METHODS)
def test_exactly_the_parameters_are_documented(name):
    function = (FUNCTIONS | METHODS)[name]
    parameters = [parameter for parameter in inspect.signature(function).parameters if parameter != "self"]
    documented = entries(section(function, "Parameters"))
    assert sorted(parameter for parameter, text in documented.items() if text.strip()) == sorted(parameters)


@each(FUNCTIONS)
def test_what_is_returned_is_documented(name):
    assert section(FUNCTIONS[name], "Returns")


@each(CLASSES)
def test_each_field_is_documented(name):
    fields = {field.name for field in dataclasses.fields(CLASSES[name]) if not field.name.startswith("_")}
    assert fields - set(attributes(CLASSES[name])) == set()


@each([name for name in METHODS if issubclass(CLASSES[name.partition(".")[0]], Result)])
def test_an_example_calls_each_method_of_a_result(name):
    cls, method = name.split(".")
    makers = [function for function in FUNCTIONS.values() if returned_class(function) is CLASSES[cls]]
    assert any(f".{method}(" in section(function, "Examples") for function in makers)
