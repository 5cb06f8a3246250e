"""The part of the script that reads and scores the data, and checks the means."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from analysis.sharing.rscript.draft import Draft, Place, Tolerance
from analysis.sharing.rscript.text import call, number, string, strings
from analysis.sharing.table import SharedTable, scale_of
from analysis.stats.analyses.descriptives import Descriptives
from analysis.study.model import ALL, Scale, Study, Variable

_EXACT = Tolerance(1e-10, 1e-10)


def _name_columns(draft: Draft, table: SharedTable) -> dict[str, str]:
    """Each header's name in the script."""
    own = {table.participant: "participant", table.stimulus: "stimulus", table.position: "position"}
    if table.factors == ["condition"]:
        own["condition"] = "condition"
    names = {column.name: own.get(column.name) or draft.names.new(column.name) for column in table.columns}
    draft.factor = {factor: names[factor] for factor in table.factors}
    draft.column |= {feature: names[name] for name, feature in draft.study.features.items()}
    if draft.study.position:
        draft.column[draft.study.position] = "position"
    return names


def _read(draft: Draft, table: SharedTable, names: Mapping[str, str]) -> None:
    texts = [column for column in table.columns if column.is_text]
    numbers = [column for column in table.columns if not column.is_text]
    counted = [column for column in texts if column.role in ("choice", "feature")]
    draft.write("", "# Each column's name in this script, and its header in data.csv.")
    for kind, columns in (("texts", texts), ("numbers", numbers)):
        draft.write(call(f"{kind} <- c", [f"{names[column.name]} = {string(column.name)}" for column in columns]))
    draft.write("data <- read_data(texts, numbers)")

    draft.section("The columns of data.csv")
    some_texts = f"texts[{strings(names[column.name] for column in counted)}]" if counted else "NULL"
    draft.write(f"check_columns(data, {some_texts}, numbers)")
    for column in numbers:
        values = column.cells[~np.isnan(column.cells)]
        summary = {"n": len(values), "mean": values.mean() if len(values) else np.nan}
        size = np.abs(values).max(initial=1)
        draft.expect(Place("column", column.name), summary, Tolerance(0, min(1e-12 * size, 0.1)))
    for column in counted:
        for text, people in Counter(filter(None, column.cells)).items():
            draft.expect(Place("column", column.name, text), {"n": people}, _EXACT)


def _answer(draft: Draft, variable: Variable, name: str, scale: Scale | None, turned: str = "") -> str:
    """Name an item or a preference. If it is reversed, that goes into the column `turned`, by default a new one."""
    if variable.reversed and scale:
        turned = turned or draft.names.new(f"reversed_{name}")
        draft.write(f"data${turned} <- {number(scale.low + scale.high)} - data${name}")
        name = turned
    draft.column[variable] = name
    return name


def _score(draft: Draft, table: SharedTable, names: Mapping[str, str]) -> None:
    study = draft.study
    if table.scores:
        draft.write("", "# The scores are made from the items again.")
    for name, measure in study.measures.items():
        scale = scale_of(study, measure)
        score = names[table.scores[name]] if name in table.scores else ""
        columns = [names[header] for header in table.items[name]]
        if len(columns) == 1:
            draft.column[measure] = _answer(draft, measure.items[0], columns[0], scale, score)
            continue
        items = [_answer(draft, item, column, scale) for item, column in zip(measure.items, columns, strict=True)]
        arguments = [f"data[{strings(items)}]"]
        if scale:
            arguments.append(f"ends = c({number(scale.low)}, {number(scale.high)})")
        if measure.per_person:
            arguments.insert(0, "data$participant")
        draft.write(call(f"data${score} <- {'score_once' if measure.per_person else 'score'}", arguments))
        draft.column[measure] = score
    for name, variable in study.preference_variables.items():
        _answer(draft, variable, names[table.preferences[name]], variable.scale)


def groups_of_people(study: Study) -> tuple[str, ...]:
    """What stands for the condition where the rows are people."""
    return study.conditions if study.between_people else study.groups_between_people or (ALL,)


def _condition(draft: Draft, frame: str, factors: list[str], conditions: tuple[str, ...]) -> str:
    name = f"joined({frame}[{strings(draft.factor[factor] for factor in factors)}])" if factors else string(ALL)
    return call(f"{frame}$condition <- factor", [name, strings(conditions)])


def _split(draft: Draft, table: SharedTable) -> None:
    study = draft.study
    draft.write("", f"ratings <- head(data, {len(study.person)})" if table.has_other_rows else "ratings <- data")
    draft.write(_condition(draft, "ratings", table.factors, study.conditions))
    if any(variable.per_person for variable in study.variables.values()):
        between = table.factors if study.between_people else [one.name for one in study.factors if not one.within]
        draft.write("people <- per_person(data)", _condition(draft, "people", between, groups_of_people(study)))


def _means(draft: Draft, described: Descriptives) -> None:
    draft.section("Means")
    for name, measure in draft.study.measures.items():
        frame = "people" if measure.per_person else "ratings"
        draft.write(f"check_means({string(name)}, {frame}${draft.column[measure]}, {frame}$condition)")
    for row in described.table.itertuples():
        draft.expect(Place("mean", row.measure, row.condition), {"n": row.n, "mean": row.mean, "sd": row.sd}, _EXACT)


def write_data(draft: Draft, table: SharedTable, described: Descriptives | None) -> None:
    names = _name_columns(draft, table)
    _read(draft, table, names)
    if described:
        _score(draft, table, names)
        _split(draft, table)
        _means(draft, described)
