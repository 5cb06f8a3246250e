"""What many tests share: small studies, files on disk and comparisons of tables."""

import io
import os
import shutil
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.cli import application, run_application
from analysis.planning.simulate import simulate_study

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared data folder is absent")


def needs(name):
    """A program or a package of an extra. CI has them all, so there its absence is a failure."""
    present = shutil.which(name) or find_spec(name) or os.environ.get("RECSTUDY_ALL_TESTS")
    return pytest.mark.skipif(not present, reason=f"{name} is not installed")


def frame(people=60, conditions="ABC", measures=("trust", "novelty", "satisfaction"), effect=0.4, **design):
    """Simulated answers in which each condition is `effect` above the one before."""
    steps = 3 + effect * (np.arange(len(conditions)) - (len(conditions) - 1) / 2)
    means = pd.DataFrame(dict.fromkeys(measures, steps), index=list(conditions))
    table = simulate_study(people, means, **{"correlation": 0.4, **design})
    return table.assign(participant=[f"who{number:04}x" for number in table["participant"]])


def study_of(table, **keys):
    measures = [name for name in table if name not in ("participant", "condition", "position")]
    usual = {"participant": "participant", "condition": "condition", "scale": (1, 5), "measures": measures}
    return analysis.Study.from_frame(table, **{k: v for k, v in (usual | keys).items() if v is not None})


def write(path, content, encoding="utf-8"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, float_format="%g")
    else:
        content = textwrap.dedent(content).removeprefix("\n")
    path.write_bytes(content.encode(encoding))
    return path


LONG = """
[responses]
file = "{file}"
participant = "participant"
condition = "condition"
scale = [1, 5]
{responses}
[measures]
{measures}
{more}
"""


def study_file(folder, responses=None, measures='trust = "trust"', more="", keys="", file="responses.csv", top=""):
    if responses is not None:
        write(folder / file, responses)
    text = LONG.format(file=file, responses=keys, measures=textwrap.dedent(measures), more=textwrap.dedent(more))
    return write(folder / "study.toml", top + text)


def load(folder, *args, **keys):
    return analysis.load_study(study_file(folder, *args, **keys))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def run(*arguments):
    """The command line, in this process. Any exception but an exit fails the test."""
    out = io.StringIO()
    err = io.StringIO()
    given = patch("sys.argv", ["recstudy", *map(str, arguments)])
    with given, redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        run_application(application())
    return Outcome(stop.value.code, out.getvalue(), err.getvalue())


def converse(responses, *replies):
    """Type exactly these replies into `recstudy init`. Returns the study, and what the terminal showed."""
    study_path = responses.with_suffix(".toml")
    with patch("builtins.input", side_effect=replies) as typed:
        done = run("init", responses, "--out", study_path, "--ask")
    assert done.status == 0, done.out
    assert typed.call_count == len(replies)
    return analysis.load_study(study_path), done.out


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_matches(ours, theirs, keys, **tolerances):
    """Every row of `theirs` is in `ours`, with each named column within its (absolute, relative) tolerance."""
    assert len(theirs)
    both = theirs.merge(ours, on=keys, how="left", suffixes=("_expected", ""), indicator=True, validate="m:1")
    assert (both["_merge"] == "both").all(), both[both["_merge"] != "both"]
    for column, (atol, rtol) in tolerances.items():
        known = both[both[f"{column}_expected"].notna()]
        expected = known[f"{column}_expected"]
        close = (known[column] - expected).abs() <= atol + rtol * expected.abs()
        assert close.all(), known.loc[~close, [*keys, column, f"{column}_expected"]].to_string()


def unordered(table, first, second, where=True):
    """With the two names in alphabetical order, for tables of symmetric quantities."""
    swap = (table[first] > table[second]) & where
    return table.assign(
        **{first: table[first].mask(swap, table[second]), second: table[second].mask(swap, table[first])}
    )


# The tolerances of docs/methods.md, each as (absolute, relative).
EXACT = (1e-6, 0)
MIXED = (1e-4, 1e-3)
DF = (0, 0.01)
P = (1e-3, 0.02)
PATH = (1e-3, 0)
ERROR = (1e-6, 0.02)


def assert_paths(result, expected, fit):
    def tidy(table):
        table = table.assign(rhs=table["rhs"].where(table["op"] != ":=", ""))
        return unordered(table, "lhs", "rhs", table["op"] == "~~")

    assert result.problem is None
    assert_matches(tidy(result.table), tidy(expected), ["lhs", "op", "rhs"], estimate=(1e-3, 1e-3), se=ERROR, std=PATH)
    loose = fit["index"].isin(["chisq_scaled", "p_scaled"])
    assert_matches(result.fit, fit[~loose], ["index"], value=(1e-3, 1e-3))
    assert_matches(result.fit, fit[loose], ["index"], value=(1e-3, 0.02))
