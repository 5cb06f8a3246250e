"""What was read, who was left out and what the design allows. `recstudy check` prints the same section."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.errors import count
from analysis.report.document import Block, Figure, Section
from analysis.report.wording import bullets, column, names, prose, show_table, whole
from analysis.stats.analyses.design import design
from analysis.study.model import Study


def _flow(study: Study) -> pd.DataFrame:
    audit, people = study.audit, len(study.participants)
    steps = [(f"Left out: {out.rule}", out.rows, out.people) for out in audit.left_out]
    read = ("Read", audit.rows_read, people + sum(out.people for out in audit.left_out))
    return pd.DataFrame([read, *steps, ("Analysed", audit.rows_analysed, people)], columns=["step", "rows", "people"])


def _variables(study: Study) -> pd.DataFrame:
    kinds = {"measure": study.measures, "preference": study.preference_variables, "feature": study.features}
    rows = []
    for kind, variables in kinds.items():
        for name, variable in variables.items():
            turned, gaps = sum(item.reversed for item in variable.items), int(np.isnan(variable.values).sum())
            about = [
                f"{variable.scale}" if variable.scale else "",
                count(len(variable.levels), "category", "categories") if variable.levels else "",
                f"mean of {len(variable.items)} items" if len(variable.items) > 1 else "",
                "reversed" if variable.reversed else f"{turned} reversed" if turned else "",
            ]
            unit = "person" if variable.per_person else "rating"
            rows.append((name, kind, unit, ", ".join(filter(None, about)), len(variable.values) - gaps, gaps))
    return pd.DataFrame(rows, columns=["variable", "kind", "unit", "scoring", "answers", "gaps"])


def data_section(study: Study, not_analysed: Sequence[str] = ()) -> Section:
    audit, checked, flow, variables = study.audit, design(study), _flow(study), _variables(study)
    people, ratings = count(len(study.participants), "person", "people"), count(len(study.person), "rating")
    compared = len(study.conditions) > 1
    of = f" of {len(study.conditions)} conditions ({names(study.conditions, 30)})" if compared else ""
    among = "In this simulated study" if study.settings.simulated else "In all"
    design_was = f"The design was {study.design}." if compared else f"There was {study.design}."
    sample = f"{among}, {people} gave {ratings}{of} on {count(len(study.measures), 'measure')}."
    blocks: list[Block] = [
        prose(sample, design_was, f"The layout of the responses was {audit.layout}."),
        *bullets(f"{source.name}: {count(source.rows, 'row')} ({source.form})" for source in audit.sources),
        show_table(
            "audit",
            flow,
            "From the rows that were read to those that were analysed.",
            {"Step": "step"},
            {"Rows": column("rows", whole), "People": column("people", whole)},
            "A row is counted under the first rule that removed it." if audit.left_out else "",
        ),
        show_table(
            "variables",
            variables,
            "The variables, with their answers and gaps.",
            {"Variable": "variable", "Kind": "kind", "One per": "unit", "Scoring": "scoring"},
            {"Answers": column("answers", whole), "Gaps": column("gaps", whole)},
            "A gap costs a row only in the analyses that use that variable.",
        ),
        *bullets(audit.guesses, "Guessed, because there is no study file"),
        *bullets(audit.notes, "Worth a look"),
        *bullets(audit.candidates, "Kept, but could be left out under [exclude]"),
        *bullets(checked.notes, "What the design allows"),
    ]
    if compared and study.repeated and checked.overlap["people"].nunique() > 1:
        caption = "People who rated both conditions of a pair. The diagonal has each condition's people."
        blocks.append(Figure("design", caption, "A matrix of counts of people, by pair of conditions.", checked.plot))
    blocks += bullets(not_analysed, "What was left out")
    dropped = [f"{out.rule} ({count(out.rows, 'row')})" for out in audit.left_out if out.rows]
    method = f"{sample} {design_was}" + (f" We left out: {'; '.join(dropped)}." if dropped else "")
    data = {"audit": flow, "variables": variables, "design": checked.table, "overlap": checked.overlap}
    return Section("data", "The data", blocks, data, method, not_analysed)
