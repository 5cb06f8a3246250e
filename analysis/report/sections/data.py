"""What was read, who was left out and what the design allows. `recstudy check` prints the same section."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np
import pandas as pd

from analysis.errors import Unsupported, count
from analysis.figures.measures import goal_rows_first
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Heading, Section, Table
from analysis.report.glossary import glossary
from analysis.report.wording import bullets, column, name, names, prose, series, show_table, whole
from analysis.stats.analyses.contrasts import Contrasts
from analysis.stats.analyses.design import design
from analysis.stats.analyses.paths import declared_rows
from analysis.stats.estimators.groups import count_groups
from analysis.study.building.remarks import skipped_items
from analysis.study.model import Study, Variable
from analysis.study.model.choice import Choice
from analysis.study.model.levels import JOINER

_MOST_HEADLINES = 8  # measures whose people are counted in words
_MOST_EMPTY_CELLS = 8  # that are named
_FORMS = {"two-way": "side by side", "scale": "side by side", "pick": "a pick", "ranks": "ranks"}


def _flow(study: Study) -> pd.DataFrame:
    audit = study.audit
    people = len(study.participants)
    steps = [(f"Left out: {out.rule}", out.rows, out.people) for out in audit.left_out]
    read = ("Read", audit.rows_read, people + sum(out.people for out in audit.left_out))
    flow = pd.DataFrame([read, *steps, ("Analysed", audit.rows_analysed, people)], columns=["step", "rows", "people"])
    if any(out.ratings for out in audit.left_out):
        flow["ratings"] = [np.nan, *(out.ratings or np.nan for out in audit.left_out), len(study.person)]
    return flow


def _flow_table(study: Study, flow: pd.DataFrame) -> Table:
    note = "A row is counted under the first rule that removed it." if study.audit.left_out else ""
    if "ratings" in flow:
        note += " A row holds several ratings, and a rule on trials may remove only some of them."
    return show_table(
        "audit",
        flow,
        "From the rows that were read to those that were analysed.",
        {"Step": "step"},
        {counted.capitalize(): column(counted, whole) for counted in flow.columns[1:]},
        note,
    )


def _scoring(variable: Variable) -> str:
    reversed_items = sum(item.reversed for item in variable.items)
    parts = []
    if variable.scale:
        parts.append("0 or 1" if variable.kind == "binary" else str(variable.scale))
    if variable.levels:
        parts.append(count(len(variable.levels), "category", "categories"))
    if len(variable.items) > 1:
        parts.append(f"mean of {len(variable.items)} items")
    if variable.reversed and variable.kind == "binary":
        parts.append("reversed: 1 means that the answer was no")
    elif variable.reversed:
        parts.append("reversed: a high score means a low answer")
    elif reversed_items:
        parts.append(f"{reversed_items} reversed")
    return ", ".join(parts)


def _variable_row(study: Study, role: str, variable: Variable) -> dict[str, object]:
    given = ~np.isnan(variable.values)
    answers = int(given.sum())
    answer_type: str = variable.kind
    if role == "feature":
        answer_type = "category" if variable.levels else "number"
    return {
        "variable": variable.name,
        "kind": role,
        "unit": "person" if variable.per_person else "rating",
        "scoring": _scoring(variable),
        "answers": answers,
        "gaps": len(given) - answers,
        "type": answer_type,
        "measured_in": variable.unit,
        "better": variable.better if role == "measure" else "",
        "people": answers if variable.per_person else count_groups(study.person[given]),
    }


def _variable_rows(study: Study) -> Iterator[dict[str, object]]:
    for measure in study.measures.values():
        yield _variable_row(study, "measure", measure)
    for choice in study.choices.values():
        yield {
            "variable": choice.name,
            "kind": "choice",
            "unit": "trial" if (np.diff(choice.person) == 0).any() else "person",
            "scoring": count(len(choice.options), "option"),
            "answers": len(choice),
            "gaps": np.nan,
            "type": _FORMS[choice.form],
            "measured_in": "",
            "better": "",
            "people": count_groups(choice.person),
        }
    for role, variables in (("preference", study.preference_variables), ("feature", study.features)):
        for variable in variables.values():
            yield _variable_row(study, role, variable)


def _variables_table(variables: pd.DataFrame, study: Study) -> Table:
    def label(variable: str) -> str:
        """A study file needs recstudy's own name for it."""
        return f"{study.labels[variable]} ({variable})" if variable in study.labels else variable

    def answer_type(row: pd.Series) -> str:
        return f"{row.type} ({row.measured_in})" if row.measured_in else row.type

    return show_table(
        "variables",
        variables,
        "The variables, with their people, answers and missing values.",
        {
            "Variable": column("variable", label),
            "Role": "kind",
            "Type": answer_type,
            "Better": "better",
            "One per": "unit",
            "Scoring": "scoring",
        },
        {"People": column("people", whole), "Answers": column("answers", whole), "Missing": column("gaps", whole)},
        "A missing value costs a row only in the analyses that use that variable.",
    )


