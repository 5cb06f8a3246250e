"""What a study's analyses claim, read from the public tables."""

from collections.abc import Callable
from dataclasses import dataclass

import analysis
from analysis import Study
from analysis.stats.analyses.advice import advise
from calibration import results


@dataclass(frozen=True)
class Claim:
    name: str
    made: Callable[[Study], bool]  # false in a study without the effect
    found: Callable[[Study], bool] | None = None  # what counts in a study with it, where that is more specific


def _pair(study):
    return (results.contrasts(study).table["p"] < 0.05).any()


def _ordinal_pair(study):
    return (analysis.ordinal(study).table["p"] < 0.05).any()


def _correlation(kind):
    return lambda study: (
        results.correlations(study).table.query("kind == @kind", local_dict={"kind": kind})["claimed"].any()
    )


def _path(study):
    table = results.paths(study).table
    return table["claimed"][table["rhs"] == "x"].any()


def _category(study):
    table = results.paths(study).table
    return (table["p"][(table["op"] == "~") & table["rhs"].str.startswith("group")] < 0.05).any()


def _perceived(study):
    return analysis.perception(study).table.query("kind == 'within'")["claimed"].any()


def _shapes(study):
    return results.quadratic(study).table.set_index("x")["shape"]


def _flags(study):
    return results.impact(study).table.set_index("feature")["above_noise"]


def _standings(study):
    """A standing rests on the contrasts alone, so the advice is made without preferred levels and peaks."""
    advice = advise(study, results.contrasts(study), preferred=None, turning=frozenset())
    return advice.table.set_index(["condition", "measure"])["standing"]


def _promise(study):
    return analysis.power(pilot=study, people=135, runs=40, jobs=1).table["power"][0] >= 0.8


# A sentence also needs the omnibus test, so Tukey's p alone is the stricter check.
PAIR = Claim("Tukey's p of a pair", _pair)
ORDINAL_PAIR = Claim("the same, ordinal", _ordinal_pair)
SENTENCE = Claim("a pair differs", lambda study: results.contrasts(study).table["claimed"].any())
WITHIN = Claim("correlation within people", _correlation("within"))
ADJUSTED = Claim("adjusted correlation", _correlation("adjusted"))
PATH = Claim("a path", _path)
CATEGORY = Claim("a path from a category", _category)
PERCEIVED = Claim("computed goes with rated", _perceived)
TURN = Claim(
    "a peak or trough",
    lambda study: _shapes(study).isin(["peak", "trough"]).any(),
    lambda study: _shapes(study)["x"] == "peak",
)
CURVE = Claim("a curve", lambda study: (_shapes(study) != "").any())
FEATURE = Claim("a feature predicts", lambda study: _flags(study).drop("x").any(), lambda study: _flags(study)["x"])
STANDING = Claim(
    "strong or weak",
    lambda study: (_standings(study) != "").any(),
    lambda study: _standings(study)["A", "a"] == "weak",
)
MISFIT = Claim("the model misses the limits", lambda study: bool(results.paths(study).missed_limits))
PROMISE = Claim("135 people have 80% power", _promise)
