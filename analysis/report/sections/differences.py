"""Differences between conditions or levels, in words that fit the measure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.report.glossary import Glossary
from analysis.report.wording import NOTHING, decimals, fitting, interval, name, names, number, row_decimals, series
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.pair_claims import wins

FIXED_ORDER = (
    "Some conditions were always, or almost always, shown in the same position, so a difference between them may be "
    "an effect of the order."
)
_LARGEST_RATIO = 1_000_000
_RATIOS = {
    "binary": "the odds were {ratio} times as high for {higher} as for {lower}",
    "count": "{higher} had {ratio} times as many as {lower}",
    "duration": "{higher} took {ratio} times as long as {lower}",
}


def ratio(log_ratio: float) -> str:
    """With few degrees of freedom a limit can have dozens of digits, so the extremes are only bounded."""
    if log_ratio > np.log(_LARGEST_RATIO):
        return f"> {_LARGEST_RATIO:,}"
    if log_ratio < -np.log(_LARGEST_RATIO):
        return f"< {1 / _LARGEST_RATIO:f}"
    value = np.exp(log_ratio)
    return number(value, decimals(value))


def higher_over_lower(row: Any) -> str:
    """A pair's ratio as the sentences give it, with the higher side on top, as in "B/A = 1.44"."""
    if not np.isfinite(row.estimate):
        return NOTHING
    sides = "A/B" if row.estimate > 0 else "B/A"
    return f"{sides} = {ratio(abs(row.estimate))}"


def higher_over_lower_interval(row: Any) -> str:
    if row.estimate > 0 or not np.isfinite(row.ci_low):
        return interval(row, ratio)
    return f"[{ratio(-row.ci_high)}, {ratio(-row.ci_low)}]"


def on_log_scale(measure: str, words: Glossary) -> bool:
    return words.measures[measure].kind in _RATIOS


def by_how_much(row: Any, words: Glossary) -> str:
    """A row of `turned` as a clause with its interval, as in "A took 1.40 times as long as B (95% CI [...])"."""
    higher = name(row.higher)
    lower = name(row.lower)
    if on_log_scale(row.measure, words):
        clause = _RATIOS[words.measures[row.measure].kind].format(ratio=ratio(row.estimate), higher=higher, lower=lower)
        return f"{clause} (95% CI {interval(row, ratio)})"
    amount = words.amount(row.measure, row.estimate, row_decimals(row))
    return f"{words.exceeded(row.measure, higher, lower)} by {amount} (95% CI {interval(row)})"


class _Ranking(NamedTuple):
    """Each of `higher` is claimed to lie above each of `lower`."""

    higher: Sequence[str]
    lower: Sequence[str]


def _rankings(won: pd.DataFrame) -> list[_Ranking]:
    """Conditions that lie above the same ones share a ranking. Those that lie above the most come first."""
    below: dict[str, list[str]] = {}
    for higher, lower in zip(won["higher"], won["lower"], strict=True):
        below.setdefault(higher, []).append(lower)
    above: dict[tuple[str, ...], list[str]] = {}
    for higher in sorted(below, key=lambda condition: -len(below[condition])):
        above.setdefault(tuple(below[higher]), []).append(higher)
    return [_Ranking(leaders, beaten) for beaten, leaders in above.items()]


def _ranking_in_words(ranking: _Ranking, measure: str, words: Glossary) -> str:
    return words.exceeded(measure, names(ranking.higher, 5), names(ranking.lower, 5), plural=len(ranking.higher) > 1)


def rankings(won: pd.DataFrame, words: Glossary) -> list[str]:
    """One measure's claimed pairs, leaders first, as in "A and B were rated above C"."""
    return [_ranking_in_words(ranking, won["measure"].iloc[0], words) for ranking in _rankings(won)]


def leaders_with_size(won: pd.DataFrame, words: Glossary) -> str:
    """One measure's first ranking with its size, as in "A and B were rated above C by up to 0.52 points (...)"."""
    leading = _rankings(won)[0]
    pairs = won[won["higher"].isin(leading.higher)]
    largest = next(pairs.nlargest(1, "estimate").itertuples())
    if len(pairs) == 1:
        return by_how_much(largest, words)
    clause = _ranking_in_words(leading, largest.measure, words)
    if on_log_scale(largest.measure, words):
        what = "an odds ratio" if words.measures[largest.measure].kind == "binary" else "a ratio"
        return f"{clause}, with {what} of up to {ratio(largest.estimate)} (95% CI {interval(largest, ratio)})"
    amount = words.amount(largest.measure, largest.estimate, row_decimals(largest))
    return f"{clause} by up to {amount} (95% CI {interval(largest)})"


def leading_differences(pairs: pd.DataFrame, words: Glossary) -> str:
    """Who leads on the first few measures, for a reader who cannot see the figure."""
    by_measure = list(wins(pairs).groupby("measure", sort=False))[:4]
    return " ".join(f"{words.on(measure)}, {rankings(won, words)[0]}." for measure, won in by_measure)


def described(won: pd.DataFrame, words: Glossary, most: int = 3) -> str:
    """One measure's claimed pairs as a clause that ends in a size.

    A pair that is not claimed may lie further apart, so the clause says which one it means.
    """
    largest = by_how_much(next(won.nlargest(1, "estimate").itertuples()), words)
    if len(won) == 1:
        return largest
    order = rankings(won, words)
    shown = order[: fitting(order, most, 100)]
    if len(shown) < len(order):
        shown.append(f"in all, {len(won):,} pairs differed")
    return f"{'; '.join(shown)}. In the largest of these differences, {largest}"


def note_on_extremes(measure: str, compared: Contrasts, words: Glossary) -> str:
    """Why a rate of 100% is shown as less, or a rate or count of 0 as more. It is empty where there is none."""
    means = compared.means[compared.means["measure"] == measure]
    extreme = means[means["condition"].isin(compared.at_extreme.get(measure, ()))]
    if extreme.empty:
        return ""
    if words.measures[measure].kind == "binary":
        observed = pd.Series(np.where(extreme["mean"] > 0.5, "100%", "0%"), extreme.index)
        statistic = "rate"
    else:
        observed = pd.Series("0", extreme.index)
        statistic = "mean"
    values = series(f"{value} for {names(own['condition'])}" for value, own in extreme.groupby(observed, sort=False))
    return (
        f"The observed {statistic} of {words.name(measure)} was {values}. To keep ratios finite, the model adds half "
        "a person with another answer there, so its estimates are only a rough guide."
    )
