"""The ordinal model, and where it disagrees with the linear one."""

from typing import Any

import numpy as np

from analysis.errors import count
from analysis.figures.measures import goal_rows_first
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Section, italic
from analysis.report.glossary import glossary
from analysis.report.sections.differences import leading_differences
from analysis.report.wording import P, bullets, column, interval, name, p_value, prose, show_table
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.ordinal import Ordinal, agreement
from analysis.study.model import Study

_MOST_DISAGREEMENTS = 8  # that are listed
_PAIR = {"Measure": "measure", "A": "a", "B": "b"}


def _disagreement(row: Any) -> str:
    if row.claimed_linear and row.claimed_ordinal:
        verdict = "the two find opposite differences"
    else:
        verdict = f"only the {'linear' if row.claimed_linear else 'ordinal'} model finds a difference"
    return f"{name(row.a)} against {name(row.b)} on {name(row.measure)}: {verdict}."


def _agreement_blocks(result: Ordinal, linear: Contrasts) -> list[Block]:
    both = agreement(linear.table, result.table)
    if both.empty:
        return []
    pairs = linear.table["measure"].isin(result.table["measure"]).sum()
    opening = "This model and the linear one"
    if len(both) < pairs:
        opening = f"Both models could test {len(both):,} of the {pairs:,} pairs. Among those, the two"
    disagreeing = both[~both["agree"]]
    if disagreeing.empty:
        return [prose(f"{opening} agree{' on every pair' if len(both) == pairs else ''}.")]
    sentence = f"{opening} disagree on {count(len(disagreeing), 'pair')}, which should be read with care"
    sentence += f". The first {_MOST_DISAGREEMENTS} are:" if len(disagreeing) > _MOST_DISAGREEMENTS else ":"
    return [
        prose(sentence),
        *bullets(map(_disagreement, disagreeing[:_MOST_DISAGREEMENTS].itertuples()), see=["table:ordinal"]),
    ]


def ordinal_section(result: Ordinal, linear: Contrasts | None, study: Study) -> Section:
    table = goal_rows_first(result.table, study.goal)
    mixed = table["participant_sd"].notna().any()
    model = "a cumulative-logit mixed model" if mixed else "a cumulative-logit model"
    verdict = f"Of {count(int(table['p'].count()), 'tested pair')}, {table['claimed'].sum():,} differed."
    values = {"Log odds": column("log_odds"), italic("SE"): column("se"), "95% CI": interval, P: column("p", p_value)}
    note = f"Positive log odds mean higher answers for A than for B. Intervals and {P} have Tukey's adjustment."
    pairs = table.assign(estimate=table["log_odds"], d=np.nan, ratio=np.nan)  # as the linear model has them
    blocks: list[Block] = [
        prose(
            f"A scale's points need not be evenly spaced, so single items were also compared by {model}, with robust "
            "errors. Pairs have Tukey's adjustment, and the same correction for the number of measures.",
            cite(verdict, "figure:ordinal", "table:ordinal"),
        ),
        *(_agreement_blocks(result, linear) if linear else []),
        *map(prose, result.notes),
        Figure(
            "ordinal",
            "Differences between conditions in the ordinal model. A filled dot marks a pair that differs.",
            f"{verdict} {leading_differences(pairs, glossary(study))}".strip(),
            result.plot,
        ),
        show_table("ordinal", table, "Pairs of conditions in the ordinal model.", _PAIR, values, note),
    ]
    sandwich = "a sandwich by person and by stimulus" if study.stimulus else "a sandwich by person"
    fitted = ", fitted by adaptive Gauss-Hermite quadrature" if mixed else ""
    method = f"Single items were also compared by {model} (McCullagh, 1980){fitted}, with {sandwich}."
    # What the linear model leaves out too is listed once, under its name.
    listed = linear.left_out if linear else ()
    left_out = [f"ordinal: {reason}" for reason in result.left_out if reason not in listed]
    data = {"ordinal": result.table, "ordinal_omnibus": result.omnibus}
    return Section("ordinal", "The ordinal model", blocks, data, method, left_out)