def _sample(study: Study) -> str:
    among = "In this simulated study" if study.settings.simulated else "In all"
    people = count(len(study.participants), "person", "people")
    choices = count(sum(map(len, study.choices.values())), "choice")
    if not study.measures:
        return f"{among}, {people} made {choices}."
    only_ratings = all(measure.kind == "rating" for measure in study.measures.values())
    ratings = count(len(study.person), "rating" if only_ratings else "response")
    of = ""
    if len(study.conditions) > 1:
        listed = "" if len(study.factors) > 1 else f" ({names(study.conditions, 30)})"
        of = f" {'of' if only_ratings else 'in'} {len(study.conditions)} conditions{listed}"
    also = f", and made {choices}" if study.choices else ""
    return f"{among}, {people} gave {ratings}{of} on {count(len(study.measures), 'measure')}{also}."


def _design(study: Study) -> Iterator[str]:
    if len(study.conditions) > 1:
        yield f"The design was {study.design}."
    elif study.measures:
        yield f"There was {study.design}."
    if len(study.factors) > 1:
        factors = [f"{name(factor.name)} ({names(factor.levels, 12)})" for factor in study.factors]
        yield f"Its factors were {series(factors)}."
        yield from _empty_cells(study)
    if study.stimulus and study.measures:
        yield f"There {'were' if study.stimulus.varies else 'was'} {study.stimulus_design}."


def _empty_cells(study: Study) -> Iterator[str]:
    factors = study.factors
    filled = {
        tuple(factor.levels[factor.level_of_condition[condition]] for factor in factors)
        for condition in np.unique(study.condition)
    }
    cells = product(*(factor.levels for factor in factors))
    empty = list(islice((JOINER.join(cell) for cell in cells if cell not in filled), _MOST_EMPTY_CELLS + 1))
    if len(empty) > _MOST_EMPTY_CELLS:
        yield f"Among the empty cells are {names(empty[:3])}."
    elif empty:
        yield f"The empty {'cell was' if len(empty) == 1 else 'cells were'} {names(empty)}."


def _headline_measures(study: Study) -> list[str]:
    declared = [own.measure for own in study.settings.hypotheses.values() if own.measure in study.measures]
    first = [name for name in (*declared, study.goal) if name and name in study.measures]
    with_codes = [name for name, codes in study.audit.coded.items() if codes]
    return list(dict.fromkeys([*(first or study.measures), *with_codes]))[:_MOST_HEADLINES]


def _sample_size(study: Study, people: int, rows: int, noun: str) -> str:
    """As in "all 120 people, with 1,440 answers". `noun` is what one of the rows is."""
    everyone = len(study.participants)
    who = f"all {everyone:,} people" if people == everyone else f"{people:,} of the {everyone:,} people"
    return f"{who}, with {count(rows, noun)}" if rows > people else who


def _basis(study: Study, measure: Variable, compared: Contrasts | None) -> str:
    """How many people a measure's results rest on, and why the others are absent."""
    rows = study.rows([measure])
    sample = _sample_size(study, rows.people, len(rows), "answer")
    sentences = [cite(f"The results on {glossary(study).name(measure.name)} rest on {sample}.", "table:variables")]
    has_items = len(measure.items) > 1
    to_items = " to its items" if has_items else ""
    coded = [
        f"{count(times, f'answer{to_items} was', f'answers{to_items} were')} coded {re.sub('^-', '−', name(code))}"
        for code, times in study.audit.coded.get(measure.name, {}).items()
    ]
    missing = len(measure.values) - len(rows)
    if coded:
        sentences.append(f"{series(coded)}, which counts as no answer.")
    if has_items and missing:
        sentences.append(f"Too few items were answered for {count(missing, 'score')}.")
    elif missing > sum(study.audit.coded.get(measure.name, {}).values()):
        sentences.append(f"In all, {count(missing, 'answer was', 'answers were')} blank{' or coded' if coded else ''}.")
    tested = compared.omnibus.set_index("measure")["people"].get(measure.name) if compared else None
    if compared and tested is not None and tested < rows.people:
        lacking = names(compared.covariates, link="or") or "a single condition"
        sentences.append(f"Its comparison rests on {whole(tested)} people, since the others lack {lacking}.")
    return " ".join(sentences)


