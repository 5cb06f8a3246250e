"""What becomes of each column of the responses, so that none vanishes without a word."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from analysis.errors import InputError, listing, quote
from analysis.readers.table import Column, Table
from analysis.study import spec
from analysis.study.building.answers.words import built_in
from analysis.study.building.shape.templates import match_templates, placeholders_in
from analysis.study.guessing.profiles import NO_OUTCOME, Look, Profiler
from analysis.study.model.audit import ColumnUse


def grouped_uses(uses: Sequence[ColumnUse]) -> Iterator[str]:
    """A sentence for each group of columns that share a role and a reason. The unused ones come last."""
    groups = defaultdict(list)
    for use in sorted(uses, key=lambda use: (not use.role, use.role == "measure")):
        groups[use.role, use.why].append(quote(use.column))
    for (role, why), columns in groups.items():
        reason = f" ({why})" if why else ""
        yield f"{role.capitalize() or 'Not used'}{reason}: {', '.join(columns)}."


def unused(uses: Sequence[ColumnUse]) -> list[str]:
    """A sentence on the columns that hold something and are not used, if there are any."""
    unremarkable = {Look.EMPTY.value, Look.BOOKKEEPING.value, Look.UNPACKED.value}
    names = [use.column for use in uses if not use.role and use.why not in unremarkable]
    return [f"Not used ({len(names)}): {listing(names, 12)}. `recstudy check` says why."] if names else []


def declared_uses(table: Table, settings: spec.Settings) -> tuple[ColumnUse, ...]:
    """Each column's role in a study file, or what it looks like if it has none."""
    role_of: dict[Column, str] = {}
    for role, names in _named_columns(settings):
        for name in filter(None, names):
            for column in _columns_called(table, name, settings.responses):
                role_of.setdefault(column, role)
    profiler = Profiler(table, built_in())
    uses = []
    for place, column in enumerate(table.columns, start=1):
        if column in role_of:
            uses.append(ColumnUse(table.address(column), role_of[column], ""))
        elif column.name:
            look = profiler.of_column(column).look
            why = look.value if look in NO_OUTCOME else f"{look.value}, but the study file does not name it"
            uses.append(ColumnUse(table.address(column), "", why))
        elif column.filled.any():
            uses.append(ColumnUse(f"column {place}", "", "it has no header"))
    return tuple(uses)


def _named_columns(settings: spec.Settings) -> Iterator[tuple[str, Sequence[str | None]]]:
    responses = settings.responses
    yield "participant", [responses.participant]
    yield "condition", responses.condition
    yield "stimulus", [responses.stimulus or None]
    yield "position", [responses.position]
    for measure in settings.measures.values():
        yield "measure", [*measure.items, *(name for names in measure.by_condition.values() for name in names)]
    for choice in settings.choices.values():
        yield "choice", [choice.left, choice.right, choice.answer, choice.pick, choice.ranks, *choice.among]
    for preference in settings.preferences.values():
        yield "preference", [preference.importance, preference.level]
    for features in settings.features:
        yield "feature", () if features.file else features.columns
    yield "free text", settings.themes.text if settings.themes else ()
    for derived in settings.derive.values():
        yield "source of a derived column", derived.sources
    joins: list[spec.Merge | spec.Features | spec.Log] = [*settings.merge, *settings.features, *settings.logs]
    for join in joins:
        yield "key of a join", list(join.key.values()) if isinstance(join.key, dict) else ()
    rules = settings.exclude
    unfinished = rules.unfinished if isinstance(rules.unfinished, dict) else {}
    by_rule = [*rules.attention, *rules.duration, *unfinished, *settings.filter, *settings.subgroup]
    yield "rule for leaving out", [*by_rule, *(rule.of for rule in settings.outliers)]


def _columns_called(table: Table, name: str, responses: spec.Responses) -> Sequence[Column]:
    """Nothing for the name of a measure, or of a column that is derived or merged in."""
    if not placeholders_in(name, table):
        return table.pages(name) if table.find(name) else []
    levels = {factor.casefold(): declared for factor, declared in responses.levels.items()}
    with suppress(InputError):
        return list(match_templates(table, [name], levels)[name].columns.values())
    return []
