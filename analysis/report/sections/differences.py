"""Differences between conditions or levels, in words that fit the measure."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.report.glossary import Glossary
from analysis.report.wording import decimals, fitting, interval, name, names, number, row_decimals
from analysis.stats.analyses.pair_claims import wins

FIXED_ORDER = (
    "Some conditions were always, or almost always, shown in the same position, so a difference between them may be "
    "an effect of the order."
)
_RATIOS = {
    "binary": "the odds were {ratio} times as high for {higher} as for {lower}",
    "count": "{higher} had {ratio} times as many as {lower}",
    "duration": "{higher} took {ratio} times as long as {lower}",
}


def ratio(log_ratio: float) -> str:
    value = np.exp(min(log_ratio, 700))  # beyond that, exp overflows
    return number(value, decimals(value))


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


def rankings(won: pd.DataFrame, words: Glossary) -> list[str]:
    """One measure's claimed pairs, leaders first, as in "A and B were rated above C"."""
    below: dict[str, list[str]] = {}
    for higher, lower in zip(won["higher"], won["lower"], strict=True):
        below.setdefault(higher, []).append(lower)
    above: dict[tuple[str, ...], list[str]] = {}
    for higher, beaten in sorted(below.items(), key=lambda pair: -len(pair[1])):
        above.setdefault(tuple(beaten), []).append(higher)
    measure = won["measure"].iloc[0]
    return [words.exceeded(measure, names(top, 5), names(low, 5), plural=len(top) > 1) for low, top in above.items()]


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