def _choice_basis(study: Study, choice: Choice) -> str:
    sample = _sample_size(study, count_groups(choice.person), len(choice), "answer")
    return cite(f"The results on the choice {name(choice.name)} rest on {sample}.", "table:variables")


def _path_basis(study: Study, hypotheses: Sequence[str]) -> str:
    """It is empty if the model has too few answers, which the hypotheses' own section says."""
    try:
        rows = declared_rows(study)
    except Unsupported:
        return ""
    sample = _sample_size(study, rows.people, len(rows), "response")
    sentence = f"The path model behind {names(hypotheses)} rests on {sample}."
    incomplete = len(rows) - len(rows.complete())
    if incomplete:
        sentence += f" Of these, {count(incomplete, 'lacks', 'lack')} some of its variables."
    return sentence


def _bases(study: Study, compared: Contrasts | None) -> list[str]:
    """How many people stand behind the goal and behind each hypothesis."""
    declared = study.settings.hypotheses
    sentences = [_basis(study, study.measures[measure], compared) for measure in _headline_measures(study)]
    outcomes = {hypothesis.measure for hypothesis in declared.values()}
    sentences += [_choice_basis(study, choice) for choice in study.choices.values() if choice.name in outcomes]
    on_paths = [key for key, hypothesis in declared.items() if hypothesis.path]
    if on_paths:
        sentences.append(_path_basis(study, on_paths))
    return [sentence for sentence in sentences if sentence]


def _left_out(study: Study) -> str:
    dropped = [
        f"{out.rule} ({count(out.ratings, 'rating') if out.ratings else count(out.rows, 'row')})"
        for out in study.audit.left_out
        if out.rows or out.ratings
    ]
    return f"We left out: {'; '.join(dropped)}." if dropped else ""


def data_section(study: Study, not_analysed: Sequence[str] = (), contrasts: Contrasts | None = None) -> Section:
    audit = study.audit
    checked = design(study)
    flow = _flow(study)
    variables = pd.DataFrame(_variable_rows(study))
    compared = len(study.conditions) > 1
    described = [_sample(study), *_design(study)]
    blocks: list[Block] = [
        prose(*described, cite(_left_out(study) or "No row was left out.", "table:audit")),
        *bullets(_bases(study, contrasts)),
        _flow_table(study, flow),
        _variables_table(goal_rows_first(variables.assign(measure=variables["variable"]), study.goal), study),
        Heading("Files read"),
        prose(f"The layout of the responses was {audit.layout}."),
        *bullets(f"{source.name}: {count(source.rows, 'row')} ({source.form})" for source in audit.sources),
        *bullets(audit.steps, "Done as the study file declares"),
        *bullets(audit.guesses, "Guessed, because there is no study file"),
        *bullets(audit.notes, "Worth a look"),
        *bullets(audit.candidates, "Kept, but could be left out under [exclude]"),
        *bullets(checked.notes, "What the design allows"),
    ]
    if compared and study.repeated and checked.overlap["people"].nunique() > 1:
        caption = "People who rated both conditions of a pair. The diagonal has each condition's people."
        people = checked.overlap["people"][checked.overlap["a"] != checked.overlap["b"]]
        span = f"ran from {people.min():,} to {people.max():,}" if people.nunique() > 1 else f"was {people.min():,}"
        overlap = f"The number of people who rated both conditions of a pair {span}."
        blocks += [prose(cite(overlap, "figure:design")), Figure("design", caption, overlap, checked.plot)]
    blocks += bullets(not_analysed, "What was left out")
    method = " ".join(filter(None, [*described, _left_out(study), *skipped_items(study)]))
    data = {"audit": flow, "variables": variables, "design": checked.table, "overlap": checked.overlap}
    libraries = ["duckdb"] if study.settings.logs or study.settings.activity else []
    return Section("data", "The data", blocks, data, method, not_analysed, libraries)
