"""Which relations between measures are curved."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.errors import count
from analysis.figures.measures import goal_rows_first
from analysis.report.citations import cite
from analysis.report.document import Figure, Section, italic
from analysis.report.glossary import Glossary, glossary
from analysis.report.order import goal_key_first
from analysis.report.wording import P_HOLM, bullets, column, interval, number, p_value, prose, show_table
from analysis.stats.analyses.quadratic import Quadratic, can_bend
from analysis.study.model import Study

_MOST_CURVES = 8  # that are listed
_ONLY_TURNS = (
    "With a binary measure, a count or a duration, only a peak or trough counts, since a mere bend depends on "
    "whether one looks at the values or at their logarithm."
)
_B2 = italic("b") + "2"


def _three_digits(value: float) -> str:
    return number(value, 3)


def curve(row: Any, words: Glossary) -> str:
    x = words.name(row.x)
    y = words.name(row.y)
    if row.shape == "curved":
        return f"{y} bends {'downwards' if row.b2 < 0 else 'upwards'} over {x}"
    if words.measures[row.y].kind == "binary":
        y = f"the rate of {y}"
    predictor = words.measures[row.x]
    digits = 1
    if predictor.kind != "rating" and row.turning_point:  # two significant digits, whatever the unit
        digits = int(np.clip(1 - np.floor(np.log10(abs(row.turning_point))), 0, 6))
    place = f"{number(row.turning_point, digits)} {predictor.unit}".rstrip()
    return f"{y} is {'highest' if row.shape == 'peak' else 'lowest'} where {x} is near {place}"


def quadratic_section(result: Quadratic, study: Study) -> Section:
    words = glossary(study)
    table = result.table
    curved = table[table["shape"] != ""].sort_values("p_curved")
    pairs = count(len(table), "ordered pair")
    only_turns = not all(can_bend(words.measures[row.x], words.measures[row.y]) for row in table.itertuples())
    equal = "the condition and the stimulus" if study.stimulus else "the condition"
    verdict = f"There was no evidence of {'such a shape' if only_turns else 'a curve'} in any of the {pairs}"
    if len(curved):
        verdict = f"Of {pairs}, {count(len(curved), 'was', 'were')} curved"
    values = {
        **{italic("b") + str(power): column(f"b{power}", _three_digits) for power in range(3)},
        f"95% CI of {_B2}": lambda row: interval(row, _three_digits),
        P_HOLM: column("p_holm", p_value),
        "Shape": lambda row: row.shape or "–",
    }
    note = (
        "The outcome is b0 + b1 x + b2 x², where x is the predictor. Errors are clustered by person. A significant "
        "b2 without a shape may come from the end of a scale or from differences between conditions"
        f"{' or stimuli' if study.stimulus else ''}."
    )
    if table[["x_offset", "y_offset"]].notna().any(axis=None):
        note += " A count or duration enters as ln(value + offset); quadratic.csv has the offsets."
    curves = [
        f"In the fitted parabola, {curve(row, words)} "
        f"({_B2} = {_three_digits(row.b2)}, 95% CI {interval(row, _three_digits)})."
        for row in curved[:_MOST_CURVES].itertuples()
    ]
    blocks = [
        prose(
            "More of a quality need not always go with more of another. A relation counts as curved only if the "
            f"curve remains in an ordered model, which the ends of the scales cannot bend, with {equal} held "
            "equal. A peak or trough is named only if the answers rise on one side of it and fall on the other.",
            _ONLY_TURNS if only_turns else "",
            cite(f"{verdict} after Holm's correction.", "figure:quadratic", "table:quadratic"),
            f"The clearest {_MOST_CURVES} follow." if len(curved) > _MOST_CURVES else "",
            *result.notes,
        ),
        *bullets(curves, see=["table:quadratic"]),
        Figure(
            "quadratic",
            "A parabola for every ordered pair of measures, with its 95% band."
            + (" The bands are for these stimuli only." if study.stimulus else ""),
            " ".join([f"{verdict}.", *curves[:2]]),
            replace(result, axes=goal_key_first(result.axes, study.goal)).plot,
        ),
        show_table(
            "quadratic",
            goal_rows_first(table, study.goal),
            "Coefficients of the parabolas.",
            {"Predictor": column("x", words.label), "Outcome": column("y", words.label)},
            values,
            note,
        ),
    ]
    method = (
        "Quadratic regressions were tested with CR2 errors clustered by person and the degrees of freedom of "
        "Bell and McCaffrey (2002). A curve also had to show in ordered probit models, and a turn in the two-lines "
        "test (Simonsohn, 2018)."
    )
    left_out = [f"quadratic: {reason}" for reason in result.left_out]
    return Section("quadratic", "Curves", blocks, {"quadratic": table}, method, left_out)
